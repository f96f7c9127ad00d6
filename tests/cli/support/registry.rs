//! A registry on loopback that keeps whatever it is given.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpListener;

/// By the path of their URLs.
type Files = Arc<Mutex<BTreeMap<String, Bytes>>>;

pub(crate) struct Registry {
    pub(crate) url: String,
    files: Files,
}

impl Registry {
    pub(crate) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let files = Files::default();
        let router = Router::new().fallback(answer).with_state(files.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, files }
    }

    pub(crate) fn put(&self, path: &str, content: impl Into<Bytes>) {
        let mut files = self.files.lock().unwrap();
        files.insert(path.to_owned(), content.into());
    }

    pub(crate) fn get(&self, path: &str) -> Option<Bytes> {
        self.files.lock().unwrap().get(path).cloned()
    }

    pub(crate) fn empty(&self) {
        self.files.lock().unwrap().clear();
    }
}

async fn answer(
    State(files): State<Files>,
    method: Method,
    uri: Uri,
    Query(query): Query<BTreeMap<String, String>>,
    body: Bytes,
) -> Response {
    let (mut files, path) = (files.lock().unwrap(), uri.path());
    match method {
        Method::POST => (StatusCode::ACCEPTED, [(header::LOCATION, path)]).into_response(),
        Method::PUT => {
            let place = match query.get("digest") {
                Some(digest) => path.replace("uploads/", digest),
                None => path.to_owned(),
            };
            files.insert(place, body);
            StatusCode::CREATED.into_response()
        }
        _ => {
            let file = files.get(path).cloned();
            file.ok_or(StatusCode::NOT_FOUND).into_response()
        }
    }
}
