//! What CAPO cannot get done. Much of that it writes only into its log.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use capi::observe::{Inside, Picture};

use super::{Examiner, in_time};
use crate::MachineStage;
use crate::watch::StallKind;
use crate::watch::finding::{Finding, Outlook};

/// CAPO gets over a cloud's passing failure well within this.
const OUTLOOK: Outlook = Outlook::after(10);
const LOG_BYTES: u64 = 256 << 10;
const LOG_LINES: u16 = 500;
const NEXT: &str = "correct what it names, in the cloud or in the files; CAPO keeps trying, and \
                    `up` takes up edited files when it is run again";

impl Examiner<'_> {
    pub(super) async fn refusals(&self, picture: &Picture) -> Option<Finding> {
        let infrastructure = picture.infrastructure.as_ref()?;
        let (what, object, complaint) = if infrastructure.is_ready {
            let machines = picture.machines.iter();
            let pending =
                machines.filter(|it| it.stage == MachineStage::Pending && !it.is_outdated);
            let mut servers = pending.filter_map(|machine| machine.server.as_ref());
            // `up` itself deals with those that have failed.
            let server = servers.find(|server| !server.has_failed)?;
            let what = format!("the server {}", server.name);
            (what, &server.name, &server.complaint)
        } else {
            let what = "the network and the API's address".to_owned();
            (what, &infrastructure.name, &infrastructure.complaint)
        };
        let evidence = match complaint {
            Some(complaint) => complaint.clone(),
            None => last_error(&self.capo_log().await?, object)?,
        };
        let cause = format!("CAPO cannot create {what}");
        let kind = StallKind::Controller;
        Some(Finding::new(kind, OUTLOOK, cause, vec![evidence], NEXT))
    }

    async fn capo_log(&self) -> Option<String> {
        // The local API server has no pods.
        let inside = in_time(Inside::read(&self.management)).await?;
        let mut pods = inside.pods.iter();
        match pods.find(|pod| pod.is_provider && pod.name.starts_with("capo-")) {
            Some(pod) => {
                let place = (pod.namespace.as_str(), pod.name.as_str());
                in_time(self.management.pod_log(place, "manager", false, LOG_LINES)).await
            }
            None => end_of(&self.logs.join("capo.log")).ok(),
        }
    }
}

fn end_of(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let start = file.metadata()?.len().saturating_sub(LOG_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The last of several, since a single one has been got over.
/// From klog's line `"Reconciler error" err="..." controller="..." ... name="..."`.
fn last_error(log: &str, object: &str) -> Option<String> {
    let name = format!(" name=\"{object}\"");
    let lines = log.lines().rev().filter(|line| line.contains(&name));
    let mut errors = lines.filter_map(|line| {
        let (_, rest) = line.split_once("\"Reconciler error\" err=\"")?;
        let (error, keys) = rest.rsplit_once("\" controller=\"")?;
        // Conflicts between the controllers' own writes are routine.
        let is_routine = error.contains("the object has been modified");
        let is_its_own = !keys.starts_with("openstackmachine");
        (is_its_own && !is_routine).then(|| error.replace("\\\"", "\""))
    });
    errors.next().filter(|_| errors.next().is_some())
}

#[cfg(test)]
mod tests {
    use super::last_error;

    fn line(error: &str, controller: &str, name: &str) -> String {
        let keys = format!(r#"controller="{controller}" namespace="default" name="{name}" x="y""#);
        format!("E0105 controller.go:474] \"Reconciler error\" err=\"{error}\" {keys}\n")
    }

    #[test]
    fn only_the_objects_own_repeated_errors_count() {
        let once = line("first", "openstackserver", "a")
            + &line("another's", "openstackserver", "a-b")
            + &line("second-hand", "openstackmachine", "a")
            + &line("the object has been modified", "openstackserver", "a");
        assert_eq!(last_error(&once, "a"), None);
        let twice = once + &line(r#"no image \"x\""#, "openstackserver", "a");
        assert_eq!(last_error(&twice, "a").unwrap(), r#"no image "x""#);
    }
}
