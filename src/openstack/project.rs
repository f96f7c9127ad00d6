//! A listing of the project.

use std::collections::HashMap;

use futures::future::{join_all, try_join_all};

use crate::item::Item;
use crate::{Cloud, Error, ResourceKind, Service};

#[derive(Default)]
pub(crate) struct Project {
    items: Vec<Item>,
    /// Where each ID is in `items`.
    places: HashMap<String, usize>,
    /// The optional services that do not let these credentials in.
    pub(crate) closed: Vec<Service>,
}

impl Project {
    /// Passes over those that it has already.
    pub(crate) fn add(&mut self, items: impl IntoIterator<Item = Item>) {
        for item in items {
            if self.find(item.id()).is_none() {
                self.places.insert(item.id().to_owned(), self.items.len());
                self.items.push(item);
            }
        }
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = &Item> + Clone {
        self.items.iter()
    }

    pub(crate) fn all(&self, kind: ResourceKind) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.kind == kind)
    }

    pub(crate) fn find(&self, id: &str) -> Option<&Item> {
        self.items.get(*self.places.get(id)?)
    }

    /// Those of the kind whose `field` is the ID of `other`.
    pub(crate) fn referring(
        &self,
        kind: ResourceKind,
        field: &str,
        other: &Item,
    ) -> impl Iterator<Item = &Item> {
        self.all(kind)
            .filter(move |item| item.text(field) == other.id())
    }
}

impl Cloud {
    /// The optional services that answer these credentials with 403. Any other failure does not
    /// show that a service is closed.
    pub async fn closed_services(&self) -> Vec<Service> {
        let optional = [Service::LoadBalancer, Service::Volume];
        let answers = join_all(optional.map(async |service| {
            let error = self.knock(service).await.err()?;
            (error.status() == Some(403)).then_some(service)
        }));
        answers.await.into_iter().flatten().collect()
    }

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
        let mut project = Project::default();
        for (items, closed) in listings.await? {
            project.add(items);
            project.closed.extend(closed);
        }
        project.closed.dedup();
        Ok(project)
    }
}
