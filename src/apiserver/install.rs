//! Objects that the program itself puts into the server.

use std::sync::Arc;

use futures::future::join_all;
use serde_json::{Value, json};

use crate::Error;
use crate::api::Api;
use crate::builtins::{NAMESPACES, STANDARD_NAMESPACES};
use crate::object::{self, text};
use crate::status::{Result, Status};
use crate::write::{Origin, Update, Write};

/// Writes them all at once, so that they share the store's commits.
pub(crate) async fn objects(api: &Arc<Api>, objects: Vec<Value>) -> Result<(), Error> {
    let installs = objects.into_iter().map(|object| {
        let name = format!(
            "{} {}",
            text(&object, "kind"),
            text(&object, "metadata.name")
        );
        let api = api.clone();
        let task = api.writes.clone().spawn(put(api, object));
        async move {
            let outcome = task.await.map_err(Status::internal).flatten();
            outcome.map_err(|Status { message, .. }| Error::Install { name, message })
        }
    });
    join_all(installs).await.into_iter().collect()
}

pub(crate) async fn standard_namespaces(api: &Arc<Api>) -> Result<(), Error> {
    let Some(kind) = api.registry.kind(NAMESPACES) else {
        return Ok(());
    };
    let mut missing = Vec::new();
    for name in STANDARD_NAMESPACES {
        let record = api.record(&kind.key(None, name)).await;
        if record
            .map_err(|status| Error::Load(status.message))?
            .is_none()
        {
            missing
                .push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        }
    }
    objects(api, missing).await
}

async fn put(api: Arc<Api>, mut new: Value) -> Result<()> {
    let served = api.registry.served_in(text(&new, "apiVersion"))?;
    let mut served = served.into_iter();
    let resource = served.find(|resource| new["kind"] == resource.kind.names.kind);
    let resource = resource.ok_or_else(Status::unknown_path)?;
    let namespace = resource
        .kind
        .namespaced
        .then(|| text(&new, "metadata.namespace").to_owned());
    let name = text(&new, "metadata.name").to_owned();
    let write = Write::internal(&api, resource, Origin::Installer).on(namespace, name);
    let Some(present) = api.record(&write.key()).await? else {
        return write.create(new).await.map(drop);
    };
    // A deletion that was under way is left to finish.
    object::set(
        &mut new,
        "metadata.finalizers",
        present.metadata()?.finalizers,
    );
    write.update(&Update::Replace(new)).await.map(drop)
}
