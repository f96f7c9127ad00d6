//! The keys `clouds`, `cloudName` and `cloudCACert`, which lead the search for credentials.

use openstack::{CredentialsError, Hints, Search};
use serde_json::Value;

use super::node;
use crate::fields::Fields;
use crate::identity::DEFAULT_CLOUD;
use crate::scalars::{self, text};
use crate::tree::{Content, Tree};
use crate::{Error, Request};

#[derive(Default)]
pub(crate) struct Credentials {
    clouds: Option<Tree>,
    cloud_name: Option<Tree>,
    ca: Option<Tree>,
}

impl Credentials {
    pub(super) fn read(fields: &mut Fields) -> Self {
        let clouds = fields.optional("clouds", scalars::map);
        let cloud_name = fields.traced("cloudName", text);
        Self {
            clouds: clouds.filter(|clouds| !clouds.is_empty()),
            // A copy of the chart's own values has the default, which chooses nothing.
            cloud_name: cloud_name.filter(|name| name.to_value() != DEFAULT_CLOUD),
            ca: fields.traced("cloudCACert", node::certificates),
        }
    }

    /// Unless the user chose a cloud, one named `preferred` comes first.
    pub(crate) fn search(
        &self,
        request: &Request,
        preferred: &str,
        notes: &mut Vec<String>,
    ) -> Result<openstack::Credentials, Error> {
        let variable = request.environment.get("OS_CLOUD");
        let mut choices = [request.cloud.as_ref(), variable].into_iter().flatten();
        let chosen = choices.find(|name| !name.is_empty()).map(String::as_str);
        if let (Some(chosen), Some(written)) = (chosen, &self.cloud_name)
            && written.to_value() != chosen
        {
            let message = format!("has no effect; --os-cloud or OS_CLOUD chooses {chosen}");
            notes.push(written.origin.warning(message));
        }
        let search = Search {
            dir: &request.dir,
            cloud: chosen.or_else(|| self.cloud_name.as_ref()?.scalar()?.as_str()),
            environment: &request.environment,
        };
        let clouds = self.clouds.as_ref().map(|clouds| {
            let listed = clouds.entries().filter(|(_, cloud)| !cloud.is_null());
            Value::from_iter(listed.map(|(name, cloud)| (name, as_spelt(cloud))))
        });
        let hints = Hints {
            preferred_cloud: Some(preferred),
            clouds: clouds.as_ref(),
            ca_pem: self.ca.as_ref().and_then(|ca| ca.scalar()?.as_str()),
        };
        openstack::Credentials::resolve_with(&search, &hints).map_err(|error| self.trace(error))
    }

    /// The warnings for a directory that brings the credentials Secret itself.
    pub(crate) fn unused(&self, secret: &str) -> impl Iterator<Item = String> {
        let message = format!("has no effect beside the Secret {secret}");
        let written = [&self.clouds, &self.cloud_name, &self.ca].into_iter();
        written.flatten().map(move |it| it.origin.warning(&message))
    }

    /// Gives a fault within `clouds` its file and line.
    fn trace(&self, error: CredentialsError) -> Error {
        let (Some(clouds), Some((keys, problem))) = (&self.clouds, error.in_values()) else {
            return error.into();
        };
        let (mut tree, mut origin) = (Some(clouds), clouds.origin.clone());
        for key in keys {
            tree = tree.and_then(|tree| tree.entry(key));
            origin = tree.map_or_else(|| origin.field(key), |tree| tree.origin.clone());
        }
        origin.fault(problem).into()
    }
}

/// With each scalar as text, so that a password of digits keeps its zeros.
fn as_spelt(tree: &Tree) -> Value {
    match &tree.content {
        Content::Scalar { .. } => text(tree).map_or(Value::Null, Value::from),
        Content::List(items) => items.iter().map(as_spelt).collect(),
        Content::Map(_) => {
            let entries = tree.entries();
            entries.map(|(key, entry)| (key, as_spelt(entry))).collect()
        }
    }
}
