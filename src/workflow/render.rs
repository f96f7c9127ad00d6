use std::path::Path;

use capi::providers;
use config::{Installation, Plan, Request};
use serde_json::Value;

use crate::directory::Directory;
use crate::progress::Progress;
use crate::record::Record;
use crate::{Error, Sink};

/// The management objects that DIR describes. Uses no network, and creates nothing.
pub async fn render(request: &Request, sink: Sink) -> Result<Vec<Value>, Error> {
    let plan = Plan::load(request)?;
    plan.validate(&providers::crds()?)?;
    let mut installation = Installation::placeholder();
    match recorded_id(&request.dir).await {
        Ok(Some(id)) => installation.id = id,
        Ok(None) => {}
        Err(Error::Store(store::Error::InUse { .. })) => Progress::new(sink)
            .warn("another capo-boot holds the record, so the ID is a placeholder".into()),
        Err(error) => return Err(error),
    }
    let mut objects = plan.generated_secret_placeholders();
    objects.extend(plan.objects(&installation)?);
    Ok(objects.into_iter().map(|object| object.value).collect())
}

async fn recorded_id(dir: &Path) -> Result<Option<String>, Error> {
    if !Directory::has_store(dir)? {
        return Ok(None);
    }
    let store = Directory::peek_store(dir).await?;
    let record = Record::load(&store).await;
    store.close().await;
    Ok(record?.map(|record| record.id))
}
