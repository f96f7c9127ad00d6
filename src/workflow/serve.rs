use std::path::Path;

use capi::{Controllers, Egress};

use crate::directory::Directory;
use crate::local::LocalPlane;
use crate::progress::Progress;
use crate::record::{Record, Stage};
use crate::{Error, Sink};

/// Runs the local control plane until `stop` resolves. `etcd`, unless it is empty, replaces the
/// endpoints of `store:` in `capo-boot.yaml`.
pub async fn serve(
    dir: &Path,
    with_controllers: bool,
    etcd: &[String],
    sink: Sink,
    stop: impl Future<Output = ()>,
) -> Result<(), Error> {
    let progress = Progress::new(sink);
    let directory = Directory::lock_on(dir, etcd)?;
    // They load while the store opens, and touch nothing until they are launched.
    let spawn = || Controllers::spawn(&directory.logs(), &Egress::default(), &progress.warnings());
    let controllers = with_controllers.then(spawn);
    let store = directory.open_store().await?;

    let mut local = None;
    let run = async {
        let stage = Record::load(&store).await?.map(|record| record.stage);
        let controllers = match controllers {
            Some(controllers) if !may_reconcile(stage, &progress) => {
                controllers.stop().await;
                None
            }
            controllers => controllers,
        };
        let local =
            local.insert(LocalPlane::open(&directory, &store, controllers, &progress).await?);
        local.launch(&progress).await?;
        Err(local.failure().await)
    };
    let result = tokio::select! {
        result = run => result,
        error = store.failure() => Err(error.into()),
        () = stop => Ok(()),
    };
    let stopped = LocalPlane::stop(&mut local).await;
    store.close().await;
    result.and(stopped)
}

/// Whether the controllers may run at this stage of an installation. Says what that means.
fn may_reconcile(stage: Option<Stage>, progress: &Progress) -> bool {
    const READ_ONLY: &str = "so the controllers stay off and the objects can only be read";
    let (may, warning) = match stage {
        None | Some(Stage::Retired) => return true,
        Some(Stage::Creating) => (
            true,
            "the controllers resume work on the cloud, without `up`'s check that the cluster's \
             names are still its own"
                .to_owned(),
        ),
        Some(Stage::Deleting) => (
            false,
            format!("the cluster is being removed, {READ_ONLY}; `capo-boot down` finishes that"),
        ),
        Some(Stage::Copying | Stage::HandedOver | Stage::Unpaused | Stage::Retiring) => (
            false,
            format!("the pivot has begun, {READ_ONLY}; `capo-boot up` finishes it"),
        ),
    };
    progress.warn(warning);
    may
}
