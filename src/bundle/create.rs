//! Gathers a bundle's contents and writes it.

mod assemble;
mod download;
mod output;
mod resolve;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use self::assemble::assemble;
use self::download::Downloads;
use self::output::Output;
use self::resolve::Origins;
use crate::artifact::refuse_collisions;
use crate::blob::Source;
use crate::chart::{MAX_CHART_BYTES, PackedChart};
use crate::digest::Digest;
use crate::layout::Content;
use crate::{
    Access, ChartName, Error, Lock, LockedChart, LockedFile, Mirror, Platforms, Progress, Report,
};

#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// Full references, with a tag, a digest or both.
    pub images: BTreeSet<String>,
    /// Each with its `.tgz`.
    pub charts: Vec<(ChartName, PathBuf)>,
    /// With its SHA-256 in hex.
    pub machine_image: Option<(PathBuf, String)>,
    /// kubeadm's images by Kubernetes version, which are only recorded in the lock.
    pub kubeadm: BTreeMap<String, Vec<String>>,
}

/// Writes a bundle to `out`, with images from their own registries or all `from` one.
///
/// Downloads go into the folder `partial`, where a later call resumes them. The caller removes it.
pub async fn create(
    contents: &Contents,
    platforms: &Platforms,
    from: Option<&Mirror>,
    access: &Access,
    partial: &Path,
    out: &Path,
    report: &Report,
) -> Result<Lock, Error> {
    // All that can fail at once comes before the downloads.
    let platform = platforms.only()?;
    let origins = Origins::new(&contents.images, from, access)?;
    let charts = pack_charts(&contents.charts)?;
    let machine_image = contents.machine_image.as_ref();
    let machine_image = machine_image
        .map(|(path, sha256)| machine_image_blob(path, sha256))
        .transpose()?;
    let downloads = Downloads::open(partial)?;
    let output = Output::begin(out).await?;
    let images = origins.resolve(platform.as_ref()).await?;
    let image_claims = images.iter().map(|image| (image.name.clone(), image));
    let chart_claims = charts.iter().map(|(name, chart)| {
        (
            format!("the chart {name} of {}", without_login(&name.repository)),
            &chart.artifact,
        )
    });
    refuse_collisions(image_claims.chain(chart_claims))?;

    let mut blobs = downloads.fetch(&images, &origins, report).await?;
    let lock = Lock {
        version: Lock::VERSION,
        images: images
            .iter()
            .map(|image| (image.name.clone(), image.root.digest().to_string()))
            .collect(),
        charts: charts.iter().map(locked_chart).collect(),
        machine_image: machine_image.as_ref().map(|(digest, content)| LockedFile {
            sha256: digest.hex().to_owned(),
            size: content.size,
        }),
        kubeadm: contents.kubeadm.clone(),
    };
    blobs.extend(machine_image);
    for (_, chart) in &charts {
        blobs.extend(
            [&chart.config, &chart.content].map(|bytes| (Digest::of(bytes), bytes.clone().into())),
        );
        report(Progress::Finished(chart.artifact.name.clone()));
    }
    let artifacts = images
        .iter()
        .chain(charts.iter().map(|(_, chart)| &chart.artifact));
    let tar = assemble(&lock, artifacts.collect(), blobs);
    output.finish(tar.chunks).await?;
    Ok(lock)
}

/// Sorted and without repeats, so that the order of the input does not change the file.
fn pack_charts(charts: &[(ChartName, PathBuf)]) -> Result<Vec<(ChartName, PackedChart)>, Error> {
    let mut packed = Vec::new();
    for (name, path) in BTreeSet::from_iter(charts) {
        let source = Source::open(path)?;
        if source.size > MAX_CHART_BYTES {
            let problem = format!("a chart may have at most {} MiB", MAX_CHART_BYTES >> 20);
            return Err(Error::bad_file(path, problem));
        }
        packed.push((name.clone(), name.pack(source.read(0..source.size)?)?));
    }
    packed.dedup_by(|(name, chart), (other_name, other)| {
        name == other_name && chart.content == other.content
    });
    Ok(packed)
}

fn locked_chart((name, chart): &(ChartName, PackedChart)) -> LockedChart {
    LockedChart {
        name: name.clone(),
        digest: Digest::of(&chart.content).to_string(),
    }
}

fn machine_image_blob(path: &Path, sha256: &str) -> Result<(Digest, Content), Error> {
    let mismatch = || Error::bad_file(path, format!("its SHA-256 is not {sha256}"));
    let digest = Digest::from_hex(&sha256.to_ascii_lowercase()).ok_or_else(mismatch)?;
    let source = Source::open(path)?;
    let size = source.size;
    let chunks = source.checked(0..size, digest.clone(), mismatch());
    Ok((digest, Content { size, chunks }))
}

fn without_login(url: &str) -> &str {
    url.rsplit_once('@').map_or(url, |(_, rest)| rest)
}
