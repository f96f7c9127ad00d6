//! The installations that have left their ID in the project.

use std::collections::BTreeMap;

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
    /// The oldest comes first.
    pub async fn installations(&self) -> Result<Vec<Installation>, Error> {
        let project = self.project(&ResourceKind::ALL).await?;
        let mut found: BTreeMap<&str, Installation> = BTreeMap::new();
        for item in project.items() {
            for id in mark::ids(item) {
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
