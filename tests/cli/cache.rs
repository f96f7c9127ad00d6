//! The controllers start whatever state the cache is in.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use tempfile::{NamedTempFile, tempdir};

use crate::support::{Dir, Served, capo_boot};

/// Where the controllers of a `serve` run from, once they are ready.
async fn programs(variables: &[(&str, &Path)]) -> Vec<PathBuf> {
    let (dir, mut command) = (Dir::with(&[]), capo_boot());
    command.envs(variables.iter().copied());
    let served = Served::start_as(command, &dir).await;
    let program = |child| fs::read_link(format!("/proc/{child}/exe")).unwrap();
    let programs = Vec::from_iter(served.children().into_iter().map(program));
    assert_eq!(programs.len(), 2);
    assert!(served.end(Signal::TERM).success());
    programs
}

#[tokio::test]
async fn without_a_usable_home_they_run_from_the_temporary_directory() {
    let (file, temporary) = (NamedTempFile::new().unwrap(), tempdir().unwrap());
    for program in programs(&[("HOME", file.path()), ("TMPDIR", temporary.path())]).await {
        assert!(program.starts_with(temporary.path()), "{program:?}");
    }
}

#[tokio::test]
async fn without_any_directory_they_run_from_memory() {
    let file = NamedTempFile::new().unwrap();
    for program in programs(&[("HOME", file.path()), ("TMPDIR", file.path())]).await {
        assert!(program.to_str().unwrap().starts_with("/memfd:cap"));
    }
}

#[tokio::test]
async fn programs_that_have_decayed_unnoticed_are_unpacked_again() {
    let cache = tempdir().unwrap();
    let variables = [("XDG_CACHE_HOME", cache.path())];
    let unpacked = programs(&variables).await;
    for program in &unpacked {
        let file = File::options().write(true).open(program).unwrap();
        let modified = file.metadata().unwrap().modified().unwrap();
        file.write_all_at(&[0; 4], 0).unwrap();
        file.set_modified(modified).unwrap();
    }
    for program in programs(&variables).await {
        assert!(unpacked.contains(&program));
        assert!(fs::read(program).unwrap().starts_with(b"\x7fELF"));
    }
}
