use std::convert::Infallible;

use capi::observe::{self, Branch, Picture};
use openstack::diagnosis::Holding;
use serde::Serialize;
use serde_json::{Value, json};

use super::expiry::{self, Expiry};
use super::vantage::{Vantage, attempt};
use super::{Error, Side, Target};
use crate::watch::{Scrubber, Stall};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub name: String,
    pub namespace: String,
    pub id: String,
    /// The record's.
    pub stage: Value,
    /// Where the objects were read. `None` if that side does not answer.
    pub side: Option<Side>,
    pub tree: Option<Branch>,
    pub stall: Option<Stall>,
    pub expiries: Vec<Expiry>,
    /// Only if there is no tree.
    pub resources: Option<Vec<Holding>>,
    /// What could not be seen, and why.
    pub gaps: Vec<String>,
}

pub async fn status(target: &Target) -> Result<Status, Error> {
    let mut vantage = Vantage::take(target).await?;
    let scrubber = learn_secrets(&mut vantage).await;
    Ok(Status::of(&vantage, &scrubber).await)
}

pub(super) async fn learn_secrets(vantage: &mut Vantage) -> Scrubber {
    let mut redactor = std::mem::take(&mut vantage.redactor);
    if let Some(examiner) = vantage.examiner() {
        let unread = examiner.learn_secrets(&mut redactor).await;
        vantage.gaps.extend(unread.iter().map(|namespace| {
            format!(
                "the Secrets in {namespace} cannot be read, so they are removed only where their \
                 shape betrays them"
            )
        }));
    }
    redactor.scrubber()
}

impl Status {
    pub(super) async fn of(vantage: &Vantage, scrubber: &Scrubber) -> Self {
        let mut gaps = vantage.gaps.clone();
        let (mut tree, mut stall, mut picture) = (None, None, Picture::default());
        if let Some(examiner) = vantage.examiner() {
            let (api, cluster) = (&examiner.management, &vantage.cluster);
            let read = async {
                let both =
                    tokio::join!(observe::tree(api, cluster), observe::picture(api, cluster));
                Ok::<_, Infallible>(both)
            };
            match attempt(read).await {
                Ok(both) => (tree, picture) = both,
                Err(trouble) => gaps.push(format!("the objects cannot be read: {trouble}")),
            }
            stall = examiner.fault(&picture).await;
        }
        let mut side = vantage.management.as_ref().map(|(side, _)| *side);
        if let Some(api) = &vantage.openshift {
            let unseen = |trouble| gaps.push(format!("the operators cannot be read: {trouble}"));
            let operators = attempt(capi::openshift::tree(api))
                .await
                .map_err(unseen)
                .ok()
                .flatten();
            match &mut tree {
                Some(tree) => tree.children.extend(operators),
                None => (tree, side) = (operators, Some(Side::Cluster)),
            }
        }
        let mut resources = None;
        if let (None, Some(cloud)) = (&tree, &vantage.cloud) {
            let listed = attempt(cloud.bearing(&vantage.record.id)).await;
            let unseen = |trouble| gaps.push(format!("the cloud cannot be listed: {trouble}"));
            resources = listed.map_err(unseen).ok();
        }

        tree.iter_mut().for_each(|tree| scrub(tree, scrubber));
        let faults = resources.iter_mut().flatten().flat_map(|it| &mut it.fault);
        let evidence = stall.iter_mut().flat_map(|stall| &mut stall.evidence);
        for text in faults.chain(evidence).chain(&mut gaps) {
            *text = scrubber.quote(text);
        }
        Self {
            name: vantage.record.binding.name.clone(),
            namespace: vantage.cluster.namespace.clone(),
            id: vantage.record.id.clone(),
            stage: json!(vantage.record.stage),
            side,
            expiries: expiry::all(vantage, &picture).await,
            tree,
            stall,
            resources,
            gaps,
        }
    }
}

fn scrub(branch: &mut Branch, scrubber: &Scrubber) {
    for condition in &mut branch.conditions {
        condition.message = scrubber.text(&condition.message);
    }
    for child in &mut branch.children {
        scrub(child, scrubber);
    }
}
