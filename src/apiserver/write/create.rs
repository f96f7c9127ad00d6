//! Creating an object, where there is a place for it.

use serde_json::{Value, json};

use super::Write;
use super::decode::Source;
use super::prepare::forget_past;
use crate::builtins::{DEFINITIONS, NAMESPACES, Rules, typed};
use crate::object::{self, RESOURCE_VERSION, text};
use crate::record::Record;
use crate::status::{Result, Status};

const NAME: &str = "metadata.name";
const NAME_ATTEMPTS: usize = 8;
/// With its suffix, a generated name still fits a label.
const MAX_PREFIX_LENGTH: usize = 58;
const SUFFIX_LENGTH: usize = 5;
/// No vowels, so that a suffix spells no word.
const SUFFIX_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

impl Write {
    /// Takes the name from the object.
    pub(crate) async fn create(&self, mut new: Value) -> Result<Record> {
        self.decode(self.schema()?, &mut new, Source::Body)?;
        if !text(&new, RESOURCE_VERSION).is_empty() {
            let message = "resourceVersion should not be set on objects to be created";
            return Err(Status::bad_request(message));
        }
        let named = |name: &str| self.on(self.namespace.clone(), name.to_owned());
        named(text(&new, NAME)).introduce(&mut new).await?;

        let prefix = text(&new, "metadata.generateName");
        if prefix.is_empty() || !text(&new, NAME).is_empty() {
            let write = named(text(&new, NAME));
            return match write.conclude(None, new).await? {
                Some(record) => Ok(record),
                None => Err(write.name_taken().await?),
            };
        }
        for _ in 0..NAME_ATTEMPTS {
            let (name, mut new) = (generate(prefix), new.clone());
            object::set(&mut new, NAME, name.as_str());
            if let Some(record) = named(&name).conclude(None, new).await? {
                return Ok(record);
            }
        }
        Err(Status::already_exists(self.kind(), prefix))
    }

    /// What comes before a name is generated.
    pub(super) async fn introduce(&self, new: &mut Value) -> Result<()> {
        self.identify(new)?;
        forget_past(new);
        self.settle(new)?;
        self.check_containers().await?;
        // What Go writes of an empty object belongs to nobody.
        let mut blank = json!({});
        typed::tidy(self.schema()?, &mut blank);
        let blank = Some(&blank).filter(|blank| !object::is_empty(blank));
        self.track_fields(blank, new).await?;
        self.mutate(None, new).await
    }

    async fn name_taken(&self) -> Result<Status> {
        let mut status = Status::already_exists(self.kind(), &self.name);
        if let Some(record) = self.api.record(&self.key()).await?
            && record.metadata()?.is_deleting()
        {
            status.message.insert_str(0, "object is being deleted: ");
        }
        Ok(status)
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
                object::set(&mut status.details, "causes", vec![cause]);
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
