//! Under the name `openshift-install`, this program is the rehearsal's stand-in for that.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rehearsal::openshift::installer;

use super::input;

const NAME: &str = "openshift-install";

pub(super) fn link_in(folder: &Path) -> io::Result<PathBuf> {
    let link = folder.join(NAME);
    std::os::unix::fs::symlink(std::env::current_exe()?, &link).map(|()| link)
}

pub(super) fn run_if_called(words: &[OsString]) -> Option<ExitCode> {
    let (program, arguments) = words.split_first()?;
    let program = Some(Path::new(program)).filter(|path| path.ends_with(NAME))?;
    let arguments = Vec::from_iter(arguments.iter().filter_map(|word| word.to_str()));
    let environment = input::environment();
    let runtime = tokio::runtime::Runtime::new().ok()?;
    // Its caller goes by the exit code, and may be gone.
    Some(
        match runtime.block_on(installer::run(program, &arguments, &environment)) {
            Ok(output) => {
                let _ = io::stdout().write_all(output.as_bytes());
                ExitCode::SUCCESS
            }
            Err(error) => {
                let _ = writeln!(io::stderr(), "level=error msg={error}");
                error.exit_code().into()
            }
        },
    )
}
