//! A listing of the project.

use futures::future::try_join_all;

use crate::item::Item;
use crate::{Cloud, Error, ResourceKind, Service};

pub(crate) struct Project {
    /// In the order of their kinds.
    pub(crate) items: Vec<Item>,
    /// The optional services that do not let these credentials in.
    pub(crate) closed: Vec<Service>,
}

impl Project {
    pub(crate) fn all(&self, kind: ResourceKind) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.kind == kind)
    }
}

impl Cloud {
    /// The project's own resources of these kinds, as far as the cloud has such.
    pub(crate) async fn project(&self, kinds: &[ResourceKind]) -> Result<Project, Error> {
        let offered = kinds.iter().filter(|kind| self.offers(kind.service()));
        let listings = try_join_all(offered.map(async |&kind| {
            // There an administrator sees every project's, and anyone sees shared networks.
            let query: &[_] = match kind.service() {
                Service::Network | Service::LoadBalancer => {
                    &[("project_id", self.identity().project_id.as_str())]
                }
                _ => &[],
            };
            let is_optional = matches!(kind.service(), Service::LoadBalancer | Service::Volume);
            let is_extension = matches!(kind, ResourceKind::Trunk | ResourceKind::Backup);
            match self.items(kind, query).await {
                Ok(items) => Ok((items, None)),
                Err(error) => match error.status() {
                    Some(403 | 404 | 406) if is_extension => Ok((Vec::new(), None)),
                    Some(403) if is_optional => Ok((Vec::new(), Some(kind.service()))),
                    _ => Err(error),
                },
            }
        }));
        let (items, closed): (Vec<_>, Vec<_>) = listings.await?.into_iter().unzip();
        let mut closed: Vec<_> = closed.into_iter().flatten().collect();
        closed.dedup();
        Ok(Project {
            items: items.into_iter().flatten().collect(),
            closed,
        })
    }
}
