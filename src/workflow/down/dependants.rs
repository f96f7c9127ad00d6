//! The guard against removing a cluster that manages others, which nothing would manage then.

use std::collections::BTreeSet;

use super::contact::Contact;
use crate::Error;
use crate::progress::Progress;

/// `local` are the other Clusters in DIR's own store.
pub(super) fn refuse_any(
    local: Vec<String>,
    contact: &Contact,
    progress: &Progress,
) -> Result<(), Error> {
    let mut others = BTreeSet::from_iter(local);
    match contact {
        Contact::Needless => {}
        Contact::Failed(cause) => warn(progress, cause),
        Contact::Refused(refusal) => return Err(Error::CensusRefused(refusal.clone())),
        Contact::Made { other_clusters, .. } => others.extend(other_clusters.iter().cloned()),
    }
    match others.is_empty() {
        true => Ok(()),
        false => Err(Error::OtherClusters(Vec::from_iter(others))),
    }
}

pub(super) fn warn(progress: &Progress, cause: &str) {
    progress.warn(format!(
        "cannot tell whether the cluster manages other Clusters: {cause}"
    ));
}
