//! The images that a directory needs.

use std::collections::BTreeSet;

use bundle::Bundle;
use capi::Egress;
use config::premises::{PodEdits, images};
use config::{Addon, Plan, Release, Site};
use futures::{StreamExt, stream};
use openstack::image::Source;
use serde_json::Value;
use tempfile::TempDir;

use super::{Supply, SupplyError, name_of};
use crate::{Error, helm};

const CHARTS_AT_ONCE: usize = 4;

#[derive(Default)]
pub(crate) struct Needs {
    /// With the replacements made.
    pub(crate) images: BTreeSet<String>,
    /// The keys of `images` in `capo-boot.yaml` that replace none.
    pub(crate) idle_replacements: Vec<String>,
    /// Why a chart could not be rendered, so that its images are unknown.
    pub(crate) failures: Vec<Error>,
}

impl Needs {
    /// `addons` are the plan's, and `kubeadm` is kubeadm's own list.
    pub(crate) async fn of(
        plan: &Plan,
        addons: &[Addon],
        kubeadm: &[String],
        supply: &Supply,
        egress: &Egress,
    ) -> Self {
        let providers = embedded::PROVIDERS.iter().map(|it| it.image.to_owned());
        let later = addons.iter().flat_map(|it| it.later_images.clone());
        let known = providers.chain(later).chain(plan.kubeadm_images(kubeadm));
        let mut named = BTreeSet::from_iter(known.filter_map(|it| images::complete(&it)));
        let mut needs = Self::default();

        let releases = addons.iter().filter_map(|it| it.release.as_ref());
        let rendered = stream::iter(releases).map(|it| render(it, plan, supply, egress));
        for objects in rendered.buffered(CHARTS_AT_ONCE).collect::<Vec<_>>().await {
            match objects {
                Ok(objects) => objects
                    .iter()
                    .for_each(|it| images::named_in(it, &mut named)),
                Err(error) => needs.failures.push(error),
            }
        }
        // These have had their replacements.
        for object in addons.iter().flat_map(|it| &it.objects) {
            images::named_in(object, &mut needs.images);
        }

        let replacements = &plan.premises.images;
        for image in named {
            let replacement = replacements.find(&image).map(|(_, other)| other.clone());
            needs.images.insert(replacement.unwrap_or(image));
        }
        let idle = replacements
            .iter()
            .filter(|(_, other)| !needs.images.contains(*other));
        needs.idle_replacements = idle.map(|(key, _)| key.clone()).collect();
        needs
            .images
            .extend(plan.premises.extra_images.iter().cloned());
        needs
    }
}

async fn render(
    release: &Release,
    plan: &Plan,
    supply: &Supply,
    egress: &Egress,
) -> Result<Vec<Value>, Error> {
    let (at_hand, scratch) = (
        supply.chart(&release.chart).await?,
        TempDir::new().map_err(Error::Scratch)?,
    );
    let release = Release {
        chart: at_hand.chart.clone(),
        edits: PodEdits::default(),
        ..release.clone()
    };
    let (version, log) = (
        plan.kubernetes_version.as_deref(),
        scratch.path().join("helm.log"),
    );
    let rendered = helm::render(&release, version, &log, egress).await;
    Ok(rendered.map_err(|error| SupplyError::Chart {
        name: release.name,
        reason: error.to_string(),
    })?)
}

impl Supply {
    /// What `plan` needs from the internet and `bundle` does not have. Asks no repository.
    pub(crate) async fn lacking_in(
        &self,
        bundle: &Bundle,
        plan: &Plan,
        egress: &Egress,
    ) -> Result<Vec<String>, Error> {
        let (lock, mut lacking) = (bundle.lock(), Vec::new());
        let mut addons = plan.addons(&Site::placeholder())?;
        for release in addons.iter_mut().map(|it| &mut it.release) {
            let Some(chart) = release
                .as_ref()
                .map(|it| &it.chart)
                .filter(|it| it.repository.is_some())
            else {
                continue;
            };
            if !name_of(chart).is_some_and(|name| lock.charts.iter().any(|it| it.name == name)) {
                let version = chart.version.as_deref().unwrap_or("of no version");
                lacking.push(format!("the chart {} {version}", chart.name));
                *release = None;
            }
        }
        let version = plan.kubernetes_version.clone().unwrap_or_default();
        let kubeadm = lock
            .kubeadm
            .get(&version)
            .cloned()
            .unwrap_or_else(|| images::of_kubernetes(&version));
        let needs = Needs::of(plan, &addons, &kubeadm, self, egress).await;
        if let Some(failure) = needs.failures.into_iter().next() {
            return Err(failure);
        }
        let missing = needs
            .images
            .iter()
            .filter(|it| !lock.images.contains_key(*it));
        lacking.extend(missing.map(|image| format!("the image {image}")));
        let wanted = plan
            .machine_image
            .iter()
            .filter(|it| matches!(it.content.source, Source::Url(_)));
        let mut wanted = wanted.zip(&lock.machine_image);
        if wanted.any(|(wanted, held)| wanted.content.sha256 != held.sha256) {
            lacking.push("the machine image of capo-boot.yaml; it has another".to_owned());
        }
        Ok(lacking)
    }
}
