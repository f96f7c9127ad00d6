//! Kubeconfigs: the user's own, and the admin's that we issue.

use std::path::{Path, PathBuf};
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::{Kubeconfig, KubeconfigError};
use rcgen::{CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, KeyPair};
use serde_json::json;
use time::{Duration, OffsetDateTime};

use crate::certificates::{self, Authority};

/// As long as those of Cluster API.
const LIFETIME: Duration = Duration::days(365);
const BACKDATING: Duration = Duration::hours(1);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}", .0.display())]
    Unreadable(PathBuf, #[source] io::Error),
    // The parser's own message could quote the key.
    #[error("{} is no kubeconfig", .0.display())]
    Malformed(PathBuf),
    #[error("{} has no current context with a cluster and a user", .0.display())]
    NoContext(PathBuf),
    #[error("the cluster's CA cannot be used, or its key is another's")]
    Authority,
    #[error("cannot issue an admin certificate")]
    Issue(#[from] rcgen::Error),
    #[error("cannot write a kubeconfig")]
    Write(#[from] machinery::yaml::Error),
}

/// The file's current context alone, usable from any directory.
pub fn read(path: &Path) -> Result<String, Error> {
    let unreadable = |path: &Path, error| Error::Unreadable(path.to_owned(), error);
    let absolute = std::path::absolute(path).map_err(|error| unreadable(path, error))?;
    let mut config = Kubeconfig::read_from(absolute).map_err(|error| match error {
        KubeconfigError::ReadConfig(error, _) => unreadable(path, error),
        _ => Error::Malformed(path.to_owned()),
    })?;
    keep_current_context(&mut config).ok_or_else(|| Error::NoContext(path.to_owned()))?;
    for cluster in config.clusters.iter_mut().flat_map(|it| &mut it.cluster) {
        let file = cluster.certificate_authority.take();
        if let Some(file) = file.filter(|_| cluster.certificate_authority_data.is_none()) {
            let pem = fs::read(&file).map_err(|error| unreadable(Path::new(&file), error))?;
            cluster.certificate_authority_data = Some(BASE64_STANDARD.encode(pem));
        }
    }
    Ok(machinery::yaml::to_string(&config)?)
}

fn keep_current_context(config: &mut Kubeconfig) -> Option<()> {
    let only = || {
        config
            .contexts
            .first()
            .filter(|_| config.contexts.len() == 1)
    };
    let current = config.current_context.clone().filter(|it| !it.is_empty());
    let current = current.or_else(|| Some(only()?.name.clone()))?;
    config.contexts.retain(|context| context.name == current);
    config.current_context = Some(current);
    let context = config.contexts.first()?.context.as_ref()?;
    config.clusters.retain(|it| it.name == context.cluster);
    let user = context.user.as_ref()?;
    config.auth_infos.retain(|it| it.name == *user);
    (!config.clusters.is_empty() && !config.auth_infos.is_empty()).then_some(())
}

/// The same, but leading to `server`, which must have a certificate for `name`.
pub fn redirected(kubeconfig: &str, server: &str, name: &str) -> Option<String> {
    let mut config = Kubeconfig::from_yaml(kubeconfig).ok()?;
    keep_current_context(&mut config)?;
    let cluster = config.clusters.first_mut()?.cluster.as_mut()?;
    (cluster.server, cluster.tls_server_name) = (Some(server.to_owned()), Some(name.to_owned()));
    machinery::yaml::to_string(&config).ok()
}

/// When the kubeconfig's own client certificate runs out, if it has one.
pub fn expiry(kubeconfig: &str) -> Option<Timestamp> {
    let user = Kubeconfig::from_yaml(kubeconfig).ok()?.auth_infos.pop()?;
    let certificate = user.auth_info?.client_certificate_data?;
    certificates::expiry(BASE64_STANDARD.decode(certificate).ok()?)
}

/// An admin's kubeconfig, with the names that Cluster API gives one.
pub fn issue(
    cluster: &str,
    endpoint: &str,
    ca_pem: &[u8],
    ca_key_pem: &[u8],
) -> Result<String, Error> {
    let authority = Authority::new(ca_pem, ca_key_pem).ok_or(Error::Authority)?;
    let mut params = CertificateParams::default();
    let now = OffsetDateTime::now_utc();
    params.not_before = now - BACKDATING;
    params.not_after = now + LIFETIME;
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    params.distinguished_name = DistinguishedName::new();
    let subject = &mut params.distinguished_name;
    subject.push(DnType::OrganizationName, "system:masters");
    subject.push(DnType::CommonName, "kubernetes-admin");
    let key = KeyPair::generate()?;
    let certificate = params.signed_by(&key, authority.issuer())?;

    let user = format!("{cluster}-admin");
    let context = format!("{user}@{cluster}");
    Ok(machinery::yaml::to_string(&json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{
            "name": cluster,
            "cluster": {
                "server": endpoint,
                "certificate-authority-data": BASE64_STANDARD.encode(ca_pem),
            },
        }],
        "users": [{
            "name": user,
            "user": {
                "client-certificate-data": BASE64_STANDARD.encode(certificate.pem()),
                "client-key-data": BASE64_STANDARD.encode(key.serialize_pem()),
            },
        }],
        "contexts": [{"name": context, "context": {"cluster": cluster, "user": user}}],
        "current-context": context,
    }))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO_CLUSTERS: &str = "
current-context: wanted
contexts:
  - {name: wanted, context: {cluster: a, user: alice}}
  - {name: other, context: {cluster: b, user: bob}}
clusters:
  - {name: a, cluster: {server: 'https://a.test', certificate-authority: ca.pem}}
  - {name: b, cluster: {server: 'https://b.test'}}
users:
  - {name: alice, user: {token: hers}}
  - {name: bob, user: {token: his}}
";

    fn read_text(text: &str) -> Result<String, Error> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("ca.pem"), "CA").unwrap();
        fs::write(folder.path().join("config"), text).unwrap();
        read(&folder.path().join("config"))
    }

    #[test]
    fn only_the_current_context_is_kept_and_its_ca_is_taken_in() {
        let config = machinery::yaml::from_str(&read_text(TWO_CLUSTERS).unwrap()).unwrap();
        let cluster = json!({"server": "https://a.test", "certificate-authority-data": "Q0E="});
        assert_eq!(
            config["clusters"],
            json!([{"name": "a", "cluster": cluster}])
        );
        assert_eq!(
            config["users"],
            json!([{"name": "alice", "user": {"token": "hers"}}])
        );
    }

    #[test]
    fn no_context_is_guessed_and_no_error_quotes_the_file() {
        let undecided = read_text(&TWO_CLUSTERS.replace("current-context: wanted", ""));
        assert!(matches!(undecided, Err(Error::NoContext(_))));
        let malformed = read_text("users: canary").unwrap_err();
        assert!(!format!("{malformed} {malformed:?}").contains("canary"));
    }

    #[test]
    fn an_issued_kubeconfig_lasts_a_year_and_needs_the_cas_own_key() {
        let ca = rcgen::generate_simple_self_signed([]).unwrap();
        let (pem, key) = (ca.cert.pem(), ca.signing_key.serialize_pem());
        let issued = issue("demo", "https://a.test", pem.as_bytes(), key.as_bytes()).unwrap();
        let left = expiry(&issued).unwrap().duration_since(Timestamp::now());
        assert!((364..=365).contains(&(left.as_hours() / 24)), "{left}");

        let other = KeyPair::generate().unwrap().serialize_pem();
        let refused = issue("demo", "https://a.test", pem.as_bytes(), other.as_bytes());
        assert!(matches!(refused, Err(Error::Authority)));
    }
}
