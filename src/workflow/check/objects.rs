//! Puts the objects before the real webhooks, in a control plane that is thrown away afterwards.

use std::sync::Arc;

use capi::{ApiClient, ApiError, Controllers, Egress};
use config::demands::Place;
use config::{Installation, Object, Plan};
use store::Store;

use super::finding::Findings;
use super::{Check, Finding};
use crate::Error;
use crate::directory::Directory;
use crate::local::LocalPlane;
use crate::progress::Progress;

/// No object is stored, so the controllers have nothing to act on.
pub(super) async fn webhooks(plan: &Plan) -> Result<Vec<Finding>, Error> {
    let scratch = tempfile::tempdir().map_err(|source| Error::File {
        action: "create a folder in",
        path: std::env::temp_dir(),
        source,
    })?;
    let (directory, store) = (Directory::lock(scratch.path())?, Store::in_memory());
    let silent = Progress::new(Arc::new(drop));
    let controllers = Controllers::spawn(&directory.logs(), &Egress::default(), &silent.warnings());
    let mut local = LocalPlane::open(&directory, &store, Some(controllers), &silent).await?;
    let findings = async {
        local.launch(&silent).await?;
        let api = local.api.clone();
        tokio::select! {
            findings = try_all(plan, &api) => findings,
            error = local.failure() => Err(error),
        }
    };
    let findings = findings.await;
    LocalPlane::stop(&mut Some(local)).await?;
    findings
}

async fn try_all(plan: &Plan, api: &ApiClient) -> Result<Vec<Finding>, Error> {
    let mut found = Findings::of(Check::Webhook);
    api.ensure_namespace(&plan.namespace).await?;
    for object in plan.objects(&Installation::placeholder())? {
        match api.dry_run(&object.value).await {
            Err(refusal @ (ApiError::Refused { .. } | ApiError::UnknownKind { .. })) => {
                report(plan, &object, &refusal, &mut found);
            }
            result => result?,
        }
    }
    Ok(found.all)
}

fn report(plan: &Plan, object: &Object, refusal: &ApiError, found: &mut Findings) {
    let details = match refusal {
        ApiError::Refused { status, .. } => status.details.as_ref(),
        _ => None,
    };
    let causes = details.map_or(&[][..], |details| &details.causes);
    if causes.is_empty() {
        let place = Place::from(&object.origin);
        found.error(refusal.to_string()).at(&place);
    }
    let kind = object.value["kind"].as_str().unwrap_or_default();
    for cause in causes {
        let problem = format!("the {kind}'s {} is refused: {}", cause.field, cause.message);
        found.error(problem).place = plan.place_of(&object.value, &cause.field);
    }
}
