//! Where charts and images come from, if not from the internet: a bundle, a mirror, or both.

mod create;
mod needs;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bundle::{Access, Bundle, ChartName, Mirror, Pushed};
use capi::Egress;
use config::premises::Premises;
use config::{Chart, Plan};
use openstack::image::Source;
use tempfile::NamedTempFile;

pub use bundle::Platforms;

pub use self::create::{Recipe, create};
pub(crate) use self::needs::Needs;
use crate::progress::Progress;
use crate::{Error, Sink, Step};

#[derive(Debug, thiserror::Error)]
pub enum SupplyError {
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
    #[error("the bundle lacks what this directory needs; make a new one from it:\n  {}", .0.join("\n  "))]
    Lacking(Vec<String>),
    #[error("there is nowhere to push to; set `mirror` in capo-boot.yaml, or pass --to")]
    NoMirror,
    #[error("this cluster gets its images from a bundle; pass --bundle")]
    NoBundle,
    #[error("the chart of {0} needs a `version`, by which a bundle could name it")]
    Unversioned(String),
    #[error("cannot read the chart of {name}: {reason}")]
    Chart { name: String, reason: String },
    #[error("cannot learn kubeadm's images: {0}")]
    Kubeadm(String),
    #[error("--machine-image needs `machineImage` in capo-boot.yaml")]
    NoMachineImage,
    #[error("the machine image has the SHA-256 {0}, and capo-boot.yaml names another")]
    WrongMachineImage(String),
}

impl SupplyError {
    pub(crate) fn is_bad_input(&self) -> bool {
        match self {
            Self::Bundle(error) => error.is_bad_input(),
            Self::Chart { .. } => false,
            _ => true,
        }
    }
}

impl From<bundle::Error> for Error {
    fn from(error: bundle::Error) -> Self {
        SupplyError::from(error).into()
    }
}

#[derive(Clone, Default)]
pub struct Supply {
    pub(crate) bundle: Option<Bundle>,
    pub(crate) mirror: Option<Mirror>,
}

/// A chart as Helm is to find it.
pub(crate) struct AtHand {
    pub(crate) chart: Chart,
    _file: Option<NamedTempFile>,
}

impl Supply {
    pub fn new(
        premises: &Premises,
        bundle: Option<&Path>,
        environment: &BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        let mut access = access(environment);
        let route = premises.route.clone();
        access.proxy = route.proxy.map(|it| bundle::Proxy {
            http: it.http,
            https: it.https,
            no_proxy: it.no_proxy,
        });
        let mirrors_ca = premises.mirror.iter().filter_map(|it| it.ca_pem.clone());
        access.ca_pems = mirrors_ca
            .chain([route.ca_pem])
            .filter(|it| !it.is_empty())
            .collect();
        let mirror = premises.mirror.as_ref();
        Ok(Self {
            bundle: bundle.map(Bundle::open).transpose()?,
            mirror: mirror
                .map(|it| Mirror::new(it.url.as_str(), it.login.clone(), &access))
                .transpose()?,
        })
    }

    /// Has the plan's machine image come from the bundle, if that has the very same.
    pub fn offer_machine_image(&self, plan: &mut Plan) {
        if let (Some(bundle), Some(image)) = (&self.bundle, &mut plan.machine_image)
            && let Some((file, part)) = bundle.machine_image()
            && bundle
                .lock()
                .machine_image
                .as_ref()
                .is_some_and(|it| it.sha256 == image.content.sha256)
        {
            image.content.source = Source::Within(file, part);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.bundle.is_none() && self.mirror.is_none()
    }

    /// The bundle, if its images have no registry to go to.
    pub(crate) fn for_nodes(&self) -> Option<&Bundle> {
        self.bundle.as_ref().filter(|_| self.mirror.is_none())
    }

    pub(crate) async fn chart(&self, chart: &Chart) -> Result<AtHand, Error> {
        let archive = match (name_of(chart), &self.bundle, &self.mirror) {
            (Some(name), Some(bundle), _) => bundle.chart(&name)?,
            (Some(name), None, Some(mirror)) => mirror.chart(&name).await?,
            _ => None,
        };
        let Some(archive) = archive else {
            return Ok(AtHand {
                chart: chart.clone(),
                _file: None,
            });
        };
        let mut file = NamedTempFile::with_suffix(".tgz").map_err(Error::Scratch)?;
        file.write_all(&archive).map_err(Error::Scratch)?;
        Ok(AtHand {
            chart: local_chart(file.path()),
            _file: Some(file),
        })
    }

    /// Checks every digest of the bundle, and that it covers `plan`.
    pub async fn verify(&self, plan: Option<&Plan>, sink: Sink) -> Result<(), Error> {
        let (progress, bundle) = (
            Progress::new(sink),
            self.bundle.as_ref().ok_or(SupplyError::NoBundle)?,
        );
        bundle.verify(&report(&progress, "the digests")).await?;
        let Some(plan) = plan else { return Ok(()) };
        match self.lacking_in(bundle, plan, &Egress::default()).await? {
            lacking if lacking.is_empty() => Ok(()),
            lacking => Err(SupplyError::Lacking(lacking).into()),
        }
    }

    pub async fn push(&self, sink: Sink) -> Result<Pushed, Error> {
        let pushed = self.stock_mirror(&Progress::new(sink)).await?;
        Ok(pushed.ok_or(SupplyError::NoMirror)?)
    }

    /// `None` unless there is both a bundle and a mirror.
    pub(crate) async fn stock_mirror(&self, progress: &Progress) -> Result<Option<Pushed>, Error> {
        let (Some(bundle), Some(mirror)) = (&self.bundle, &self.mirror) else {
            return Ok(None);
        };
        let pushed = bundle
            .push(mirror, &report(progress, "the push to the mirror"))
            .await?;
        let (copied, skipped) = (pushed.copied, pushed.skipped);
        progress.done(
            Step::Bundle,
            format!("pushed {copied} images and charts; the mirror had {skipped}"),
        );
        Ok(Some(pushed))
    }
}

/// As on a machine that is not at the site.
fn access(environment: &BTreeMap<String, String>) -> Access {
    let variable = |name| {
        environment
            .get(name)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    };
    let folder = variable("DOCKER_CONFIG").or_else(|| Some(variable("HOME")?.join(".docker")));
    Access {
        docker_config: folder.map(|it| it.join("config.json")),
        ..Access::default()
    }
}

fn name_of(chart: &Chart) -> Option<ChartName> {
    // The lock is no place for a password.
    let mut repository = url::Url::parse(chart.repository.as_ref()?).ok()?;
    let _ = (repository.set_password(None), repository.set_username(""));
    Some(ChartName {
        repository: repository.as_str().trim_end_matches('/').to_owned(),
        name: chart.name.clone(),
        version: chart.version.clone()?,
    })
}

fn local_chart(path: &Path) -> Chart {
    Chart {
        name: path.to_string_lossy().into_owned(),
        ..Chart::default()
    }
}

fn report(progress: &Progress, work: &'static str) -> bundle::Report {
    let progress = progress.clone();
    Arc::new(move |event| match event {
        bundle::Progress::Bytes { done, total } => {
            let tenths = done.saturating_mul(10).checked_div(total).unwrap_or(0);
            let share = format!("{}% of {} MiB", tenths * 10, total.div_ceil(1 << 20));
            progress.waiting(Step::Bundle, format!("{work} ({share})"));
        }
        bundle::Progress::Finished(name) => progress.done(Step::Bundle, name),
    })
}
