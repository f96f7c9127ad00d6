use capi::providers;
use config::{Installation, Plan, Request};
use serde_json::Value;
use store::Error::{InUse, Io, NoEtcd};

use crate::progress::Progress;
use crate::record::Record;
use crate::{Error, Sink};

/// The management objects that DIR describes. Creates nothing, and uses no network but for the
/// ID of an installation that is kept in etcd.
pub async fn render(request: &Request, sink: Sink) -> Result<Vec<Value>, Error> {
    let mut plan = Plan::load(request)?;
    plan.validate(&providers::crds()?)?;
    let mut installation = Installation::placeholder();
    match Record::peek(&request.dir).await {
        Ok(Some(record)) => {
            if let Some(openshift) = plan
                .openshift
                .as_ref()
                .filter(|_| record.openshift.is_some())
            {
                plan = openshift.installed_as(&plan, &record.id, openshift.assets.clone())?;
            }
            (installation.id, installation.is_sealed) = (record.id, record.is_sealed)
        }
        Ok(None) => {}
        Err(Error::Store(error @ (InUse { .. } | Io { .. } | NoEtcd))) => {
            Progress::new(sink).warn(format!("the ID is a placeholder: {error}"));
        }
        Err(error) => return Err(error),
    }
    let mut objects = plan.generated_secret_placeholders();
    objects.extend(plan.objects(&installation)?);
    Ok(objects.into_iter().map(|object| object.value).collect())
}
