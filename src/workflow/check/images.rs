//! Each pool's image: that there is exactly one, and that it can run the pool's Kubernetes.

use config::demands::{Param, Pool};
use futures::future::try_join_all;
use openstack::offer::Image;
use serde_json::Value;

use super::finding::{Findings, nearest};
use super::inspection::{Inspection, Outcome, UPLOAD, described, wanted};

impl Inspection<'_> {
    /// Each pool with the images that fit its parameter, or `None` if Glance cannot tell yet.
    pub(super) async fn pools_and_images(
        &self,
    ) -> Outcome<impl Iterator<Item = (&Pool, Option<&[Image]>)>> {
        let pools = &self.demands.pools;
        let look_up = async || {
            let params = pools.iter().filter_map(|pool| pool.image.as_ref());
            let mut params = Vec::from_iter(params.map(|param| &param.value));
            params.sort_by_cached_key(|param| param.to_string());
            params.dedup();
            let answers = try_join_all(params.iter().map(|param| self.matching(param))).await?;
            let of = |pool: &Pool| {
                let own = &pool.image.as_ref()?.value;
                let mut answers = params.iter().zip(&answers);
                answers.find(|(param, _)| **param == own)?.1.clone()
            };
            Outcome::Ok(pools.iter().map(of).collect())
        };
        let images = self.images.get_or_try_init(look_up).await?;
        Ok(pools.iter().zip(images.iter().map(Option::as_deref)))
    }

    async fn matching(&self, param: &Value) -> Outcome<Option<Vec<Image>>> {
        if let Some(id) = param["id"].as_str() {
            return Ok(Some(Vec::from_iter(self.cloud.image_by_id(id).await?)));
        }
        let name = param["filter"]["name"].as_str();
        let to_upload = self.subject.plan.machine_image.as_ref();
        if param.get("filter").is_none() || to_upload.is_some_and(|it| Some(&*it.name) == name) {
            return Ok(None);
        }
        let tags = param["filter"]["tags"].as_array().into_iter().flatten();
        let tags = tags.filter_map(|tag| Some(("tag", tag.as_str()?)));
        let filters = Vec::from_iter(name.map(|name| ("name", name)).into_iter().chain(tags));
        self.cloud.images(&filters).await.map(Some)
    }
}

pub(super) async fn check(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let mut usable = None;
    for (pool, images) in inspection.pools_and_images().await? {
        let (Some(param), Some(images)) = (&pool.image, images) else {
            continue;
        };
        let Some(flaw) = Flaw::of(pool, images) else {
            continue;
        };
        let usable = match &mut usable {
            Some(usable) => usable,
            None => {
                // The flaw stands, even if there is nothing to offer in its place.
                let active = inspection.cloud.images(&[("status", "active")]).await;
                usable.insert(active.unwrap_or_default())
            }
        };
        let (problem, fix) = flaw.words(inspection, param, usable);
        let offered = match flaw {
            Flaw::Ambiguous => Vec::from_iter(images.iter().map(|image| image.id.clone())),
            _ => alternatives(pool, param, usable),
        };
        let finding = found.error(problem).at(&param.place).fix(fix);
        let is_harmless = matches!(flaw, Flaw::OtherPatch(..)) || inspection.is_complete(pool);
        finding.offering(offered).warning_if(is_harmless);
    }
    Ok(())
}

enum Flaw<'a> {
    Missing,
    Ambiguous,
    Inactive(&'a Image),
    /// With what the image has, and what the pool asks for.
    OtherMinor(String, &'a str),
    OtherPatch(String, &'a str),
}

impl<'a> Flaw<'a> {
    fn of(pool: &'a Pool, images: &'a [Image]) -> Option<Self> {
        let image = match images {
            [] => return Some(Self::Missing),
            [image] if image.is_active() => image,
            [image] => return Some(Self::Inactive(image)),
            _ => return Some(Self::Ambiguous),
        };
        let (asked, written) = (version(pool)?, pool.version.as_ref()?.value.as_str());
        match image.kubernetes_version()? {
            (minor, None) if minor != asked.minor => {
                Some(Self::OtherMinor(format!("1.{minor}"), written))
            }
            (minor, Some(patch)) if minor != asked.minor => {
                Some(Self::OtherMinor(format!("1.{minor}.{patch}"), written))
            }
            (minor, Some(patch)) if patch != asked.patch => {
                Some(Self::OtherPatch(format!("1.{minor}.{patch}"), written))
            }
            _ => None,
        }
    }

    /// The problem and its fix.
    fn words(&self, inspection: &Inspection, param: &Param, usable: &[Image]) -> (String, String) {
        let what = described(&param.value);
        let by_id = inspection.key("machineImageId", "image.id");
        match self {
            Self::Missing if usable.iter().any(|it| it.id == wanted(&param.value)) => (
                format!("Glance has no image {what}"),
                format!("that is an ID; write it under {by_id}"),
            ),
            Self::Missing => (
                format!("Glance has no image {what}"),
                format!(
                    "name another, or have one uploaded with {}",
                    inspection.key(UPLOAD, UPLOAD)
                ),
            ),
            Self::Ambiguous => (
                format!("Glance has more than one image {what}, and CAPO would take none"),
                format!("name one by its ID, under {by_id}"),
            ),
            Self::Inactive(image) => (
                format!("the image {what} is {:?}, not active", image.status),
                "finish its upload, have it reactivated, or name another".into(),
            ),
            Self::OtherMinor(has, asked) | Self::OtherPatch(has, asked) => (
                format!("the image {what} is for Kubernetes {has}, but its machines are {asked}"),
                format!(
                    "name an image for {asked}, or change {}",
                    inspection.key("kubernetesVersion", "the version")
                ),
            ),
        }
    }
}

pub(super) fn version(pool: &Pool) -> Option<semver::Version> {
    pool.version
        .as_ref()?
        .value
        .trim_start_matches('v')
        .parse()
        .ok()
}

/// Those for the pool's Kubernetes come first, and those for another are left out.
fn alternatives(pool: &Pool, param: &Param, usable: &[Image]) -> Vec<String> {
    let asked = version(pool).map(|version| version.minor);
    let minor = |image: &Image| {
        asked
            .and(image.kubernetes_version())
            .map(|(minor, _)| minor)
    };
    let with = |version: Option<u64>| {
        let images = usable.iter().filter(|image| minor(image) == version);
        nearest(wanted(&param.value), images.map(|it| it.name.clone()))
    };
    let fitting = asked.into_iter().flat_map(|_| with(asked));
    fitting.chain(with(None)).collect()
}
