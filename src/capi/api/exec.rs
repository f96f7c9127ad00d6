//! Running a command in a pod.

use std::io;

use k8s_openapi::api::core::v1::Pod;
use kube::api::AttachParams;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::ApiClient;
use crate::object::one_line;

const FRAME_BYTES: usize = 64 << 10;

impl ApiClient {
    /// Runs `command` once, with `input` as its standard input, of which it must know the length.
    /// If it fails, the inner error is what it said.
    pub(crate) async fn feed<const N: usize>(
        &self,
        (namespace, pod): (&str, &str),
        command: [&str; N],
        mut input: impl AsyncRead + Unpin,
    ) -> io::Result<Result<(), String>> {
        let pods = kube::Api::<Pod>::namespaced(self.client.clone(), namespace);
        let params = AttachParams::default()
            .stdin(true)
            .stdout(false)
            .max_stdin_buf_size(FRAME_BYTES);
        let mut process = pods
            .exec(pod, command, &params)
            .await
            .map_err(io::Error::other)?;
        let ((mut stdin, mut stderr), status) = (process.stdin().zip(process.stderr()))
            .zip(process.take_status())
            .ok_or(io::ErrorKind::NotConnected)?;
        let mut said = String::new();
        let feed = async {
            match tokio::io::copy(&mut input, &mut stdin).await {
                // The command has ended, and its status says how.
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => error,
                _ => std::future::pending().await,
            }
        };
        let ended = async { tokio::join!(status, stderr.read_to_string(&mut said)).0 };
        let status = tokio::select! {
            error = feed => return Err(error),
            status = ended => status.ok_or(io::ErrorKind::ConnectionAborted)?,
        };
        Ok(match status.status.as_deref() {
            Some("Success") => Ok(()),
            _ => Err(one_line(&format!(
                "{said} {}",
                status.message.unwrap_or_default()
            ))),
        })
    }
}
