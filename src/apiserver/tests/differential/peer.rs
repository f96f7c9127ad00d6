//! The real etcd, kube-apiserver and kube-controller-manager from `PATH`, on loopback.

#[path = "../../../store/tests/reserved_port.rs"]
mod reserved_port;

use std::fs::{self, File};
use std::process::Stdio;
use std::time::{Duration, Instant};

use apiserver::Pki;
use serde_json::json;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use self::reserved_port::ReservedPort;
use crate::support::client::Client;

const START_PATIENCE: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(200);

pub(super) struct Peer {
    url: String,
    pki: Pki,
    processes: Vec<Child>,
    files: TempDir,
}

impl Peer {
    pub(super) async fn start() -> Self {
        let reserved = [(); 3].map(|()| ReservedPort::new());
        let [port, etcd, etcd_peer] = reserved.each_ref().map(|it| it.address().port());
        let mut peer = Self {
            url: format!("https://127.0.0.1:{port}"),
            pki: Pki::generate().unwrap(),
            processes: Vec::new(),
            files: TempDir::new().unwrap(),
        };
        peer.write_credentials();
        let etcd = format!("http://127.0.0.1:{etcd}");
        peer.processes.push(peer.spawn(&format!(
            "etcd --data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd}
             --advertise-client-urls={etcd} --listen-peer-urls=http://127.0.0.1:{etcd_peer}"
        )));
        // The advertised address may not be loopback. With no reconciler, nothing uses it.
        // On this etcd, only a kind without a watch cache can send initial events.
        peer.processes.push(peer.spawn(&format!(
            "kube-apiserver --watch-cache-sizes=leases.coordination.k8s.io#0
             --etcd-servers={etcd} --bind-address=127.0.0.1 --secure-port={port}
             --advertise-address=192.0.2.1 --endpoint-reconciler-type=none
             --service-cluster-ip-range=10.0.0.0/24 --enable-priority-and-fairness=false
             --client-ca-file=ca.crt --tls-cert-file=server.crt --tls-private-key-file=server.key
             --service-account-issuer=peer --service-account-key-file=server.crt
             --service-account-signing-key-file=server.key"
        )));
        let deadline = Instant::now() + START_PATIENCE;
        while TcpStream::connect(("127.0.0.1", port)).await.is_err()
            || peer.connect().await.try_get("/readyz").await.code != 200
        {
            let is_running = peer.processes[1].try_wait().unwrap().is_none();
            let log = || fs::read_to_string(peer.files.path().join("kube-apiserver.log"));
            assert!(
                is_running && Instant::now() < deadline,
                "{}",
                log().unwrap()
            );
            tokio::time::sleep(POLL).await;
        }
        peer
    }

    /// They run until the result is dropped.
    pub(super) fn start_controllers(&self) -> Child {
        self.spawn(
            "kube-controller-manager --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false
             --controllers=garbage-collector-controller,namespace-controller --kube-api-qps=500",
        )
    }

    pub(super) async fn connect(&self) -> Client {
        Client::connect(&self.url, &self.pki).await
    }

    fn write_credentials(&self) {
        let server = self.pki.issue_server(&["127.0.0.1".to_owned()]).unwrap();
        let client = self.pki.issue_client("admin").unwrap();
        let cluster = json!({"server": self.url, "certificate-authority": "ca.crt"});
        let user = json!({"client-certificate": "client.crt", "client-key": "client.key"});
        let kubeconfig = json!({
            "clusters": [{"name": "peer", "cluster": cluster}],
            "users": [{"name": "peer", "user": user}],
            "contexts": [{"name": "peer", "context": {"cluster": "peer", "user": "peer"}}],
            "current-context": "peer",
        });
        for (name, text) in [
            ("ca.crt", self.pki.ca_pem()),
            ("server.crt", &server.certificate_pem),
            ("server.key", &server.key_pem),
            ("client.crt", &client.certificate_pem),
            ("client.key", &client.key_pem),
            ("kubeconfig", &kubeconfig.to_string()),
        ] {
            fs::write(self.files.path().join(name), text).unwrap();
        }
    }

    fn spawn(&self, command_line: &str) -> Child {
        let mut words = command_line.split_whitespace();
        let program = words.next().unwrap();
        let log = File::create(self.files.path().join(format!("{program}.log")));
        let child = Command::new(program)
            .args(words)
            .current_dir(self.files.path())
            .stdout(Stdio::null())
            .stderr(log.unwrap())
            .kill_on_drop(true)
            .spawn();
        child.unwrap_or_else(|error| panic!("{program}: {error}"))
    }
}
