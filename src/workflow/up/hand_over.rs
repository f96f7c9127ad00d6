//! Makes the cluster its own manager.

use std::sync::Arc;

use capi::ApiClient;
use capi::pivot::Cargo;
use capi::readiness::{self, Servers};

use super::{Run, recovery};
use crate::directory::Auth;
use crate::record::{Record, Stage};
use crate::{Error, Step};

impl Run<'_> {
    /// The local controllers must be stopped. Ends with the record at [`Stage::Retiring`].
    pub(super) async fn hand_over(
        &self,
        local: &ApiClient,
        record: &mut Record,
    ) -> Result<(), Error> {
        let (cluster, _) = self.reach_cluster(local, Step::Pivot).await?;
        let cargo = Cargo::collect(local).await?;
        if record.stage == Stage::Copying {
            self.progress.waiting(Step::Pivot, "the copies".into());
            cargo.copy(&cluster).await?;
            record.advance(Stage::HandedOver, &self.store).await?;
            self.progress
                .done(Step::Pivot, format!("copied {} objects", cargo.count()));
        }
        cluster.apply(&record.config_map()).await?;
        cargo.resume(&cluster).await?;

        // The copies have no status, so everything looks broken until it has been looked at.
        let report = self.progress.report(Step::Pivot);
        let observing = cluster.reporting(Arc::new(move |awaited| {
            report(format!(
                "the cluster's controllers to take stock ({awaited})"
            ));
        }));
        let servers = readiness::until_settled(&observing, &self.cluster).await;
        for name in vanished(&record.servers, &servers)? {
            self.progress
                .warn(format!("the cluster has removed {name} since the pivot"));
        }
        self.progress
            .done(Step::Pivot, "the cluster manages itself, and is Available");

        let recovery = recovery::gather(local, record, cluster.url()).await?;
        self.directory.write(Auth::Recovery, &recovery)?;
        record.servers = servers;
        record.advance(Stage::Retiring, &self.store).await
    }
}

/// The recorded servers that the cluster no longer has, as when it was scaled down before an
/// interrupted run was resumed. Another server under a recorded name means that CAPO lost track.
fn vanished<'a>(recorded: &'a Servers, reported: &Servers) -> Result<Vec<&'a str>, Error> {
    let mut vanished = Vec::new();
    for (name, id) in recorded {
        match reported.get(name) {
            None => vanished.push(name.as_str()),
            Some(found) if found == id => {}
            Some(found) => {
                return Err(Error::OtherServer {
                    name: name.clone(),
                    recorded: id.clone(),
                    found: found.clone(),
                });
            }
        }
    }
    Ok(vanished)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_may_be_gone_but_not_exchanged() {
        let one = |id: &str| Servers::from([("a".to_owned(), id.to_owned())]);
        assert!(vanished(&one("1"), &one("1")).unwrap().is_empty());
        assert_eq!(vanished(&one("1"), &Servers::new()).unwrap(), ["a"]);
        let recorded = one("1");
        let exchanged = vanished(&recorded, &one("2"));
        assert!(matches!(exchanged, Err(Error::OtherServer { .. })));
    }
}
