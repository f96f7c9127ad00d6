use std::path::Path;

use capi::Controllers;

use crate::directory::Directory;
use crate::local::LocalPlane;
use crate::progress::Progress;
use crate::record::{Record, Stage};
use crate::{Error, Sink, egress};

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
    let egress = egress::of_directory(dir, &progress).await?;
    // They load while the store opens, and touch nothing until they are launched.
    let spawn = || Controllers::spawn(&directory.logs(), &egress, &progress.warnings());
    let controllers = with_controllers.then(spawn);
    let store = directory.open_store().await?;

    let mut local = None;
    let run = async {
        let record = Record::load(&store).await?;
        let is_foreign =
            |record: &Record| !etcd.is_empty() && record.directory != directory.place();
        let is_barred = |record: &Record| !may_reconcile(record, is_foreign(record), &progress);
        let controllers = match controllers {
            Some(controllers) if record.as_ref().is_some_and(is_barred) => {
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
fn may_reconcile(record: &Record, is_foreign: bool, progress: &Progress) -> bool {
    const READ_ONLY: &str = "so the controllers stay off and the objects can only be read";
    let (may, warning) = match record.stage {
        Stage::Retired => return true,
        Stage::Creating if is_foreign => (
            false,
            format!(
                "this store holds another directory's cluster {}, {READ_ONLY}",
                record.binding.name
            ),
        ),
        Stage::Creating => (
            true,
            "the controllers resume work on the cloud, without `up`'s check that the cluster's \
             names are still its own"
                .to_owned(),
        ),
        Stage::Deleting => (
            false,
            format!("the cluster is being removed, {READ_ONLY}; `capo-boot down` finishes that"),
        ),
        Stage::Copying | Stage::HandedOver | Stage::Unpaused | Stage::Retiring => (
            false,
            format!("the pivot has begun, {READ_ONLY}; `capo-boot up` finishes it"),
        ),
    };
    progress.warn(warning);
    may
}
