//! The sweep of an OpenShift cluster's containers, against a Swift that lists one name to a page.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use serde_json::json;
use tokio::net::TcpListener;

use super::mock::Mock;
use crate::{Service, Swept, Target};

const ID: &str = "ocp-x7k2p";

/// Each container's owner and objects.
type Account = Arc<Mutex<BTreeMap<&'static str, (&'static str, BTreeSet<&'static str>)>>>;
type Fields = BTreeMap<String, String>;

async fn answer(
    State(account): State<Account>,
    Path(path): Path<Fields>,
    Query(query): Query<Fields>,
    method: Method,
) -> Response {
    let page = |names: Vec<&str>| match names.iter().find(|it| **it > query["marker"].as_str()) {
        Some(name) => Json(json!([{"name": name}])).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    };
    let mut account = account.lock().unwrap();
    let Some(name) = path.get("container") else {
        return page(account.keys().copied().collect());
    };
    let (owner, objects) = account.get_mut(name.as_str()).unwrap();
    match (method, path.get("object")) {
        (Method::GET, None) => return page(objects.iter().copied().collect()),
        (Method::HEAD, None) => {
            return [("X-Container-Meta-Openshiftclusterid", *owner)].into_response();
        }
        (_, Some(object)) => assert!(objects.remove(object.as_str())),
        _ if objects.is_empty() => drop(account.remove(name.as_str())),
        _ => return StatusCode::CONFLICT.into_response(),
    }
    StatusCode::NO_CONTENT.into_response()
}

async fn sweep(mock: &Mock) -> Swept {
    let target = Target {
        id: ID.to_owned(),
        claim: None,
        delete_volumes: false,
        disowned: BTreeSet::new(),
        may_be_closed: Vec::new(),
    };
    let cloud = mock.connect().await;
    let inventory = cloud.inventory(&target).await.unwrap();
    let swept = cloud.sweep(&target, inventory, Duration::from_secs(5), &drop);
    swept.await.unwrap()
}

#[tokio::test]
async fn only_a_container_whose_metadata_names_the_cluster_goes() {
    let objects = BTreeSet::from(["files/docker/blob", "100% ?#odd"]);
    let account = Account::new(Mutex::new(BTreeMap::from([
        ("another's", ("ocp-b4n9q", objects.clone())),
        ("ocp-x7k2p-image-registry-mine", ("", objects.clone())),
        ("registry 100%", (ID, objects.clone())),
    ])));
    let router = Router::new()
        .route("/v1/{account}", any(answer))
        .route("/v1/{account}/{container}", any(answer))
        .route("/v1/{account}/{container}/{*object}", any(answer))
        .with_state(account.clone());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1/AUTH_ours", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    let mock = Mock::start(&["compute", "network"]).await;
    let endpoint = json!({"interface": "public", "region_id": "north", "url": url});
    let entry = json!({"type": "object-store", "endpoints": [endpoint]});
    mock.contents().catalog.push(entry);

    let swept = sweep(&mock).await;
    assert!(swept.is_complete());
    let deleted = swept.deleted.iter().map(|it| &it.resource.name);
    assert_eq!(Vec::from_iter(deleted), ["registry 100%"]);
    let left = account.lock().unwrap();
    assert_eq!(
        Vec::from_iter(left.values().map(|(_, objects)| objects)),
        [&objects; 2]
    );
}

#[tokio::test]
async fn a_closed_swift_is_named_and_fails_nothing() {
    let mock = Mock::start(&["compute", "network", "object-store"]).await;
    mock.contents().forbidden = Some("/object-store");
    let swept = sweep(&mock).await;
    assert!(swept.is_complete());
    assert_eq!(swept.closed, [Service::ObjectStore]);
}
