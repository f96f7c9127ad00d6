//! A real etcd on loopback, for the tests of every crate. `scripts/with-etcd` puts one on PATH.

#![allow(dead_code, reason = "each crate's tests use a part of it")]

#[path = "reserved_port.rs"]
mod reserved_port;

use std::fs::File;
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use self::reserved_port::ReservedPort;

const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct EtcdServer {
    pub(crate) address: SocketAddr,
    scheme: &'static str,
    command: Command,
    process: Option<Child>,
    log: PathBuf,
    _port: ReservedPort,
}

impl EtcdServer {
    /// Keeps its files in `scratch`, where relative paths in `arguments` start too.
    pub(crate) fn start(scratch: &Path, arguments: &[&str]) -> Self {
        let has_tls = arguments.iter().any(|it| it.starts_with("--cert-file"));
        let scheme = if has_tls { "https" } else { "http" };
        let port = ReservedPort::new();
        let address = port.address();
        let log = scratch.join("etcd.log");
        let mut command = Command::new("etcd");
        command
            .current_dir(scratch)
            .args(["--data-dir=etcd", "--listen-peer-urls=http://127.0.0.1:0"])
            // Its one member elects itself sooner.
            .args(["--heartbeat-interval=20", "--election-timeout=100"])
            .arg(format!("--listen-client-urls={scheme}://{address}"))
            .arg(format!("--advertise-client-urls={scheme}://{address}"))
            .args(arguments);
        let mut server = Self {
            address,
            scheme,
            command,
            process: None,
            log,
            _port: port,
        };
        server.resume();
        server
    }

    pub(crate) fn url(&self) -> String {
        format!("{}://{}", self.scheme, self.address)
    }

    pub(crate) fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Starts it on the same port and data, and waits until it serves.
    pub(crate) fn resume(&mut self) {
        let process = self.command.stderr(File::create(&self.log).unwrap());
        let process = process.spawn().unwrap_or_else(|error| {
            panic!("cannot start etcd; run these tests under scripts/with-etcd: {error}")
        });
        let process = self.process.insert(process);
        let deadline = Instant::now() + PATIENCE;
        loop {
            let log = std::fs::read_to_string(&self.log).unwrap();
            if log.contains("ready to serve") && TcpStream::connect(self.address).is_ok() {
                return;
            }
            let is_running = process.try_wait().unwrap().is_none();
            assert!(is_running && Instant::now() < deadline, "{log}");
            sleep(Duration::from_millis(20));
        }
    }

    /// What etcdctl prints. Only for a server without TLS.
    pub(crate) fn control(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("etcdctl");
        command.args(["--command-timeout=60s", "--endpoints", &self.url()]);
        let output = command.args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for EtcdServer {
    fn drop(&mut self) {
        self.kill();
    }
}
