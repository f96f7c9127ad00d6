//! Plain HTTP to the services of a catalog.

use std::collections::BTreeMap;

use reqwest::header::HeaderMap;
use reqwest::{Certificate, Method};
use serde_json::{Value, json};

pub(crate) struct Client {
    http: reqwest::Client,
    /// By a short name, which begins each path in the tests: `nova/servers`.
    roots: BTreeMap<&'static str, String>,
    pub token: String,
    pub project_id: String,
    pub login: Value,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Client {
    /// `auth` is that part of an entry of clouds.yaml.
    pub(crate) async fn connect(auth: &Value, ca_pem: Option<&str>) -> Self {
        #[allow(deprecated, reason = "ring is the only provider in this build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut http = reqwest::Client::builder().no_proxy();
        if let Some(pem) = ca_pem {
            http = http.tls_certs_only(Certificate::from_pem_bundle(pem.as_bytes()).unwrap());
        }
        let domain = |owner: &str| match &auth[format!("{owner}_domain_id")] {
            Value::Null => json!({"name": auth[format!("{owner}_domain_name")]}),
            id => json!({"id": id}),
        };
        let user = json!({"name": auth["username"], "password": auth["password"], "domain": domain("user")});
        let keystone = text(&auth["auth_url"])
            .trim_end_matches('/')
            .trim_end_matches("/v3");
        let mut client = Self {
            http: http.build().unwrap(),
            roots: BTreeMap::from([("keystone", format!("{keystone}/v3"))]),
            token: String::new(),
            project_id: String::new(),
            login: json!({"auth": {
                "identity": {"methods": ["password"], "password": {"user": user}},
                "scope": {"project": {"name": auth["project_name"], "domain": domain("project")}},
            }}),
        };
        let reply = client
            .post("keystone/auth/tokens", client.login.clone())
            .await;
        client.token = reply.header("x-subject-token").to_owned();
        let token = &reply.expect(201)["token"];
        client.project_id = text(&token["project"]["id"]).to_owned();
        for entry in items(&token["catalog"]) {
            let (name, version) = match text(&entry["type"]) {
                "compute" => ("nova", ""),
                "network" => ("neutron", "/v2.0"),
                "load-balancer" => ("octavia", "/v2.0/lbaas"),
                "volumev3" | "block-storage" => ("cinder", ""),
                "image" => ("glance", "/v2"),
                _ => continue,
            };
            let mut endpoints = items(&entry["endpoints"]).iter();
            let public = endpoints.find(|one| one["interface"] == "public").unwrap();
            let root = text(&public["url"]).trim_end_matches('/');
            client.roots.insert(name, format!("{root}{version}"));
        }
        client
    }

    /// `headers` replace the token and the microversion that are otherwise sent.
    pub(crate) async fn send(
        &self,
        method: Method,
        path: &str,
        body: Value,
        headers: &[(&'static str, &str)],
    ) -> Reply {
        self.try_send(method, path, body, headers).await.unwrap()
    }

    pub(crate) async fn try_send(
        &self,
        method: Method,
        path: &str,
        body: Value,
        headers: &[(&'static str, &str)],
    ) -> reqwest::Result<Reply> {
        let (service, rest) = path.split_once('/').unwrap();
        let url = match self.roots.get(service) {
            Some(root) => format!("{root}/{rest}"),
            None => path.to_owned(),
        };
        let usual = [
            ("accept", "application/json"),
            ("x-auth-token", self.token.as_str()),
            ("x-openstack-nova-api-version", "2.53"),
        ];
        let mut all = HeaderMap::new();
        for (name, value) in usual.iter().chain(headers) {
            all.insert(*name, value.parse().unwrap());
        }
        let mut request = self.http.request(method, url).headers(all);
        if !body.is_null() {
            request = request.json(&body);
        }
        let response = request.send().await?;
        Ok(Reply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.json().await.unwrap_or_default(),
        })
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.send(Method::GET, path, Value::Null, &[]).await
    }

    pub(crate) async fn get_with(&self, path: &str, headers: &[(&'static str, &str)]) -> Reply {
        self.send(Method::GET, path, Value::Null, headers).await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Reply {
        self.send(Method::POST, path, body, &[]).await
    }

    pub(crate) async fn put(&self, path: &str, body: Value) -> Reply {
        self.send(Method::PUT, path, body, &[]).await
    }

    pub(crate) async fn delete(&self, path: &str) -> Reply {
        self.send(Method::DELETE, path, Value::Null, &[]).await
    }
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> &str {
        let value = self.headers.get(name);
        value.map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub(crate) fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:.600}", self.body.to_string());
        self.body
    }

    /// The resource or the list in a successful reply, without its wrapper.
    #[track_caller]
    pub(crate) fn content(self) -> Value {
        assert!(self.status < 300, "{} {}", self.status, self.body);
        let mut fields = self.body.as_object().unwrap().iter();
        let is_content = |key: &str, value: &Value| !key.ends_with("_links") && !value.is_string();
        fields
            .find(|(key, value)| is_content(key, value))
            .unwrap()
            .1
            .clone()
    }

    /// Checks the status, and that the text at a JSON pointer has `words`.
    #[track_caller]
    pub(crate) fn refused(self, status: u16, pointer: &str, words: &str) {
        let body = self.expect(status);
        let message = body.pointer(pointer).and_then(Value::as_str);
        let shown = body.to_string();
        assert!(
            message.is_some_and(|text| text.contains(words)),
            "{shown:.600}"
        );
    }

    #[track_caller]
    pub(crate) fn refused_by_neutron(self, status: u16, class: &str) {
        let body = self.expect(status);
        assert_eq!(body["NeutronError"]["type"], class, "{body}");
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
pub(crate) fn items(value: &Value) -> &[Value] {
    value
        .as_array()
        .unwrap_or_else(|| panic!("{value} is not a list"))
}
