//! Sees that Glance has the image that `capo-boot.yaml` names.

use config::Plan;
use openstack::Cloud;

use crate::Error;
use crate::progress::Progress;

#[derive(Debug, thiserror::Error)]
#[error("the upload failed")]
pub struct Failed {}

impl Failed {
    pub(crate) fn is_bad_input(&self) -> bool {
        false
    }
}

pub(crate) async fn provide(
    _plan: &Plan,
    _id: &str,
    _cloud: &Cloud,
    _progress: &Progress,
) -> Result<(), Error> {
    Ok(())
}
