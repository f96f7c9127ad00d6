//! Fills a mirror from a bundle.

use std::collections::BTreeSet;

use super::Bundle;
use crate::artifact::{Artifact, SharedBlob, shared_blobs};
use crate::parallel::in_parallel;
use crate::progress::{Gauge, Meter};
use crate::{Error, Mirror, Progress, Report};

/// Counts of images and charts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pushed {
    pub copied: usize,
    pub skipped: usize,
}

impl Bundle {
    /// Copies the images and charts that the mirror lacks, checking each digest on the way.
    pub async fn push(&self, to: &Mirror, report: &Report) -> Result<Pushed, Error> {
        let all = Vec::from_iter(self.0.images.iter().chain(&self.0.charts));
        let mut checks = Vec::new();
        for &artifact in &all {
            checks.push(async move {
                if !is_in(to, artifact).await? {
                    return Ok(Some(artifact));
                }
                report(Progress::Finished(artifact.name.clone()));
                Ok(None)
            });
        }
        let missing = Vec::from_iter(in_parallel(checks).await?.into_iter().flatten());

        let blobs = shared_blobs(&missing);
        let meter = Meter::new(report, blobs.iter().map(|blob| blob.descriptor.size));
        let mut uploads = Vec::new();
        for blob in &blobs {
            uploads.push(self.push_blob(to, blob, meter.gauge()));
        }
        in_parallel(uploads).await?;

        // Last, so that a name in the mirror always stands for something whole.
        let mut namings = Vec::new();
        for &artifact in &missing {
            namings.push(push_manifests(to, artifact, report));
        }
        in_parallel(namings).await?;
        Ok(Pushed {
            copied: missing.len(),
            skipped: all.len() - missing.len(),
        })
    }

    /// Sends it once, and has the registry share it among the repositories that need it.
    async fn push_blob(
        &self,
        to: &Mirror,
        blob: &SharedBlob<'_>,
        gauge: Gauge,
    ) -> Result<(), Error> {
        let read = || Ok(self.blob(&blob.descriptor.digest)?.chunks);
        let (mut paths, mut holder) = (BTreeSet::new(), None);
        for owner in &blob.owners {
            if paths.insert(&owner.place.path) {
                let repository = to.repository(&owner.place.path, &owner.name);
                repository
                    .put_blob(blob.descriptor, holder.as_ref(), read, &gauge)
                    .await?;
                holder = Some(repository);
            }
        }
        Ok(())
    }
}

/// A tag on an index that lists our manifest counts, or we would take it from the other platforms.
async fn is_in(mirror: &Mirror, artifact: &Artifact) -> Result<bool, Error> {
    let repository = mirror.repository(&artifact.place.path, &artifact.name);
    let digest = artifact.root.digest();
    let found = repository.manifest(&version_in_mirror(artifact)).await?;
    Ok(found.is_some_and(|found| found.digest() == digest || found.lists(digest)))
}

async fn push_manifests(to: &Mirror, artifact: &Artifact, report: &Report) -> Result<(), Error> {
    let repository = to.repository(&artifact.place.path, &artifact.name);
    for manifest in &artifact.descendants {
        repository
            .put_manifest(&manifest.digest().to_string(), manifest)
            .await?;
    }
    repository
        .put_manifest(&version_in_mirror(artifact), &artifact.root)
        .await?;
    report(Progress::Finished(artifact.name.clone()));
    Ok(())
}

/// What is pushed under a tag can be pulled by its digest too.
fn version_in_mirror(artifact: &Artifact) -> String {
    let tag = artifact.place.tag.clone();
    tag.unwrap_or_else(|| artifact.root.digest().to_string())
}
