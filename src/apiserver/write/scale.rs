//! The scale subresource: an object's replica counts, seen as an `autoscaling/v1` Scale.

use bytes::Bytes;
use machinery::field::{Error, Path};
use serde_json::{Value, json};

use super::{Live, Update, Write};
use crate::kind::{LazySchema, ScalePaths, Version};
use crate::object::{self, get};
use crate::record::Record;
use crate::status::{Result, Status};

const API_VERSION: &str = "autoscaling/v1";
const KIND: &str = "Scale";
pub(crate) static SCHEMA: LazySchema =
    LazySchema::new(Bytes::from_static(include_bytes!("../builtins/scale.json")));

pub(crate) fn view(version: &Version, object: &Value) -> Result<Value> {
    let paths = paths(version)?;
    let mut scale = json!({"apiVersion": API_VERSION, "kind": KIND, "spec": {}});
    for name in [
        "name",
        "namespace",
        "uid",
        "resourceVersion",
        "creationTimestamp",
    ] {
        object::copy(&mut scale, &format!("metadata.{name}"), object);
    }
    let read = |path: &str| get(object, path.trim_start_matches('.'));
    if let Some(wanted) = read(&paths.spec_replicas_path).as_i64()
        && wanted != 0
    {
        object::set(&mut scale, "spec.replicas", wanted);
    }
    let observed = read(&paths.status_replicas_path).as_i64();
    object::set(&mut scale, "status.replicas", observed.unwrap_or_default());
    let selector = paths.label_selector_path.as_deref().map(read);
    if let Some(selector) = selector.and_then(Value::as_str) {
        object::set(&mut scale, "status.selector", selector);
    }
    Ok(scale)
}

/// The counts must fit a Scale, whatever the schema allows.
pub(crate) fn validate(version: &Version, object: &Value) -> Vec<Error> {
    let paths = version.scale.iter();
    let paths = paths.flat_map(|paths| [&paths.spec_replicas_path, &paths.status_replicas_path]);
    let check = |path: &String| {
        let count = get(object, path.trim_start_matches('.'));
        let is_count = count
            .as_u64()
            .is_some_and(|count| i32::try_from(count).is_ok());
        let detail = "should be a non-negative 32-bit integer";
        (!is_count && !count.is_null())
            .then(|| Error::invalid(Path::root().field(path), count, detail))
    };
    paths.filter_map(check).collect()
}

fn paths(version: &Version) -> Result<&ScalePaths> {
    version.scale.as_ref().ok_or_else(Status::unknown_path)
}

impl Write {
    /// Webhooks see the Scale, and the schema sees the object.
    pub(super) async fn attempt_scale(
        &self,
        live: &Live,
        update: &Update,
    ) -> Result<Option<Record>> {
        let (schema, version) = (SCHEMA.get()?, &self.resource.version);
        let old_scale = view(version, &live.object)?;
        let mut scale = update.applied_to(schema, &old_scale)?;
        self.decode(schema, &mut scale, update.source())?;
        self.identify_as(API_VERSION, KIND, &mut scale)?;
        self.check_revision(&old_scale, &scale)?;
        self.check_uid(&old_scale, &scale)?;

        let admission = self.admission(Some(&old_scale));
        admission.mutate(Some(&mut scale)).await?;
        Status::check(self.kind(), &self.name, &schema.validate(&scale, None))?;
        admission.validate(Some(&scale)).await?;

        let path = paths(version)?.spec_replicas_path.trim_start_matches('.');
        let is_patch = !matches!(update, Update::Replace(_));
        let replicas = match get(&scale, "spec.replicas").as_f64() {
            Some(replicas) => replicas as i64,
            None if is_patch && get(&live.object, path).is_null() => {
                let message = format!("the spec replicas field {path:?} cannot be empty");
                return Err(Status::bad_request(message));
            }
            // Go clients leave out a zero.
            None => 0,
        };
        let old = Some(&live.object);
        let mut new = if let Update::Apply { force, .. } = update {
            let mut config = json!({});
            self.identify(&mut config)?;
            object::set(&mut config, path, replicas);
            self.apply_fields(old, &config, *force).await?
        } else {
            let mut new = live.object.clone();
            object::set(&mut new, path, replicas);
            self.track_fields(old, &mut new).await?;
            new
        };
        self.schema()?.prune(&mut new);
        self.settle(&mut new)?;
        self.finish(old, &mut new)?;
        self.save(Some(live), new).await
    }
}
