//! Creating an object, where there is a place for it.

use machinery::field::Error;
use serde_json::{Value, json};

use super::Write;
use crate::builtins::{DEFINITIONS, NAMESPACES, Rules};
use crate::object::{RESOURCE_VERSION, text};
use crate::record::Record;
use crate::status::{Result, Status};

const NAME_ATTEMPTS: usize = 8;
/// With its suffix, a generated name still fits a label.
const MAX_PREFIX_LENGTH: usize = 58;
const SUFFIX_LENGTH: usize = 5;
/// No vowels, so that a suffix spells no word.
const SUFFIX_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

impl Write {
    /// Takes the name from the object.
    pub(crate) async fn create(&self, new: Value) -> Result<Record> {
        if !text(&new, RESOURCE_VERSION).is_empty() {
            let message = "resourceVersion should not be set on objects to be created";
            return Err(Status::bad_request(message));
        }
        let name = text(&new, "metadata.name").to_owned();
        if !name.is_empty() {
            let created = self.create_as(&name, new).await?;
            return created.ok_or_else(|| Status::already_exists(self.kind(), &name));
        }

        let prefix = text(&new, "metadata.generateName");
        if prefix.is_empty() {
            let missing = Error::required("metadata.name", "name or generateName is required");
            Status::check(self.kind(), "", &[missing])?;
        }
        for _ in 0..NAME_ATTEMPTS {
            if let Some(record) = self.create_as(&generate(prefix), new.clone()).await? {
                return Ok(record);
            }
        }
        Err(Status::already_exists(self.kind(), prefix))
    }

    async fn create_as(&self, name: &str, mut new: Value) -> Result<Option<Record>> {
        let write = self.on(self.namespace.clone(), name.to_owned());
        write.identify(&mut new)?;
        write.prune(write.schema()?, &mut new)?;
        write.settle(None, &mut new)?;
        write.check_containers().await?;
        write.track(None, &mut new)?;
        write.admit(None, new).await
    }

    /// Refuses to create an object whose namespace or CRD is missing, or is being deleted.
    pub(super) async fn check_containers(&self) -> Result<()> {
        let (api, kind) = (&self.api, self.kind());
        if let (Some(name), Some(namespaces)) = (&self.namespace, api.registry.kind(NAMESPACES)) {
            let record = api.record(&namespaces.key(None, name)).await?;
            let record = record.ok_or_else(|| Status::not_found(&namespaces, name))?;
            if record.metadata()?.is_deleting() {
                let why = format!(
                    "unable to create new content in namespace {name} because it is being terminated"
                );
                let cause = json!({
                    "reason": "NamespaceTerminating",
                    "message": format!("namespace {name} is being terminated"),
                    "field": "metadata.namespace",
                });
                let mut status = Status::forbidden(kind, &self.name, why);
                crate::object::set(&mut status.details, "causes", vec![cause]);
                return Err(status);
            }
        }
        if let (Rules::Custom, Some(definitions)) = (kind.rules, api.registry.kind(DEFINITIONS)) {
            let record = api
                .record(&definitions.key(None, &kind.to_string()))
                .await?;
            let definition = record.ok_or_else(Status::unknown_path)?.metadata()?;
            if definition.is_deleting() || definition.uid != kind.definition_uid {
                let why = "create not allowed while custom resource definition is terminating";
                return Err(Status::forbidden(kind, &self.name, why));
            }
        }
        Ok(())
    }
}

fn generate(prefix: &str) -> String {
    let random = uuid::Uuid::new_v4().into_bytes();
    let letter = |byte: u8| char::from(SUFFIX_ALPHABET[usize::from(byte) % SUFFIX_ALPHABET.len()]);
    let suffix = random.into_iter().take(SUFFIX_LENGTH).map(letter);
    prefix
        .chars()
        .take(MAX_PREFIX_LENGTH)
        .chain(suffix)
        .collect()
}
