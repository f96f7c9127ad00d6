use std::path::Path;

use capi::{Controllers, Egress};
use store::Store;

use crate::directory::Directory;
use crate::local::LocalPlane;
use crate::progress::Progress;
use crate::record::{Record, Stage};
use crate::{Error, Sink};

/// Runs the local control plane until `stop` resolves.
pub async fn serve(
    dir: &Path,
    with_controllers: bool,
    sink: Sink,
    stop: impl Future<Output = ()>,
) -> Result<(), Error> {
    let progress = Progress::new(sink);
    let directory = Directory::lock(dir)?;
    // They load while the store opens, and touch nothing until they are launched.
    let spawn = || Controllers::spawn(&directory.logs(), &Egress::default(), &progress.warnings());
    let controllers = with_controllers.then(spawn);
    let store = directory.open_store()?;

    let mut local = None;
    let run = async {
        let controllers = match controllers {
            Some(controllers) if is_pivoting(&store).await? => {
                progress.warn(
                    "the pivot has begun, so the controllers stay off and the objects can only \
                     be read; `capo-boot up` finishes it"
                        .into(),
                );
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

async fn is_pivoting(store: &Store) -> Result<bool, Error> {
    let record = Record::load(store).await?;
    Ok(record.is_some_and(|record| (Stage::Copying..Stage::Retired).contains(&record.stage)))
}
