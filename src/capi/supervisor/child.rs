//! The life of one controller process.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use embedded::Program;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::{Order, Running, SupervisorError};
use crate::{Egress, Report};

/// A program that dies this many times in a row without getting ready will not get better.
const FAILED_STARTS_ALLOWED: u32 = 5;
const RESTART_PAUSE: Duration = Duration::from_millis(250);
const BUSY_TRIES: u32 = 250;
const BUSY_PAUSE: Duration = Duration::from_millis(20);

/// A command for an embedded program, with piped input and output and its errors appended to `log`.
pub fn child_command(
    program: &Path,
    log: &Path,
    egress: &Egress,
) -> Result<Command, SupervisorError> {
    let log_file = OpenOptions::new()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(log)
        .map_err(|error| SupervisorError::Log(log.to_owned(), error))?;
    let mut command = Command::new(program);
    // The credentials Secret alone decides which cloud is used.
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"OS_") {
            command.env_remove(name);
        }
    }
    egress.direct(&mut command);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(log_file)
        // Ctrl-C must reach only us, or it would look like a crash.
        .process_group(0)
        .kill_on_drop(true);
    Ok(command)
}

/// Starts a program that may just have been unpacked. A process that was forked meanwhile holds
/// it open for writing until its own exec, and for that long Linux refuses to run it.
pub async fn spawn_child(command: &mut Command) -> io::Result<Child> {
    for _ in 1..BUSY_TRIES {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                sleep(BUSY_PAUSE).await;
            }
            outcome => return outcome,
        }
    }
    command.spawn()
}

/// One line of a child's standard output.
#[derive(Deserialize)]
struct Announcement {
    #[serde(default)]
    webhooks: BTreeMap<String, SocketAddr>,
    #[serde(default)]
    ready: bool,
}

pub(super) struct Supervised {
    pub(super) name: &'static str,
    pub(super) log: PathBuf,
    pub(super) egress: Egress,
    pub(super) order: watch::Receiver<Order>,
    pub(super) announce: watch::Sender<Running>,
    pub(super) warn: Report,
}

impl Supervised {
    pub(super) async fn supervise(self, program: Program) -> Result<(), SupervisorError> {
        let unpack = || spawn_blocking(move || program.unpack());
        let path = unpack().await??;
        let Err(failure) = self.keep_running(&path).await else {
            return Ok(());
        };
        if !spawn_blocking(move || program.discard_if_damaged(&path)).await? {
            return Err(failure);
        }
        let name = self.name;
        (self.warn)(format!(
            "the cached {name} program was damaged, and is unpacked again"
        ));
        self.keep_running(&unpack().await??).await
    }

    async fn keep_running(&self, program: &Path) -> Result<(), SupervisorError> {
        let mut failed_starts = 0;
        while let Some(status) = self.run_once(program).await? {
            let mut was_ready = false;
            self.announce.send_modify(|running| {
                was_ready = running.remove(self.name).is_some_and(|child| child.ready);
            });
            failed_starts = if was_ready { 0 } else { failed_starts + 1 };
            let (name, log) = (self.name, self.log.clone());
            if failed_starts == FAILED_STARTS_ALLOWED {
                return Err(SupervisorError::CrashLoop { name, status, log });
            }
            (self.warn)(format!(
                "the {name} controllers ended ({status}) and are restarted; see {}",
                log.display()
            ));
            tokio::select! {
                () = sleep(RESTART_PAUSE * (failed_starts + 1)) => {}
                () = self.stop_ordered() => break,
            }
        }
        self.announce.send_modify(|running| {
            running.remove(self.name);
        });
        Ok(())
    }

    /// How the process ended, or `None` if we ended it.
    async fn run_once(&self, program: &Path) -> Result<Option<ExitStatus>, SupervisorError> {
        let cannot_run = |error| SupervisorError::Run(program.to_owned(), error);
        let mut command = child_command(program, &self.log, &self.egress)?;
        let mut child = spawn_child(command.arg("run")).await.map_err(cannot_run)?;
        let stopped = tokio::select! {
            // A broken pipe only means that the child died, and its status says how.
            _ = self.converse(&mut child) => false,
            () = self.stop_ordered() => true,
        };
        child.start_kill().map_err(cannot_run)?;
        let status = child.wait().await.map_err(cannot_run)?;
        Ok((!stopped).then_some(status))
    }

    /// Hands the child its launch line, then follows its announcements until it exits.
    async fn converse(&self, child: &mut Child) -> io::Result<()> {
        let (Some(stdin), Some(stdout)) = (child.stdin.as_mut(), child.stdout.as_mut()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let mut order = self.order.clone();
        let given = order.wait_for(|order| matches!(order, Order::Run(_))).await;
        let Ok(Order::Run(launch)) = given.map(|order| order.clone()) else {
            return Ok(());
        };
        let line = serde_json::to_string(&launch)? + "\n";
        stdin.write_all(line.as_bytes()).await?;
        let mut lines = BufReader::new(stdout).lines();
        while let Some(line) = lines.next_line().await? {
            // A dependency of the controllers may print something of its own.
            if let Ok(announcement) = serde_json::from_str::<Announcement>(&line) {
                self.announce.send_modify(|running| {
                    let child = running.entry(self.name).or_default();
                    child.webhooks.extend(announcement.webhooks);
                    child.ready |= announcement.ready;
                });
            }
        }
        Ok(())
    }

    async fn stop_ordered(&self) {
        let mut order = self.order.clone();
        // An error means that the supervisor is gone, which is as good as the order.
        let _ = order.wait_for(|order| matches!(order, Order::Stop)).await;
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;

    use super::*;

    #[tokio::test]
    async fn a_program_starts_once_its_last_writer_has_closed_it() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("true");
        fs::copy("/bin/true", &program).unwrap();
        let writer = OpenOptions::new().write(true).open(&program).unwrap();
        let mut command = Command::new(&program);
        let refusal = command.spawn().unwrap_err();
        assert_eq!(refusal.kind(), io::ErrorKind::ExecutableFileBusy);

        let (child, ()) = tokio::join!(biased; spawn_child(&mut command), async { drop(writer) });
        assert!(child.unwrap().wait().await.unwrap().success());
    }
}
