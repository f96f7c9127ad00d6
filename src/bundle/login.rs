//! Logins from Docker's `config.json` and its credential helpers.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use secrecy::SecretString;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::Error;
use crate::reference::DOCKER_HUB;

const DOCKER_HUB_KEY: &str = "https://index.docker.io/v1/";
/// Long enough to unlock a keychain.
const HELPER_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub(crate) enum Login {
    Password(String, SecretString),
    /// An OAuth refresh token, as Azure's registry gives.
    IdentityToken(SecretString),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    auths: Option<BTreeMap<String, Entry>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HelperReply {
    username: String,
    secret: String,
}

/// Asks the host's helper or else the store, and then `auths`. Helpers are found in `search_path`.
pub(crate) async fn docker_login(
    file: &Path,
    host: &str,
    search_path: &OsStr,
) -> Result<Option<Login>, Error> {
    let config = read_config(file).await?;
    let host = host_in(host);
    let helper = for_host(config.cred_helpers, host).or(config.creds_store);
    if let Some(helper) = helper.filter(|helper| !helper.is_empty()) {
        let helper = format!("docker-credential-{helper}");
        let server = if host == DOCKER_HUB {
            DOCKER_HUB_KEY
        } else {
            host
        };
        let answer = ask_helper(&helper, server, search_path).await;
        let login = answer.map_err(|error| Error::CredentialHelper {
            helper,
            host: host.to_owned(),
            problem: error.to_string(),
        })?;
        if login.is_some() {
            return Ok(login);
        }
    }
    let entry = for_host(config.auths, host).unwrap_or_default();
    if !entry.identitytoken.is_empty() {
        Ok(Some(Login::IdentityToken(entry.identitytoken.into())))
    } else if !entry.auth.is_empty() {
        let problem = || format!("the auth for {host} is not USER:PASSWORD in base64");
        decode(&entry.auth)
            .map(Some)
            .ok_or_else(|| Error::bad_file(file, problem()))
    } else {
        let has_user = !entry.username.is_empty();
        Ok(has_user.then(|| Login::Password(entry.username, entry.password.into())))
    }
}

async fn read_config(file: &Path) -> Result<Config, Error> {
    match tokio::fs::read(file).await {
        Ok(bytes) if bytes.trim_ascii().is_empty() => Ok(Config::default()),
        // serde's own message can quote a value.
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| {
            Error::bad_file(
                file,
                format!("line {} is not valid for Docker", error.line()),
            )
        }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Config::default()),
        Err(error) => Err(Error::io(file)(error)),
    }
}

fn for_host<T>(entries: Option<BTreeMap<String, T>>, host: &str) -> Option<T> {
    let mut entries = entries?;
    let exact = entries.remove(host);
    exact.or_else(|| Some(entries.into_iter().find(|(key, _)| host_in(key) == host)?.1))
}

/// A key may be a whole URL, and Docker Hub has three names.
fn host_in(key: &str) -> &str {
    let rest = key.split_once("://").map_or(key, |(_, rest)| rest);
    match rest.split_once('/').map_or(rest, |(host, _)| host) {
        "index.docker.io" | "registry-1.docker.io" => DOCKER_HUB,
        host => host,
    }
}

fn decode(auth: &str) -> Option<Login> {
    let text = String::from_utf8(BASE64_STANDARD.decode(auth).ok()?).ok()?;
    let (user, password) = text.split_once(':')?;
    Some(Login::Password(user.to_owned(), password.into()))
}

/// What the helper prints may be a secret, so no error repeats it.
async fn ask_helper(helper: &str, server: &str, search_path: &OsStr) -> io::Result<Option<Login>> {
    let mut child = Command::new(helper)
        .arg("get")
        .env("PATH", search_path)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // A helper that does not read is judged by its answer.
        let _ = input.write_all(server.as_bytes()).await;
    }
    let output = tokio::time::timeout(HELPER_TIMEOUT, child.wait_with_output()).await??;
    if !output.status.success() {
        if String::from_utf8_lossy(&output.stdout).contains("credentials not found") {
            return Ok(None);
        }
        return Err(io::Error::other(format!("it ended with {}", output.status)));
    }
    let reply: HelperReply = serde_json::from_slice(&output.stdout)
        .map_err(|_| io::Error::other("its answer cannot be read"))?;
    Ok(match reply.username.as_str() {
        _ if reply.secret.is_empty() => None,
        "<token>" => Some(Login::IdentityToken(reply.secret.into())),
        _ => Some(Login::Password(reply.username, reply.secret.into())),
    })
}
