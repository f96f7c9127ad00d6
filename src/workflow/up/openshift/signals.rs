//! Waits for each stage of the installation, and says where to look once one takes longer than the
//! installer would wait.

use std::cell::RefCell;
use std::time::Duration;

use capi::{ApiClient, openshift};

use crate::openshift::Ways;
use crate::progress::Progress;
use crate::watch::{Stall, StallKind, minding_the_time};
use crate::{Error, Step};

const FOR_API: Duration = Duration::from_mins(20);
const FOR_BOOTSTRAP: Duration = Duration::from_mins(45);
const FOR_RELEASE: Duration = Duration::from_mins(40);
const FOR_A_LOOK: Duration = Duration::from_secs(3);
/// The API has answered before.
const FOR_RETURN: Duration = Duration::from_mins(1);

fn stall(kind: StallKind, cause: String, next: String) -> Stall {
    Stall {
        kind,
        cause,
        evidence: Vec::new(),
        next,
    }
}

fn journal(ssh_address: &RefCell<String>) -> String {
    let address = ssh_address.borrow();
    format!(
        "`ssh core@{address} journalctl -b -u release-image -u bootkube` shows the bootstrap's log"
    )
}

async fn reach(
    ways: &Ways,
    (step, usual): (Step, Duration),
    more: impl FnOnce() -> String,
    progress: &Progress,
) -> ApiClient {
    progress.waiting(step, format!("OpenShift's API at {}", ways.describe()));
    let overdue = || {
        let cause = format!("OpenShift's API does not answer at {}", ways.describe());
        let next = format!(
            "check that this host reaches that, or set jumpHost or proxy; {}",
            more()
        );
        stall(StallKind::Unreachable, cause, next)
    };
    let api = minding_the_time(usual, overdue, progress, ways.until_open()).await;
    api.reporting(progress.report(step))
}

pub(super) async fn until_answering(
    ways: &Ways,
    ssh_address: &RefCell<String>,
    progress: &Progress,
) -> ApiClient {
    let api = reach(
        ways,
        (Step::Bootstrap, FOR_API),
        || journal(ssh_address),
        progress,
    )
    .await;
    progress.done(
        Step::Bootstrap,
        format!("the cluster's API answers at {}", api.url()),
    );
    api
}

pub(super) async fn until_bootstrapped(
    api: &ApiClient,
    ssh_address: &RefCell<String>,
    progress: &Progress,
) {
    let cause = "the masters have not taken over from the bootstrap machine".to_owned();
    let overdue = || stall(StallKind::Node, cause, journal(ssh_address));
    minding_the_time(
        FOR_BOOTSTRAP,
        overdue,
        progress,
        openshift::until_bootstrapped(api),
    )
    .await;
}

pub(super) async fn has_bootstrapped(api: &ApiClient) -> bool {
    let signalled = openshift::until_bootstrapped(api);
    tokio::time::timeout(FOR_A_LOOK, signalled).await.is_ok()
}

/// Returns the console's address.
pub(super) async fn until_installed(
    ways: &Ways,
    progress: &Progress,
) -> Result<Option<String>, Error> {
    let more = || "your own load balancer must lead to the masters".to_owned();
    let api = reach(ways, (Step::Install, FOR_RETURN), more, progress).await;
    let overdue = || {
        let cause = "the release's operators have not all come up".to_owned();
        let next = "`capo-boot status` shows each; those of ingress, the console and authentication \
                    need workers, and the DNS record *.apps";
        stall(StallKind::Pod, cause, next.to_owned())
    };
    let version = minding_the_time(
        FOR_RELEASE,
        overdue,
        progress,
        openshift::until_installed(&api),
    )
    .await;
    progress.waiting(Step::Install, "the operators to come to rest".to_owned());
    openshift::until_stable(&api).await;
    let console = openshift::console(&api).await?;
    progress.done(Step::Install, format!("OpenShift {version} is installed"));
    Ok(console)
}
