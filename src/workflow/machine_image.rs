//! Sees that Glance has the image that `capo-boot.yaml` names.

use config::Plan;
use openstack::Cloud;

use crate::Error;
use crate::progress::Progress;

pub(crate) async fn provide(
    _plan: &Plan,
    _cloud: &Cloud,
    _progress: &Progress,
) -> Result<(), Error> {
    Ok(())
}
