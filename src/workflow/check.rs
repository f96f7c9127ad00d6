//! Finds out what would go wrong, before anything is created.

use std::path::Path;

use config::Plan;
use openstack::{Cloud, Credentials};

use crate::Error;
use crate::progress::Progress;

#[derive(Debug, thiserror::Error)]
#[error("the checks failed")]
pub struct Failed {}

pub(crate) struct Subject<'a> {
    pub(crate) dir: &'a Path,
    pub(crate) plan: &'a Plan,
    pub(crate) cloud: &'a Cloud,
    /// The installation's, once it has one. What it already holds counts toward its needs.
    pub(crate) id: Option<&'a str>,
    /// The names given to `--skip-check`.
    pub(crate) skip: &'a [String],
}

pub(crate) async fn log_in(credentials: &Credentials) -> Result<Cloud, Error> {
    Ok(Cloud::connect(credentials).await?)
}

pub(crate) async fn before_up(_subject: &Subject<'_>, _progress: &Progress) -> Result<(), Error> {
    Ok(())
}
