//! An object as the store holds it.
//!
//! A record is the line `FORMAT API_VERSION DEFINITION_GENERATION`, then the object as JSON, with
//! `metadata` first and without its resourceVersion. So metadata is read without a look at the
//! rest, and a whole object is served without being parsed.

use std::sync::Arc;

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use store::{Entry, Revision};

use crate::object::{self, Metadata, RESOURCE_VERSION};
use crate::status::{Result, Status};

const FORMAT: &str = "1";
const OPENING: &[u8] = br#"{"metadata":"#;
/// The revision of what a dry run would have created.
pub(crate) const NEVER_STORED: Revision = 0;

#[derive(Clone)]
pub(crate) struct Record {
    pub key: Arc<str>,
    pub revision: Revision,
    pub api_version: String,
    /// The generation of the CRD whose schema pruned and defaulted the object.
    pub definition_generation: i64,
    pub json: Bytes,
}

impl Record {
    pub(crate) fn encode(object: &Value, definition_generation: i64) -> Result<Bytes> {
        let api_version = object::text(object, "apiVersion");
        let mut bytes = format!("{FORMAT} {api_version} {definition_generation}\n").into_bytes();
        let mut metadata = object["metadata"].clone();
        object::remove(&mut metadata, "resourceVersion");
        bytes.extend(OPENING);
        serde_json::to_writer(&mut bytes, &metadata).map_err(Status::internal)?;
        let members = object.as_object().into_iter().flatten();
        for (name, value) in members.filter(|(name, _)| *name != "metadata") {
            bytes.push(b',');
            serde_json::to_writer(&mut bytes, name).map_err(Status::internal)?;
            bytes.push(b':');
            serde_json::to_writer(&mut bytes, value).map_err(Status::internal)?;
        }
        bytes.push(b'}');
        Ok(bytes.into_boxed_slice().into())
    }

    pub(crate) fn decode(entry: Entry) -> Result<Self> {
        Self::split(&entry).ok_or_else(|| unreadable(&entry.key))
    }

    fn split(entry: &Entry) -> Option<Self> {
        let end = entry.value.iter().position(|byte| *byte == b'\n')?;
        let mut words = str::from_utf8(entry.value.get(..end)?).ok()?.split(' ');
        let json = entry.value.slice(end + 1..);
        if words.next()? != FORMAT || !json.starts_with(OPENING) {
            return None;
        }
        Some(Self {
            key: entry.key.clone(),
            revision: entry.revision,
            api_version: words.next()?.to_owned(),
            definition_generation: words.next()?.parse().ok()?,
            json,
        })
    }

    pub(crate) fn metadata(&self) -> Result<Metadata> {
        self.read_metadata()
    }

    /// The object in its stored version, with its resourceVersion.
    pub(crate) fn object(&self) -> Result<Value> {
        let mut object = self.parse()?;
        if self.revision != NEVER_STORED {
            object::set(&mut object, RESOURCE_VERSION, self.revision.to_string());
        }
        Ok(object)
    }

    pub(crate) fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_slice(&self.json).map_err(|_| unreadable(&self.key))
    }

    /// What [`Self::object`] gives, as JSON.
    pub(crate) fn to_json(&self) -> Vec<u8> {
        let mut json = OPENING.to_vec();
        self.write_with_revision(&self.json[OPENING.len()..], &mut json);
        json
    }

    /// Appends the `metadata` of what [`Self::object`] gives, as JSON.
    pub(crate) fn write_metadata(&self, out: &mut Vec<u8>) -> Result<()> {
        let metadata: &RawValue = self.read_metadata()?;
        self.write_with_revision(metadata.get().as_bytes(), out);
        Ok(())
    }

    /// `json` starts with the metadata, which always has a member: the name.
    fn write_with_revision(&self, json: &[u8], out: &mut Vec<u8>) {
        match json.strip_prefix(b"{") {
            Some(members) if self.revision != NEVER_STORED => {
                out.extend(format!(r#"{{"resourceVersion":"{}","#, self.revision).bytes());
                out.extend(members);
            }
            _ => out.extend(json),
        }
    }

    fn read_metadata<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        let mut reader = serde_json::Deserializer::from_slice(&self.json[OPENING.len()..]);
        T::deserialize(&mut reader).map_err(|_| unreadable(&self.key))
    }
}

/// The parser's own message is left out, because it may quote a secret.
fn unreadable(key: &str) -> Status {
    Status::internal(format!("{key} is damaged, or from a newer version"))
}
