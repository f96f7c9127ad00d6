//! What the installer has made for one installation. It is kept in the store until the bootstrap
//! machine is gone, since another run of the installer would give another ID and other keys.

use std::fs::{DirBuilder, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use config::openshift::{Assets, Download, OpenShift};
use jiff::SignedDuration;
use openstack::Cloud;
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::Store;

use super::{Error as Failed, Installer};
use crate::progress::Progress;
use crate::{Error, Step, stored};

pub(crate) const KEY_PREFIX: &str = "openshift/";
const KEY: &str = "openshift/release";
const FORMAT: u64 = 1;
/// The bootstrap takes up to this long.
const LEAST_LIFE: SignedDuration = SignedDuration::from_hours(1);
/// From then on the cluster may rotate certificates in the middle of its installation.
const ADVISED_LIFE: SignedDuration = SignedDuration::from_hours(12);

#[derive(Serialize, Deserialize)]
pub(crate) struct Release {
    version: u64,
    pub(crate) assets: Assets,
    /// The installer's list of images, if one of them is needed.
    stream: Option<String>,
    /// All that a bootstrap machine may have been given, to be revoked.
    pub(crate) tokens: Vec<String>,
}

impl Release {
    /// Takes the user's assets, or has them made in a folder under `scratch`. Changes nothing.
    pub(crate) async fn obtain(
        installer: &Installer<'_>,
        cloud: &Cloud,
        scratch: &Path,
    ) -> Result<Self, Error> {
        let (openshift, progress) = (installer.openshift, installer.progress);
        let make_folder = || {
            DirBuilder::new().recursive(true).create(scratch)?;
            let mut builder = tempfile::Builder::new();
            builder
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(scratch.canonicalize()?)
        };
        let folder = make_folder().map_err(Error::Scratch)?;
        let mut release = Self {
            version: FORMAT,
            assets: match &openshift.assets {
                Some(brought) => brought.clone(),
                None => installer.make_assets(folder.path()).await?,
            },
            stream: None,
            tokens: Vec::new(),
        };
        release.refuse_if_stale(cloud, progress)?;
        let kubeconfig = release.assets.kubeconfig.as_deref().unwrap_or_default();
        super::Ways::new(kubeconfig, Some(openshift), installer.egress)?;

        if let (Some(name), None) = (openshift.image_to_upload(), openshift.named_download())
            && !has_image(cloud, &name).await?
        {
            release.stream = match installer.stream(folder.path()).await {
                Err(Error::OpenShift(Failed::NoInstaller { .. })) => None,
                stream => Some(stream?),
            };
            release.download(openshift).ok_or(Failed::NoImage(name))?;
        }
        let id = &release.assets.metadata.infra_id;
        progress.done(
            Step::Plan,
            format!("the Ignition configs of {id} are at hand"),
        );
        Ok(release)
    }

    /// For as long as the bootstrap machine has yet to boot.
    pub(crate) fn refuse_if_stale(&self, cloud: &Cloud, progress: &Progress) -> Result<(), Failed> {
        let certificates = self.assets.certificates();
        let Some(end) = certificates
            .iter()
            .filter_map(capi::certificates::expiry)
            .min()
        else {
            return Ok(());
        };
        let life = end.duration_since(cloud.now());
        if life < LEAST_LIFE {
            return Err(Failed::Stale(end));
        }
        if life < ADVISED_LIFE {
            progress.warn(format!(
                "the certificates in bootstrap.ign last only until {end:.0}; new ones are safer"
            ));
        }
        Ok(())
    }

    pub(crate) async fn revoke_tokens(
        &self,
        cloud: &Cloud,
        progress: &Progress,
    ) -> Result<(), Error> {
        for token in &self.tokens {
            match cloud.revoke(&token.as_str().into()).await {
                Err(
                    error @ openstack::Error::Status {
                        status: 401 | 403, ..
                    },
                ) => progress.warn(format!(
                    "the bootstrap machine's token stays valid until it runs out: {error}"
                )),
                revoked => revoked?,
            }
        }
        Ok(())
    }

    pub(crate) async fn is_in(store: &Store) -> Result<bool, Error> {
        Ok(store.get(KEY).await?.is_some())
    }

    /// Where the machines' image comes from.
    pub(crate) fn download(&self, openshift: &OpenShift) -> Option<Download> {
        let of_release = || openshift.download_in(self.stream.as_ref()?.as_bytes());
        openshift.named_download().cloned().or_else(of_release)
    }

    pub(crate) async fn load(store: &Store) -> Result<Self, Error> {
        let bytes = store.get(KEY).await?.map(|entry| entry.value);
        stored::parse(&bytes.unwrap_or_default(), FORMAT)
    }

    pub(crate) async fn save(&self, store: &Store) -> Result<(), Error> {
        stored::save(store, KEY, json!(self).to_string()).await
    }
}

/// Ours, or one that the user has uploaded under that name.
pub(crate) async fn has_image(cloud: &Cloud, name: &str) -> Result<bool, Error> {
    let images = cloud.images(&[("name", name)]).await?;
    Ok(images.iter().any(|image| image.is_active()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_newer_format_is_refused_whatever_its_shape() {
        let store = Store::in_memory();
        let newer = json!({"version": 2, "assets": []}).to_string();
        stored::save(&store, KEY, newer).await.unwrap();
        let refused = Release::load(&store).await;
        assert!(matches!(refused, Err(Error::NewerRecord(2))));
    }
}
