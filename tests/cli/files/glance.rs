//! A simulated Glance, a disk image for it, and a client that is not the product's.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use openstack::Credentials;
use openstack::image::{Content, ImageError, Provided, Source, Transfer, Upload};
use rehearsal::cloud::{self, IdleHosts, Options};
use reqwest::{Certificate, Client, Method, RequestBuilder};
use serde_json::{Value, json};
use sha2::{Sha256, Sha512};
use tempfile::NamedTempFile;

use crate::support::digest;

pub(super) const ID: &str = "capo-boot-00000000000a";
pub(super) const OTHER_ID: &str = "capo-boot-00000000000b";

/// Long enough to be sent in three pieces.
pub(super) fn disk() -> Vec<u8> {
    [&b"QFI\xfb"[..], &vec![7; 2 << 20]].concat()
}

pub(super) struct Glance {
    pub(super) cloud: cloud::Cloud,
    pub(super) session: openstack::Cloud,
    pub(super) content: Content,
    pub(super) file: NamedTempFile,
    client: Client,
    token: String,
}

impl Glance {
    pub(super) async fn start() -> Self {
        let cloud = cloud::Cloud::start(Options::default(), Arc::new(IdleHosts));
        let cloud = cloud.await.unwrap();
        let clouds = cloud.clouds_yaml_with_application_credential();
        let credentials = Credentials::from_secret(&clouds, "openstack", Some(cloud.ca_pem()));
        let session = openstack::Cloud::connect(&credentials.unwrap())
            .await
            .unwrap();

        let ca = Certificate::from_pem(cloud.ca_pem().as_bytes()).unwrap();
        let client = Client::builder().tls_certs_only([ca]).no_proxy();
        let client = client.build().unwrap();
        let auth = &machinery::yaml::from_str(&clouds).unwrap()["clouds"]["openstack"]["auth"];
        let credential = json!({"id": auth["application_credential_id"], "secret": auth["application_credential_secret"]});
        let identity =
            json!({"methods": ["application_credential"], "application_credential": credential});
        let login = client.post(format!("{}/auth/tokens", cloud.url()));
        let reply = login.json(&json!({"auth": {"identity": identity}})).send();
        let reply = reply.await.unwrap();

        let file = NamedTempFile::new().unwrap();
        fs::write(&file, disk()).unwrap();
        Self {
            content: Content {
                source: Source::File(file.path().to_owned()),
                sha256: digest::<Sha256>(&disk()),
                disk_format: None,
                properties: BTreeMap::new(),
            },
            token: reply.headers()["x-subject-token"].to_str().unwrap().into(),
            cloud,
            session,
            file,
            client,
        }
    }

    pub(super) fn upload<'a>(
        &'a self,
        id: &'a str,
        report: &'a (dyn Fn(Transfer) + Sync),
    ) -> Upload<'a> {
        Upload {
            cloud: &self.session,
            name: "node",
            content: &self.content,
            id,
            route: openstack::Route::default(),
            report,
        }
    }

    pub(super) async fn provide(&self) -> Result<Provided, ImageError> {
        self.upload(ID, &|_| {}).provide().await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let root = self.cloud.url().replace("identity/v3", "image/v2");
        let request = self.client.request(method, format!("{root}/{path}"));
        request.header("x-auth-token", &self.token)
    }

    pub(super) async fn images(&self) -> Vec<Value> {
        let reply = self.request(Method::GET, "images").send().await.unwrap();
        let list: Value = reply.json().await.unwrap();
        list["images"].as_array().unwrap().clone()
    }

    /// Uploads an image as a user would.
    pub(super) async fn add(&self, fields: Value, data: Vec<u8>) {
        let reply = self.request(Method::POST, "images").json(&fields).send();
        let image: Value = reply.await.unwrap().json().await.unwrap();
        let path = format!("images/{}/file", image["id"].as_str().unwrap());
        let request = self.request(Method::PUT, &path).body(data);
        let reply = request.header("content-type", "application/octet-stream");
        reply.send().await.unwrap().error_for_status().unwrap();
    }

    /// Returns the image, which must be Glance's only one.
    pub(super) async fn assert_holds_the_disk(&self) -> Value {
        let [image] = <[Value; 1]>::try_from(self.images().await).unwrap();
        assert!(is_the_disk(&image) && image["name"] == "node", "{image}");
        image
    }
}

pub(super) fn is_the_disk(image: &Value) -> bool {
    image["status"] == "active" && image["os_hash_value"] == digest::<Sha512>(&disk())
}
