use reqwest::Method;
use serde_json::{Value, json};

use crate::client::text;
use crate::fixtures::MISSING;
use crate::session::contract;

const TOKENS: &str = "keystone/auth/tokens";

#[tokio::test]
async fn wrong_credentials_are_refused() {
    contract(async |cloud| {
        let mut login = cloud.login.clone();
        login["auth"]["identity"]["password"]["user"]["name"] = json!(cloud.name);
        let reply = cloud.post(TOKENS, login).await;
        reply.refused(401, "/error/message", "requires authentication");

        let login = json!({"auth": {"identity": {
            "methods": ["application_credential"],
            "application_credential": {"id": MISSING, "secret": "none"},
        }}});
        let reply = cloud.post(TOKENS, login).await;
        reply.refused(
            404,
            "/error/message",
            "Could not find Application Credential",
        );
    })
    .await;
}

#[tokio::test]
async fn every_service_wants_a_token() {
    contract(async |cloud| {
        let paths =
            "nova/servers neutron/networks octavia/loadbalancers cinder/volumes glance/images";
        for path in paths.split(' ') {
            let reply = cloud.get_with(path, &[("x-auth-token", "stale")]).await;
            assert_eq!(reply.status, 401, "{path}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_token_is_valid_until_revoked() {
    contract(async |cloud| {
        let reply = cloud.post(TOKENS, cloud.login.clone()).await;
        let subject = [("x-subject-token", reply.header("x-subject-token"))];
        let token = cloud.get_with(TOKENS, &subject).await.content();
        assert_eq!(token["project"]["id"], cloud.project_id);
        let expiry: jiff::Timestamp = text(&token["expires_at"]).parse().unwrap();
        assert!(expiry > jiff::Timestamp::now());

        cloud
            .send(Method::DELETE, TOKENS, Value::Null, &subject)
            .await
            .expect(204);
        cloud.get_with(TOKENS, &subject).await.expect(404);
    })
    .await;
}

#[tokio::test]
async fn quotas_can_be_read() {
    contract(async |cloud| {
        let project = &cloud.project_id;
        let numbers = [
            ("nova/limits".to_owned(), "/limits/absolute/maxTotalCores"),
            ("nova/limits".to_owned(), "/limits/absolute/totalRAMUsed"),
            (
                format!("nova/os-quota-sets/{project}/detail"),
                "/quota_set/instances/in_use",
            ),
            (format!("neutron/quotas/{project}"), "/quota/floatingip"),
            (
                format!("neutron/quotas/{project}/details"),
                "/quota/port/used",
            ),
            (
                "cinder/limits".to_owned(),
                "/limits/absolute/maxTotalVolumeGigabytes",
            ),
            (
                format!("cinder/os-quota-sets/{project}?usage=true"),
                "/quota_set/volumes/in_use",
            ),
            (format!("octavia/quotas/{project}"), "/quota/load_balancer"),
        ];
        for (path, pointer) in numbers {
            let body = cloud.get(&path).await.expect(200);
            assert!(
                body.pointer(pointer).is_some_and(Value::is_i64),
                "{path}: {body}"
            );
        }
    })
    .await;
}
