//! Installs and uninstalls charts through the Helm SDK in the embedded program.

use std::io;
use std::path::Path;
use std::time::Duration;

use capi::{Egress, Report};
use config::Release;
use embedded::Program;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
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
}

/// Installs or upgrades the release, and says which, such as "1.2.3 installed".
pub(crate) async fn install(
    release: &Release,
    kubeconfig: &str,
    log: &Path,
    egress: &Egress,
    report: &Report,
) -> Result<String, HelmError> {
    let chart = &release.chart;
    let request = json!({
        "action": "install",
        "kubeconfig": kubeconfig,
        "release": release.name,
        "namespace": release.namespace,
        "chart": {
            "repository": chart.repository,
            "name": chart.name,
            "version": chart.version,
            "caFile": chart.ca_file.as_deref().map(Path::to_string_lossy),
            "plainHttp": chart.plain_http,
        },
        "values": release.values,
        "timeoutSeconds": HOOK_TIMEOUT.as_secs(),
    });
    persist(&request, &release.name, log, egress, report).await
}

/// Removes the release and waits until its objects are gone. It may be gone, or half gone, already.
/// The CRDs of its `crds/` stay.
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
    persist(&request, release_name, log, egress, report).await?;
    Ok(())
}

/// Repeats a request that the cluster has failed.
async fn persist(
    request: &Value,
    release_name: &str,
    log: &Path,
    egress: &Egress,
    report: &Report,
) -> Result<String, HelmError> {
    let mut attempt = 1;
    loop {
        match run(request, log, egress).await? {
            Answer::Done {
                outcome,
                chart_version,
            } => return Ok(format!("{chart_version} {outcome}")),
            Answer::Failed { error, stage } if stage == "cluster" && attempt < attempts(&error) => {
                report(format!("the cluster to accept {release_name} ({error})"));
                sleep(RETRY_PAUSE * attempt).await;
                attempt += 1;
            }
            Answer::Failed { error, .. } => return Err(HelmError::Failed(error)),
        }
    }
}

fn attempts(error: &str) -> u32 {
    match error.contains("failed calling webhook") {
        true => PATIENT_ATTEMPTS,
        false => ATTEMPTS,
    }
}

async fn run(request: &Value, log: &Path, egress: &Egress) -> Result<Answer, HelmError> {
    let program = Program::Capi.unpack()?;
    let mut child = capi::child_command(&program, log, egress)?
        .arg("helm")
        .spawn()?;
    // Held until the child has ended, since it exits when its input closes.
    let mut stdin = child.stdin.take();
    if let Some(stdin) = &mut stdin {
        stdin.write_all(format!("{request}\n").as_bytes()).await?;
    }
    let output = child.wait_with_output().await?;
    serde_json::from_slice(&output.stdout)
        .map_err(|_| HelmError::Crashed(log.display().to_string()))
}
