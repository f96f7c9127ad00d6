//! Installs, renders, downloads and uninstalls charts through the Helm SDK in the embedded program.

mod manifest;

use std::io;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use capi::{Egress, Report};
use config::premises::PodEdits;
use config::{Chart, Release};
use embedded::Program;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::sleep;

/// Helm waits only for a chart's hooks, not for its pods.
const HOOK_TIMEOUT: Duration = Duration::from_secs(300);
/// Helm gives up on the first lost connection, and a young cluster's API loses some.
const ATTEMPTS: u32 = 6;
/// For a chart that waits for another's pods, whose images may take minutes to arrive.
const PATIENT_ATTEMPTS: u32 = 20;
const RETRY_PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub(crate) enum HelmError {
    #[error(transparent)]
    Unpack(#[from] embedded::Error),
    #[error(transparent)]
    Start(#[from] capi::SupervisorError),
    #[error("cannot run Helm")]
    Run(#[from] io::Error),
    #[error("Helm ended without an answer; see {0}")]
    Crashed(String),
    #[error("{0}")]
    Failed(String),
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Answer {
    Done {
        outcome: String,
        #[serde(default)]
        chart_version: String,
    },
    Failed {
        error: String,
        stage: String,
    },
    /// Helm waits for the same objects, edited.
    ToEdit {
        rendered: String,
    },
    Rendered {
        manifest: String,
    },
    Pulled {
        archive: String,
    },
}

/// Installs or upgrades the release, and says which, such as "1.2.3 installed".
pub(crate) async fn install(
    release: &Release,
    kubeconfig: &str,
    log: &Path,
    egress: &Egress,
    report: &Report,
) -> Result<String, HelmError> {
    let mut request = request_for("install", release);
    request["kubeconfig"] = kubeconfig.into();
    persist(&request, &release.edits, log, egress, report).await
}

/// Those of the release's objects that may name an image.
pub(crate) async fn render(
    release: &Release,
    kubernetes_version: Option<&str>,
    log: &Path,
    egress: &Egress,
) -> Result<Vec<Value>, HelmError> {
    let mut request = request_for("template", release);
    request["kubeVersion"] = kubernetes_version.into();
    match run(&request, &release.edits, log, egress).await? {
        Answer::Rendered { manifest } => Ok(manifest::objects(&manifest)),
        other => Err(other.into_error(log)),
    }
}

/// A remote chart's archive.
pub(crate) async fn pull(chart: &Chart, log: &Path, egress: &Egress) -> Result<Vec<u8>, HelmError> {
    let request = json!({"action": "pull", "chart": source(chart)});
    match run(&request, &PodEdits::default(), log, egress).await? {
        Answer::Pulled { archive } => BASE64_STANDARD.decode(archive).map_err(|_| crashed(log)),
        other => Err(other.into_error(log)),
    }
}

fn request_for(action: &str, release: &Release) -> Value {
    json!({
        "action": action,
        "release": release.name,
        "namespace": release.namespace,
        "chart": source(&release.chart),
        "values": release.values,
        "edits": release.edits.digest(),
        "timeoutSeconds": HOOK_TIMEOUT.as_secs(),
    })
}

fn source(chart: &Chart) -> Value {
    json!({
        "repository": chart.repository,
        "name": chart.name,
        "version": chart.version,
        "caFile": chart.ca_file.as_deref().map(Path::to_string_lossy),
        "plainHttp": chart.plain_http,
    })
}

impl Answer {
    fn into_error(self, log: &Path) -> HelmError {
        match self {
            Self::Failed { error, .. } => HelmError::Failed(error),
            _ => crashed(log),
        }
    }
}

fn crashed(log: &Path) -> HelmError {
    HelmError::Crashed(log.display().to_string())
}

/// Removes the release, which may be gone, or half gone, already. What holds data stays.
pub(crate) async fn uninstall(
    release_name: &str,
    namespace: &str,
    kubeconfig: &str,
    log: &Path,
    egress: &Egress,
    report: &Report,
) -> Result<(), HelmError> {
    let request = json!({
        "action": "uninstall",
        "kubeconfig": kubeconfig,
        "release": release_name,
        "namespace": namespace,
        "timeoutSeconds": HOOK_TIMEOUT.as_secs(),
    });
    persist(&request, &PodEdits::default(), log, egress, report).await?;
    Ok(())
}

/// Repeats a request that the cluster has failed.
async fn persist(
    request: &Value,
    edits: &PodEdits,
    log: &Path,
    egress: &Egress,
    report: &Report,
) -> Result<String, HelmError> {
    let (release_name, mut attempt) = (request["release"].as_str().unwrap_or_default(), 1);
    loop {
        match run(request, edits, log, egress).await? {
            Answer::Done {
                outcome,
                chart_version,
            } => return Ok(format!("{chart_version} {outcome}")),
            Answer::Failed { error, stage } if stage == "cluster" && attempt < attempts(&error) => {
                report(format!("the cluster to accept {release_name} ({error})"));
                sleep(RETRY_PAUSE * attempt).await;
                attempt += 1;
            }
            other => return Err(other.into_error(log)),
        }
    }
}

fn attempts(error: &str) -> u32 {
    match error.contains("failed calling webhook") {
        true => PATIENT_ATTEMPTS,
        false => ATTEMPTS,
    }
}

async fn run(
    request: &Value,
    edits: &PodEdits,
    log: &Path,
    egress: &Egress,
) -> Result<Answer, HelmError> {
    let program = Program::Capi.unpack()?;
    let mut command = capi::child_command(&program, log, egress)?;
    let mut child = capi::spawn_child(command.arg("helm")).await?;
    // Held until the child has ended, since it exits when its input closes.
    let (mut stdin, stdout) = child
        .stdin
        .take()
        .zip(child.stdout.take())
        .ok_or_else(|| crashed(log))?;
    let (mut lines, mut message) = (BufReader::new(stdout).lines(), request.clone());
    loop {
        stdin.write_all(format!("{message}\n").as_bytes()).await?;
        let line = lines.next_line().await?.unwrap_or_default();
        match serde_json::from_str(&line).map_err(|_| crashed(log))? {
            Answer::ToEdit { rendered } => message = manifest::edit(&rendered, edits).into(),
            answer => return Ok(child.wait().await.map(|_| answer)?),
        }
    }
}
