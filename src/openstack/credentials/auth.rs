//! An entry's `auth`, reduced to keys that gophercloud accepts together.

use std::collections::BTreeMap;

use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::auth_keys::{keystone_url, uses_application_credential, written_keys};
use super::document::{Content, Map, Node};
use super::entry::Reader;
use super::error::CredentialsError;

const USER_DOMAIN: [&str; 2] = ["user_domain_id", "user_domain_name"];
const PROJECT_DOMAIN: [&str; 2] = ["project_domain_id", "project_domain_name"];
const APPLICATION_SECRET: &str = "application_credential_secret";

#[derive(Clone, Debug)]
pub(crate) struct Auth {
    /// Ends in `/v3`.
    pub(super) keystone_url: Url,
    values: BTreeMap<&'static str, SecretString>,
}

impl Auth {
    pub(super) fn read(entry: &Map, reader: Reader<'_>) -> Result<Self, CredentialsError> {
        let written = written_keys(entry, reader)?;
        let Some(url) = written.get("auth_url") else {
            return Err(match entry.get("profile").or_else(|| entry.get("cloud")) {
                Some(profile) => profile.place.error(
                    "vendor profiles are not read; write the vendor's Keystone URL as auth.auth_url",
                ),
                None => written.place.error("auth_url is missing"),
            });
        };
        let mut auth = Self {
            keystone_url: keystone_url(url)?,
            values: BTreeMap::new(),
        };
        auth.take(&written, "auth_url")?;
        if uses_application_credential(entry, &written)? {
            auth.take_application_credential(&written)?;
        } else {
            auth.take_password(&written)?;
        }
        if matches!(reader, Reader::Capo) {
            auth.refuse_what_capo_misreads(&written)?;
        }
        Ok(auth)
    }

    fn take_application_credential(&mut self, written: &Map) -> Result<(), CredentialsError> {
        self.require(written, &[APPLICATION_SECRET])?;
        let name = "application_credential_name";
        if self.require(written, &["application_credential_id", name])? == name {
            self.take_user(written)?;
        }
        // No part of the request, since the credential is bound to its project.
        self.take(written, "project_id")?;
        Ok(())
    }

    fn take_password(&mut self, written: &Map) -> Result<(), CredentialsError> {
        self.take_user(written)?;
        if !self.take(written, "password")? {
            return Err(written.place.error(
                "the user has no password; give one here, in secure.yaml or in OS_PASSWORD, \
                 or use an application credential",
            ));
        }
        if self.require(written, &["project_id", "project_name"])? == "project_name" {
            self.take_domain(written, PROJECT_DOMAIN)?;
        }
        Ok(())
    }

    fn take_user(&mut self, written: &Map) -> Result<(), CredentialsError> {
        if self.require(written, &["user_id", "username"])? == "username" {
            self.take_domain(written, USER_DOMAIN)?;
        }
        Ok(())
    }

    fn take_domain(
        &mut self,
        written: &Map,
        [id, name]: [&'static str; 2],
    ) -> Result<(), CredentialsError> {
        let sources = [
            (id, id),
            (name, name),
            ("domain_id", id),
            ("domain_name", name),
            ("default_domain", id),
        ];
        for (source, key) in sources {
            if let Some(text) = written.text(source)? {
                self.values.insert(key, text.into());
                return Ok(());
            }
        }
        Err(written.place.error(format!(
            "{name} or {id} is missing; on most clouds the name is Default"
        )))
    }

    /// Takes the first of the keys that is written, and returns it.
    fn require(
        &mut self,
        written: &Map,
        keys: &[&'static str],
    ) -> Result<&'static str, CredentialsError> {
        for key in keys {
            if self.take(written, key)? {
                return Ok(key);
            }
        }
        Err(written
            .place
            .error(format!("{} is missing", keys.join(" or "))))
    }

    fn take(&mut self, written: &Map, key: &'static str) -> Result<bool, CredentialsError> {
        let text = written.text(key)?;
        self.values.extend(text.map(|text| (key, text.into())));
        Ok(text.is_some())
    }

    fn refuse_what_capo_misreads(&self, written: &Map) -> Result<(), CredentialsError> {
        let mut used = self.values.keys().filter_map(|key| written.get(key));
        let is_respelt =
            |node: &&Node| matches!(node.content, Content::Text { is_respelt, .. } if is_respelt);
        if let Some(node) = used.find(is_respelt) {
            return Err(node
                .place
                .error("CAPO would not read this as text; put it in quotes"));
        }
        if self.get("password").is_none() {
            return Ok(());
        }
        let exclusive = [
            ["user_id", "username"],
            ["user_id", "user_domain_id"],
            ["user_id", "user_domain_name"],
            USER_DOMAIN,
        ];
        for [kept, other] in exclusive {
            if let (Some(_), Some(node)) = (self.get(kept), written.get(other)) {
                return Err(node
                    .place
                    .error(format!("CAPO refuses this beside {kept}; remove one")));
            }
        }
        Ok(())
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(ExposeSecret::expose_secret)
    }

    pub(super) fn url(&self) -> &str {
        self.get("auth_url").unwrap_or_default()
    }

    pub(super) fn auth_type(&self) -> &'static str {
        if self.get("password").is_some() {
            "v3password"
        } else {
            "v3applicationcredential"
        }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values
            .iter()
            .map(|(key, value)| (*key, value.expose_secret()))
    }

    /// What to check when Keystone says no.
    pub(crate) fn advice(&self) -> &'static str {
        match self.get("password") {
            Some(_) => {
                "check the user, the password, their domain, and that the user has a role in the project"
            }
            None => "check the application credential's ID and secret, and that it has not expired",
        }
    }

    /// The body of Keystone's `POST /auth/tokens`.
    pub(crate) fn token_request(&self) -> Value {
        let mut user = self.reference(["user_id", "username"], USER_DOMAIN);
        if let Some(password) = self.get("password") {
            user.insert("password".to_owned(), password.into());
            let project = self.reference(["project_id", "project_name"], PROJECT_DOMAIN);
            return json!({"auth": {
                "identity": {"methods": ["password"], "password": {"user": user}},
                "scope": {"project": project},
            }});
        }
        let secret = self.get(APPLICATION_SECRET);
        let credential = match self.get("application_credential_id") {
            Some(id) => json!({"id": id, "secret": secret}),
            None => {
                let name = self.get("application_credential_name");
                json!({"name": name, "secret": secret, "user": user})
            }
        };
        json!({"auth": {"identity": {
            "methods": ["application_credential"],
            "application_credential": credential,
        }}})
    }

    /// A user or a project: by ID, or by name within a domain.
    fn reference(&self, keys: [&str; 2], domain_keys: [&str; 2]) -> serde_json::Map<String, Value> {
        let id_or_name = |keys: [&str; 2]| -> serde_json::Map<String, Value> {
            let fields = ["id", "name"].into_iter().zip(keys);
            fields
                .filter_map(|(field, key)| Some((field.to_owned(), self.get(key)?.into())))
                .collect()
        };
        let mut reference = id_or_name(keys);
        if reference.contains_key("name") {
            reference.insert("domain".to_owned(), id_or_name(domain_keys).into());
        }
        reference
    }
}
