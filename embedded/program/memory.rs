//! Executable files that are on no disk. This is the only code that is specific to Linux.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub(super) fn file(name: &str) -> io::Result<File> {
    use rustix::fs::{Access, MemfdFlags, access, memfd_create};

    let file = File::from(
        match memfd_create(name, MemfdFlags::CLOEXEC | MemfdFlags::EXEC) {
            // Before Linux 6.3 there is no such flag, and every such file is executable.
            Err(rustix::io::Errno::INVAL) => memfd_create(name, MemfdFlags::CLOEXEC),
            created => created,
        }?,
    );
    // A sandbox may have no /proc.
    access(path(&file), Access::EXEC_OK)?;
    Ok(file)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn file(_name: &str) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A child can run this too, since its copy of the descriptor closes only after the lookup.
pub(super) fn path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
