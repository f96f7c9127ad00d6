//! A small cloud on loopback: Keystone, and lists that filter and come one item to a page.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::{Cloud, Credentials};

pub(super) const SECRET: &str = "CANARY";
pub(super) const SERVERS: &str = "/compute/servers/detail";
pub(super) const FLOATING_IPS: &str = "/network/v2.0/floatingips";

#[derive(Default)]
pub(super) struct Contents {
    pub(super) catalog: Vec<Value>,
    /// By path.
    pub(super) lists: BTreeMap<&'static str, Vec<Value>>,
    /// Statuses that the next requests get.
    pub(super) faults: VecDeque<u16>,
    /// How many of the next POSTs are carried out, and answered with a 504.
    pub(super) lost_replies: usize,
    /// Paths that begin so answer 403.
    pub(super) forbidden: Option<&'static str>,
    pub(super) requests: Vec<String>,
    /// Only the latest token is valid.
    pub(super) tokens: usize,
}

pub(super) struct Mock {
    pub(super) address: SocketAddr,
    contents: Arc<Mutex<Contents>>,
}

impl Mock {
    pub(super) async fn start(service_types: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = Self {
            address: listener.local_addr().unwrap(),
            contents: Arc::default(),
        };
        mock.add_region("north", service_types);
        let router = Router::new()
            .fallback(answer)
            .with_state(mock.contents.clone());
        tokio::spawn(async { axum::serve(listener, router).await });
        mock
    }

    pub(super) fn add_region(&self, region: &str, service_types: &[&str]) {
        for name in service_types {
            let url = format!("http://{}/{name}/", self.address);
            let endpoint = json!({"interface": "public", "region_id": region, "url": url});
            self.contents()
                .catalog
                .push(json!({"type": name, "endpoints": [endpoint]}));
        }
    }

    pub(super) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }

    /// Adds an item of our project unless it names another.
    pub(super) fn add(&self, path: &'static str, mut item: Value) {
        let mut contents = self.contents();
        let count: usize = contents.lists.values().map(Vec::len).sum();
        let list = contents.lists.entry(path).or_default();
        item["id"] = format!("id{count}").into();
        item.as_object_mut()
            .unwrap()
            .entry("project_id")
            .or_insert("ours".into());
        list.push(item);
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(super) async fn connect(&self) -> Cloud {
        Cloud::connect(&credentials(&self.url(), SECRET, "", None))
            .await
            .unwrap()
    }
}

pub(super) fn credentials(
    url: &str,
    secret: &str,
    more: &str,
    ca_pem: Option<&str>,
) -> Credentials {
    let auth = json!({"auth_url": url, "application_credential_id": "a", "application_credential_secret": secret});
    Credentials::from_secret(
        &format!("clouds: {{mock: {{auth: {auth}, {more}}}}}"),
        "mock",
        ca_pem,
    )
    .unwrap()
}

async fn answer(
    State(contents): State<Arc<Mutex<Contents>>>,
    Query(query): Query<BTreeMap<String, String>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut contents = contents.lock().unwrap();
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let path = uri.path();
    contents.requests.push(format!("{method} {path}"));
    if let Some(status) = contents.faults.pop_front().filter(|status| *status != 200) {
        let fault = Json(json!({"fault": {"message": format!("no luck with {body}.")}}));
        return (
            StatusCode::from_u16(status).unwrap(),
            [("retry-after", "0")],
            fault,
        )
            .into_response();
    }
    match path {
        "/v3/" => return Json(json!({"version": {}})).into_response(),
        "/v3/auth/tokens" => return issue_token(&mut contents, &body),
        _ => {}
    }
    let Some(token) = headers.get("x-auth-token") else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if *token != *contents.tokens.to_string() {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    if contents
        .forbidden
        .is_some_and(|start| path.starts_with(start))
    {
        return StatusCode::FORBIDDEN.into_response();
    }
    if path.starts_with("/compute/servers/id0") {
        let version = &headers["x-openstack-nova-api-version"];
        let server = &mut contents.lists.get_mut(SERVERS).unwrap()[0];
        match method {
            Method::GET => {}
            Method::DELETE => server["status"] = "SOFT_DELETED".into(),
            Method::PUT if version == "2.85" => {
                server["os-extended-volumes:volumes_attached"][0]["delete_on_termination"] =
                    body["volumeAttachment"]["delete_on_termination"].clone();
            }
            _ => return StatusCode::FORBIDDEN.into_response(),
        }
        return Json(json!({"server": server})).into_response();
    }
    if method != Method::GET {
        return write(&mut contents, &method, path, &body);
    }
    Json(page(
        contents.lists.get(path).map_or(&[], Vec::as_slice),
        path,
        query,
    ))
    .into_response()
}

/// Allocates or releases a floating IP, or sets any item's tags.
fn write(contents: &mut Contents, method: &Method, path: &str, body: &Value) -> Response {
    if method == Method::POST {
        let list = contents.lists.entry(FLOATING_IPS).or_default();
        let mut item = body["floatingip"].clone();
        item["id"] = format!("id{}", list.len()).into();
        item["floating_ip_address"] = format!("192.0.2.{}", list.len()).into();
        item["project_id"] = "ours".into();
        list.push(item.clone());
        if contents.lost_replies > 0 {
            contents.lost_replies -= 1;
            return StatusCode::GATEWAY_TIMEOUT.into_response();
        }
        return Json(json!({"floatingip": item})).into_response();
    }
    let (path, id) = path.trim_end_matches("/tags").rsplit_once('/').unwrap();
    let list = contents.lists.get_mut(path).unwrap();
    let at = list.iter().position(|item| item["id"] == id).unwrap();
    match *method {
        Method::DELETE => drop(list.remove(at)),
        _ => list[at]["tags"] = body["tags"].clone(),
    }
    StatusCode::NO_CONTENT.into_response()
}

fn issue_token(contents: &mut Contents, request: &Value) -> Response {
    if request["auth"]["identity"]["application_credential"]["secret"] != SECRET {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    contents.tokens += 1;
    let token = json!({"project": {"id": "ours", "name": "physics"}, "catalog": contents.catalog});
    (
        [("x-subject-token", contents.tokens.to_string())],
        [("date", "Fri, 02 Jan 2026 03:04:05 GMT")],
        Json(json!({"token": token})),
    )
        .into_response()
}

fn page(items: &[Value], path: &str, mut filters: BTreeMap<String, String>) -> Value {
    let key = match path.trim_end_matches("/detail").rsplit('/').next().unwrap() {
        "os-availability-zone" => return json!({"availabilityZoneInfo": items}),
        name => name.trim_start_matches("os-").replace('-', "_"),
    };
    let marker = filters.remove("marker");
    let start = marker.map_or(0, |id| {
        1 + items.iter().position(|item| item["id"] == id).unwrap()
    });
    let mut matches = items[start..]
        .iter()
        .filter(|item| filters.iter().all(|(key, value)| item[key] == *value));
    let first = Vec::from_iter(matches.next());
    let links = matches
        .next()
        .map(|_| [json!({"rel": "next", "href": "http://127.0.0.1:0/inner"})]);
    json!({format!("{key}_links"): links, key: first})
}
