//! The Secret with which Manila's CSI driver logs in. It reads no `clouds.yaml`.

use machinery::yaml;
use openstack::Credentials;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::catalogue;
use crate::identity::DEFAULT_CLOUD;
use crate::{Fault, Origin, Site, secret};

/// The driver's name for each key of `auth`. It refuses a mix of the two sets.
const WITH_PASSWORD: [(&str, &str); 9] = [
    ("auth_url", "os-authURL"),
    ("username", "os-userName"),
    ("password", "os-password"),
    ("user_domain_id", "os-domainID"),
    ("user_domain_name", "os-domainName"),
    ("project_id", "os-projectID"),
    ("project_name", "os-projectName"),
    ("project_domain_id", "os-projectDomainID"),
    ("project_domain_name", "os-projectDomainName"),
];
const WITH_APPLICATION_CREDENTIAL: [(&str, &str); 3] = [
    ("auth_url", "os-authURL"),
    ("application_credential_id", "os-applicationCredentialID"),
    (
        "application_credential_secret",
        "os-applicationCredentialSecret",
    ),
];

pub(super) fn secret(
    namespace: &str,
    site: &Site,
    credentials: &Credentials,
) -> Result<Value, Fault> {
    let clouds = credentials.clouds_yaml(DEFAULT_CLOUD);
    let clouds: Value = yaml::from_str(clouds.expose_secret()).unwrap_or_default();
    let written = |key: &str| clouds["clouds"][DEFAULT_CLOUD]["auth"][key].as_str();
    let names: &[_] = if written("application_credential_id").is_some() {
        &WITH_APPLICATION_CREDENTIAL
    } else if written("username").and(written("password")).is_some() {
        &WITH_PASSWORD
    } else {
        return Err(Origin::file(credentials.source()).fault(
            "Manila's CSI driver needs an application credential by its ID, or a user by name",
        ));
    };
    let login = names
        .iter()
        .filter_map(|(key, name)| Some((*name, written(key)?)));
    let entries = login
        .chain([("os-region", site.region.as_str())])
        .chain(credentials.ca_pem().map(|pem| ("os-certAuthority", pem)))
        .chain((!credentials.verifies_tls()).then_some(("os-TLSInsecure", "true")));
    let mut document = secret::new("csi-manila-credentials", entries, &catalogue::origin());
    document.tree.put("metadata.namespace", namespace);
    Ok(document.tree.to_value())
}
