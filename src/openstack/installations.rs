//! The installations that have left their ID in the project.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::{Cloud, Error, ResourceKind, mark};

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Installation {
    pub id: String,
    /// `NAMESPACE/NAME`. Without a floating IP of ours it is as much of that as CAPO wrote down.
    pub cluster: Option<String>,
    /// When its oldest resource was made.
    pub created: Option<Timestamp>,
    /// How many of each kind bear the ID.
    pub resources: BTreeMap<ResourceKind, usize>,
}

impl Cloud {
    /// Whether the project has anything that only an OpenShift cluster with this ID would have.
    pub async fn has_openshift(&self, id: &str) -> Result<bool, Error> {
        let groups = self.items(ResourceKind::ServerGroup, &[]);
        let (installations, images, groups) =
            tokio::try_join!(self.installations(), self.images_of(id), groups)?;
        let mut others = images.iter().chain(&groups);
        Ok(installations.iter().any(|it| it.id == id)
            || others.any(|it| mark::ids(it).contains(id)))
    }

    /// The oldest comes first.
    pub async fn installations(&self) -> Result<Vec<Installation>, Error> {
        let project = self.project(&ResourceKind::ALL).await?;
        let mut found: BTreeMap<&str, Installation> = BTreeMap::new();
        // Any cluster's name may have the shape of an infrastructure ID, so only the tag makes it one.
        let tagged = BTreeSet::from_iter(project.items().flat_map(mark::infra_ids));
        for item in project.items() {
            let ids = mark::ids(item).into_iter();
            for id in ids.filter(|id| mark::is_id(id) || tagged.contains(id)) {
                let installation = found.entry(id).or_insert_with(|| Installation {
                    id: id.to_owned(),
                    ..Installation::default()
                });
                *installation.resources.entry(item.kind).or_default() += 1;
                installation.created = installation.created.into_iter().chain(item.created()).min();
                if let Some((namespace, name)) = mark::cluster_of(item) {
                    installation.cluster = Some(format!("{namespace}/{name}"));
                } else if installation.cluster.is_none() {
                    installation.cluster = mark::capo_cluster(item).map(str::to_owned);
                }
            }
        }
        let mut found: Vec<_> = found.into_values().collect();
        found.sort_by_key(|installation| installation.created);
        Ok(found)
    }
}
