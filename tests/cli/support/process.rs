use std::fs;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr};

/// A command whose progress a test follows.
pub(crate) struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStderr>>,
    stderr: String,
    pub(crate) pid: u32,
}

pub(crate) struct Finished {
    /// `None` if a signal ended it.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Running {
    pub(crate) fn start(command: Command) -> Self {
        let mut command = tokio::process::Command::from(command);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn().unwrap();
        Self {
            lines: BufReader::new(child.stderr.take().unwrap()).lines(),
            stderr: String::new(),
            pid: child.id().unwrap(),
            child,
        }
    }

    /// The next line of standard error. Cancel-safe.
    pub(crate) async fn line(&mut self) -> Option<String> {
        let line = self.lines.next_line().await.unwrap()?;
        self.stderr += &line;
        self.stderr.push('\n');
        Some(line)
    }

    /// False if the command ended without saying it. Cancel-safe.
    pub(crate) async fn says(&mut self, words: &str) -> bool {
        while let Some(line) = self.line().await {
            if line.contains(words) {
                return true;
            }
        }
        false
    }

    pub(crate) async fn until(&mut self, words: &str) {
        assert!(self.says(words).await, "never {words:?}:\n{}", self.stderr);
    }

    /// Cancel-safe.
    pub(crate) async fn ended(&mut self) {
        while self.says("").await {}
    }

    /// The event that ends the stream on standard output.
    pub(crate) async fn result(&mut self) -> Value {
        let mut lines = BufReader::new(self.child.stdout.as_mut().unwrap()).lines();
        loop {
            let line = lines.next_line().await.unwrap().unwrap();
            let event: Value = serde_json::from_str(&line).unwrap();
            if event["event"] == "finished" {
                return event;
            }
        }
    }

    pub(crate) async fn end(self, with: Signal) -> Finished {
        signal(self.pid, with);
        self.finish().await
    }

    pub(crate) async fn finish(mut self) -> Finished {
        self.ended().await;
        let output = self.child.wait_with_output().await.unwrap();
        Finished {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: self.stderr,
        }
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn assert(self, code: i32, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?}:\n{}", self.stderr);
        }
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(self.stdout.lines().last().unwrap()).unwrap()
    }
}

pub(crate) fn children_of(parent: u32) -> Vec<u32> {
    let processes = fs::read_dir("/proc").unwrap();
    let pids = processes.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| parent_of(pid) == Some(parent)).collect()
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal).unwrap();
}

/// `None` for a process that has ended.
pub(crate) fn parent_of(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z")?;
    fields.next()?.parse().ok()
}
