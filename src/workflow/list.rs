use openstack::{Installation, Search};

use crate::down::log_in;
use crate::progress::Progress;
use crate::{Error, Sink};

/// The installations in the project, whatever directory they were made from.
pub async fn list(search: &Search<'_>, sink: Sink) -> Result<Vec<Installation>, Error> {
    let credentials = config::premises::credentials(search)?;
    let cloud = log_in(&credentials, &Progress::new(sink)).await?;
    Ok(cloud.installations().await?)
}
