//! Finds the manifests of images in their registries.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::artifact::{Artifact, Walk};
use crate::manifest::Manifest;
use crate::parallel::in_parallel;
use crate::platform::Platform;
use crate::reference::{Place, Reference};
use crate::registry::{Registry, Repository};
use crate::{Access, Error, Mirror};

/// Where each image comes from, by its name.
pub(super) struct Origins(BTreeMap<String, (Place, Repository)>);

impl Origins {
    pub(super) fn new(
        images: &BTreeSet<String>,
        from: Option<&Mirror>,
        access: &Access,
    ) -> Result<Self, Error> {
        let client = access.client()?;
        let mut registries = BTreeMap::new();
        let mut origins = BTreeMap::new();
        for name in images {
            let Reference { host, place } = Reference::parse(name)?;
            let repository = match from {
                Some(mirror) => mirror.repository(&place.path, name),
                None => {
                    let registry = Arc::new(Registry::of_host(&host, client.clone(), access)?);
                    let shared = registries.entry(host).or_insert(registry);
                    Repository::new(shared, place.path.clone(), name)
                }
            };
            origins.insert(name.clone(), (place, repository));
        }
        Ok(Self(origins))
    }

    pub(super) fn of(&self, image: &Artifact) -> &Repository {
        &self.0[&image.name].1
    }

    pub(super) async fn resolve(
        &self,
        platform: Option<&Platform>,
    ) -> Result<Vec<Artifact>, Error> {
        let mut jobs = Vec::new();
        for (name, (place, repository)) in &self.0 {
            jobs.push(async move {
                let mut root = required(repository, &place.version()).await?;
                if let Some(platform) = platform
                    && !self.is_pinned(place, &root)
                {
                    while !root.children.is_empty() {
                        let chosen = platform.choose(&root.children, name)?.digest.to_string();
                        root = required(repository, &chosen).await?;
                    }
                }
                let mut walk = Walk::new(name, place.clone(), root);
                while let Some(child) = walk.wanted() {
                    walk.add(required(repository, &child.digest.to_string()).await?);
                }
                Ok(walk.finish())
            });
        }
        in_parallel(jobs).await
    }

    /// An index that is named by digest stays whole. So does the same one named by that tag
    /// alone, which would otherwise collide with it.
    fn is_pinned(&self, place: &Place, root: &Manifest) -> bool {
        self.0.values().any(|(other, _)| {
            (&other.path, &other.tag) == (&place.path, &place.tag)
                && other.digest.as_ref() == Some(root.digest())
        })
    }
}

async fn required(repository: &Repository, version: &str) -> Result<Manifest, Error> {
    let manifest = repository.manifest(version).await?;
    manifest.ok_or_else(|| repository.exchange.not_found())
}
