//! Keystone: one user, one project, tokens and the catalog.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use uuid::Uuid;

use super::Service;
use super::fields::Fields;
use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::State;

pub(super) const PROJECT_ID: &str = "5e1f0000000000000000000000000001";
/// The project of the operator, who owns the external network.
pub(super) const OPERATOR_ID: &str = "5e1f0000000000000000000000000002";
pub(super) const USER_ID: &str = "5e1f0000000000000000000000000003";
const CREDENTIAL_ID: &str = "5e1f0000000000000000000000000004";
/// Of the user, the project and the application credential.
const NAME: &str = "rehearsal";
const REGION: &str = "RegionOne";

pub(super) struct Accounts {
    password: String,
    credential_secret: String,
    pub credential_expiry: Option<Timestamp>,
    pub role: String,
    pub may_read_quotas: bool,
    /// How far the date of a login is ahead of this host's clock.
    pub clock_skew: SignedDuration,
    /// When each expires, and what it says.
    tokens: BTreeMap<String, (Timestamp, Value)>,
}

impl Accounts {
    pub(super) fn new() -> Self {
        Self {
            password: random_secret(),
            credential_secret: random_secret(),
            credential_expiry: None,
            role: "member".to_owned(),
            may_read_quotas: true,
            clock_skew: SignedDuration::ZERO,
            tokens: BTreeMap::new(),
        }
    }

    pub(super) fn is_valid(&self, token: &str) -> bool {
        self.details(token).is_some()
    }

    pub(super) fn revoke(&mut self, token: &str) {
        self.tokens.remove(token);
    }

    /// As in Keystone, this ends the tokens that were issued before.
    pub(super) fn change_password(&mut self, password: &str) {
        password.clone_into(&mut self.password);
        self.tokens.clear();
    }

    fn details(&self, token: &str) -> Option<&Value> {
        let (expiry, details) = self.tokens.get(token)?;
        (*expiry > Timestamp::now()).then_some(details)
    }
}

fn random_secret() -> String {
    format!("simulated-{}", Uuid::new_v4().simple())
}

pub(super) fn clouds_yaml_with_password(state: &State) -> String {
    let auth = [
        ("username", NAME),
        ("password", &state.accounts.password),
        ("user_domain_name", "Default"),
        ("project_name", NAME),
        ("project_domain_name", "Default"),
    ];
    clouds_yaml(state, "password", &auth)
}

pub(super) fn clouds_yaml_with_application_credential(state: &State) -> String {
    let secret = state.accounts.credential_secret.as_str();
    let auth = [
        ("application_credential_id", CREDENTIAL_ID),
        ("application_credential_secret", secret),
    ];
    clouds_yaml(state, "v3applicationcredential", &auth)
}

fn clouds_yaml(state: &State, auth_type: &str, auth: &[(&str, &str)]) -> String {
    let mut lines = vec![
        "clouds:".to_owned(),
        "  openstack:".to_owned(),
        "    auth:".to_owned(),
        format!("      auth_url: {}", state.endpoint(Service::Identity)),
    ];
    lines.extend(
        auth.iter()
            .map(|(key, value)| format!("      {key}: {value}")),
    );
    lines.push(format!("    auth_type: {auth_type}"));
    lines.push(format!("    region_name: {}", json!(region(state))));
    lines.join("\n") + "\n"
}

fn region(state: &State) -> &str {
    state.options.offer.region().unwrap_or(REGION)
}

pub(super) fn log_in(state: &mut State, request: &Request) -> Answer<Reply> {
    let auth = request.object("auth")?;
    let identity = &auth["identity"];
    match Vec::from_iter(identity.texts("methods")).as_slice() {
        ["password"] => check_password(&state.accounts, auth)?,
        ["application_credential"] => check_credential(&state.accounts, auth)?,
        _ => return Err(Refusal::not_simulated("this method of authentication")),
    }
    let now = Timestamp::now();
    let expiry = now.checked_add(state.options.token_lifetime);
    let expiry = expiry.unwrap_or(Timestamp::MAX);
    let domain = json!({"id": "default", "name": "Default"});
    let role = &state.accounts.role;
    let mut details = json!({
        "methods": identity["methods"],
        "issued_at": format!("{now:.6}"),
        "expires_at": format!("{expiry:.6}"),
        "user": {"id": USER_ID, "name": NAME, "domain": domain},
        "project": {"id": PROJECT_ID, "name": NAME, "domain": domain},
        "roles": [{"id": role, "name": role}],
        "catalog": catalog(state),
    });
    if identity.get("application_credential").is_some() {
        let credential = json!({"id": CREDENTIAL_ID, "name": NAME, "restricted": true});
        details.set("application_credential", credential);
    }
    let token = random_secret();
    let date = now.checked_add(state.accounts.clock_skew).unwrap_or(now);
    let date = date.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    let reply = Reply::new(201, json!({"token": details})).with_header("date", date);
    state
        .accounts
        .tokens
        .insert(token.clone(), (expiry, details));
    Ok(reply.with_header("x-subject-token", token))
}

/// Whether a user or a project is given by this ID, or by our name in the default domain.
fn refers_to(reference: &Value, id: &str) -> bool {
    let domain = &reference["domain"];
    let is_default = domain.id() == "default" || domain.text("name") == "Default";
    reference.id() == id || (reference.text("name") == NAME && is_default)
}

fn check_password(accounts: &Accounts, auth: &Value) -> Answer {
    let user = &auth["identity"]["password"]["user"];
    let project = &auth["scope"]["project"];
    if !refers_to(user, USER_ID) || user.text("password") != accounts.password {
        Err(Refusal::unauthorized())
    } else if project.is_null() {
        Err(Refusal::not_simulated("tokens without a project"))
    } else if !refers_to(project, PROJECT_ID) {
        Err(Refusal::unauthorized())
    } else {
        Ok(())
    }
}

fn check_credential(accounts: &Accounts, auth: &Value) -> Answer {
    let credential = &auth["identity"]["application_credential"];
    let is_named = credential.text("name") == NAME && refers_to(&credential["user"], USER_ID);
    if credential.id() != CREDENTIAL_ID && !is_named {
        Err(Refusal::new(404, "Could not find Application Credential."))
    } else if credential.text("secret") != accounts.credential_secret {
        Err(Refusal::unauthorized())
    } else if !auth["scope"].is_null() {
        let message = "Application credentials cannot request a scope.";
        Err(Refusal::new(401, message))
    } else {
        Ok(())
    }
}

fn catalog(state: &State) -> Value {
    let entry = |service: Service| {
        let (service_type, name) = match service {
            Service::Identity => ("identity", "keystone"),
            Service::Compute => ("compute", "nova"),
            Service::Network => ("network", "neutron"),
            Service::LoadBalancer => ("load-balancer", "octavia"),
            Service::Volume => ("volumev3", "cinderv3"),
            Service::Image => ("image", "glance"),
        };
        let endpoints = ["public", "internal"].map(|interface| {
            json!({
                "id": format!("{name}-{interface}"), "interface": interface,
                "region": region(state), "region_id": region(state),
                "url": state.endpoint(service),
            })
        });
        json!({"id": name, "type": service_type, "name": name, "endpoints": endpoints})
    };
    state.services().map(entry).collect()
}

/// Validates and revokes tokens, and shows the application credential.
pub(super) fn serve(state: &mut State, request: &Request, route: &[&str]) -> Option<Answer<Reply>> {
    if route == ["users", USER_ID, "application_credentials", CREDENTIAL_ID] {
        let expiry = state.accounts.credential_expiry;
        let expiry = expiry.map(|time| time.strftime("%Y-%m-%dT%H:%M:%S%.6f").to_string());
        let credential = json!({"id": CREDENTIAL_ID, "name": NAME, "expires_at": expiry});
        let shown = Reply::ok(json!({"application_credential": credential}));
        return (request.method == "GET").then_some(Ok(shown));
    }
    if route != ["auth", "tokens"] {
        return None;
    }
    let token = &request.subject_token;
    let Some(details) = state.accounts.details(token) else {
        return Some(Err(Refusal::new(404, "Failed to validate token")));
    };
    Some(Ok(match request.method.as_str() {
        "GET" | "HEAD" => {
            Reply::ok(json!({"token": details})).with_header("x-subject-token", token)
        }
        "DELETE" => {
            state.accounts.revoke(token);
            Reply::empty(204)
        }
        _ => return None,
    }))
}
