//! `bundle create`. It runs away from the site, so the site's proxy and mirror play no part.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use bundle::{ChartName, Contents, Lock, Mirror, Platforms};
use capi::Egress;
use config::premises::images;
use config::{Addon, Plan, Site};
use openstack::Route;
use openstack::image::Source;
use tokio::process::Command;
use url::Url;

use super::{Needs, Supply, SupplyError, access, local_chart, name_of, report};
use crate::machine_image::Failed;
use crate::progress::Progress;
use crate::{Error, Sink, Step, helm};

const KUBERNETES_RELEASES: &str = "https://dl.k8s.io/release";

pub struct Recipe {
    pub file: PathBuf,
    pub platforms: Platforms,
    /// A registry to take every image from.
    pub from: Option<String>,
    pub kubeadm: Option<PathBuf>,
    pub with_machine_image: bool,
    pub environment: BTreeMap<String, String>,
}

/// What it has downloaded stays beside the file until that is whole, so it may be dropped at any time.
pub async fn create(plan: &Plan, recipe: &Recipe, sink: Sink) -> Result<Lock, Error> {
    let (progress, access) = (Progress::new(sink), access(&recipe.environment));
    let from = recipe
        .from
        .as_ref()
        .map(|url| Mirror::new(url, None, &access))
        .transpose()?;
    let partial = recipe.file.with_added_extension("partial");
    let cannot = |action| {
        let path = partial.clone();
        move |source| Error::File {
            action,
            path,
            source,
        }
    };
    fs::create_dir_all(&partial).map_err(cannot("create"))?;

    let version = plan.kubernetes_version.clone().unwrap_or_default();
    progress.waiting(Step::Bundle, "the list of images".into());
    let kubeadm = kubeadms_images(&version, recipe.kubeadm.as_deref(), &partial).await?;
    let mut addons = plan.addons(&Site::placeholder())?;
    let charts = pull_charts(&mut addons, &partial).await?;
    let needs = Needs::of(
        plan,
        &addons,
        &kubeadm,
        &Supply::default(),
        &Egress::default(),
    )
    .await;
    if let Some(failure) = needs.failures.into_iter().next() {
        return Err(failure);
    }
    for key in needs.idle_replacements {
        progress.warn(format!("capo-boot.yaml: images: nothing uses {key}"));
    }
    let machine_image = match recipe.with_machine_image {
        true => Some(fetch_machine_image(plan, &partial, &progress).await?),
        false => None,
    };
    let contents = Contents {
        images: needs.images,
        charts,
        machine_image,
        kubeadm: BTreeMap::from([(version, kubeadm)]),
    };
    let (downloads, report) = (partial.join("images"), report(&progress, "the downloads"));
    let created = bundle::create(
        &contents,
        &recipe.platforms,
        from.as_ref(),
        &access,
        &downloads,
        &recipe.file,
        &report,
    );
    let lock = created.await?;
    fs::remove_dir_all(&partial).map_err(cannot("remove"))?;
    Ok(lock)
}

/// Only kubeadm knows which etcd, CoreDNS and pause go with a version.
async fn kubeadms_images(
    version: &str,
    given: Option<&Path>,
    folder: &Path,
) -> Result<Vec<String>, SupplyError> {
    let program = match given {
        Some(program) => program.to_owned(),
        None => download_kubeadm(version, folder).await.map_err(|why| {
            SupplyError::Kubeadm(format!("{why}; pass one of {version} with --kubeadm"))
        })?,
    };
    let ask = async |arguments: &[&str]| {
        let failed =
            |why: String| SupplyError::Kubeadm(format!("{}: {}", program.display(), why.trim()));
        let mut command = Command::new(&program);
        command.args(arguments).kill_on_drop(true);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = capi::spawn_child(&mut command).await;
        let child = child.map_err(|error| failed(error.to_string()))?;
        let ended = child.wait_with_output().await;
        let ended = ended.map_err(|error| failed(error.to_string()))?;
        match ended.status.success() {
            true => Ok(String::from_utf8_lossy(&ended.stdout).into_owned()),
            false => Err(failed(String::from_utf8_lossy(&ended.stderr).into_owned())),
        }
    };
    let own = ask(&["version", "-o", "short"]).await?;
    let release = |version: &str| version.trim().split(['-', '+']).next().map(str::to_owned);
    if release(&own) != release(version) {
        return Err(SupplyError::Kubeadm(format!(
            "that is kubeadm {}, and the cluster is {version}",
            own.trim()
        )));
    }
    let listed = ask(&["config", "images", "list", "--kubernetes-version", version]).await?;
    Ok(listed.lines().filter_map(images::complete).collect())
}

async fn download_kubeadm(version: &str, folder: &Path) -> Result<PathBuf, String> {
    let architecture = match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => "amd64",
        ("linux", "aarch64") => "arm64",
        _ => return Err("no kubeadm is published for this system".to_owned()),
    };
    let save = async |name: &str| {
        let url = Url::parse(&format!(
            "{KUBERNETES_RELEASES}/{version}/bin/linux/{architecture}/{name}"
        ));
        let (source, path) = (
            Source::Url(url.map_err(|it| it.to_string())?),
            folder.join(name),
        );
        let digest = source.save(&Route::default(), &path).await;
        Ok::<_, String>((path, digest.map_err(|it| it.to_string())?))
    };
    let ((program, digest), (published, _)) =
        tokio::try_join!(save("kubeadm"), save("kubeadm.sha256"))?;
    if !fs::read_to_string(published).is_ok_and(|it| it.starts_with(&digest)) {
        return Err("the download does not have its published SHA-256".to_owned());
    }
    fs::set_permissions(&program, Permissions::from_mode(0o700)).map_err(|it| it.to_string())?;
    Ok(program)
}

/// Downloads the remote charts, and has the add-ons use those files.
async fn pull_charts(
    addons: &mut [Addon],
    folder: &Path,
) -> Result<Vec<(ChartName, PathBuf)>, Error> {
    let mut charts = BTreeMap::new();
    let releases = addons.iter_mut().filter_map(|it| it.release.as_mut());
    for release in releases.filter(|it| it.chart.repository.is_some()) {
        let name = name_of(&release.chart)
            .ok_or_else(|| SupplyError::Unversioned(release.name.clone()))?;
        let pulled = helm::pull(&release.chart, &folder.join("helm.log"), &Egress::default()).await;
        let archive = pulled.map_err(|error| SupplyError::Chart {
            name: release.name.clone(),
            reason: error.to_string(),
        })?;
        let path = folder.join(format!("{}.tgz", release.name));
        fs::write(&path, archive).map_err(Error::Scratch)?;
        release.chart = local_chart(&path);
        charts.insert(name, path);
    }
    Ok(Vec::from_iter(charts))
}

async fn fetch_machine_image(
    plan: &Plan,
    folder: &Path,
    progress: &Progress,
) -> Result<(PathBuf, String), Error> {
    let content = &plan
        .machine_image
        .as_ref()
        .ok_or(SupplyError::NoMachineImage)?
        .content;
    if let Source::File(path) = &content.source {
        return Ok((path.clone(), content.sha256.clone()));
    }
    let (unchecked, path) = (folder.join("machine-image"), folder.join(&content.sha256));
    if !path.exists() {
        progress.waiting(
            Step::Bundle,
            format!("the machine image, from {}", content.source),
        );
        let digest = content
            .source
            .save(&Route::default(), &unchecked)
            .await
            .map_err(Failed::from)?;
        if digest != content.sha256 {
            return Err(SupplyError::WrongMachineImage(digest).into());
        }
        fs::rename(&unchecked, &path).map_err(Error::Scratch)?;
    }
    Ok((path, content.sha256.clone()))
}
