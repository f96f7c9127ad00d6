use std::time::Duration;

use rehearsal::cloud::{CallFaults, Fault, Faults, Kind};
use reqwest::Method;
use serde_json::json;

use super::{lone_port, start};
use crate::client::text;
use crate::session::basic_options;

const OURS: [(&str, &str); 1] = [("user-agent", "capo-boot/1.0")];

fn for_others(others: CallFaults) -> Faults {
    Faults {
        others,
        ..Faults::default()
    }
}

#[tokio::test]
async fn a_seed_fixes_our_luck_whatever_others_do() {
    let (session, cloud) = start(basic_options()).await;
    let run = async |seed, other_calls| {
        let ours = CallFaults {
            error: 0.3,
            rate_limit: 0.3,
            ..CallFaults::default()
        };
        cloud.set_faults(Faults {
            seed,
            ours,
            ..Faults::default()
        });
        let mut statuses = Vec::new();
        for _ in 0..30 {
            let reply = session.get_with("neutron/networks", &OURS).await;
            assert_eq!(reply.header("retry-after") == "1", reply.status == 429);
            statuses.push(reply.status);
            for _ in 0..other_calls {
                session.get("neutron/networks").await.expect(200);
            }
        }
        statuses
    };
    let first = run(1, 0).await;
    assert!(first.contains(&200) && first.contains(&429) && first.iter().any(|code| *code >= 500));
    assert_eq!(run(1, 2).await, first);
    assert_ne!(run(2, 0).await, first);
}

#[tokio::test]
async fn an_error_does_nothing_and_a_lost_reply_follows_its_write() {
    let (session, cloud) = start(basic_options()).await;
    let body = || json!({"network": {"name": "mine"}});
    cloud.set_faults(for_others(CallFaults {
        error: 1.0,
        ..CallFaults::default()
    }));
    assert!(session.post("neutron/networks", body()).await.status >= 500);
    assert_eq!(cloud.inventory(), []);

    cloud.set_faults(for_others(CallFaults {
        lost_reply: 1.0,
        ..CallFaults::default()
    }));
    let mut calls = cloud.subscribe();
    assert!(
        session
            .try_send(Method::POST, "neutron/networks", body(), &[])
            .await
            .is_err()
    );
    let call = calls.recv().await.unwrap();
    assert_eq!(
        (call.path.as_str(), call.status, call.fault),
        ("/v2.0/networks", 201, Some(Fault::LostReply))
    );
    assert_eq!(session.ids("neutron/networks?name=mine").await.len(), 1);
}

#[tokio::test]
async fn a_slow_reply_comes_after_its_write() {
    let (session, cloud) = start(basic_options()).await;
    let delay = Duration::from_secs(3600);
    cloud.set_faults(for_others(CallFaults {
        slow: 1.0,
        delay,
        ..CallFaults::default()
    }));
    let mut calls = cloud.subscribe();
    tokio::select! {
        reply = session.post("neutron/networks", json!({"network": {}})) => panic!("{reply:?}"),
        _ = async {
            calls.recv().await;
            session.get_with("neutron/networks", &OURS).await.expect(200)
        } => {}
    }
    assert_eq!(cloud.inventory()[0].kind, Kind::Network);
    cloud.shutdown().await;
}

#[tokio::test]
async fn an_expired_token_stays_expired() {
    let (session, cloud) = start(basic_options()).await;
    cloud.set_faults(for_others(CallFaults {
        expired_token: 1.0,
        ..CallFaults::default()
    }));
    session
        .get("nova/servers")
        .await
        .refused(401, "/error/message", "requires authentication");
    cloud.set_faults(Faults::default());
    session.get("nova/servers").await.expect(401);
}

#[tokio::test]
async fn a_server_with_no_host_ends_in_error_and_holds_no_port() {
    let (session, cloud) = start(basic_options()).await;
    cloud.set_faults(Faults {
        no_valid_host: 1.0,
        ..Faults::default()
    });
    let port = lone_port(&session).await;
    let server = session
        .create("nova/servers", session.server_fields(&port).await)
        .await;
    let failed = session.wait_for(&server.path, "status", "ERROR").await;
    assert!(text(&failed["fault"]["message"]).starts_with("No valid host was found."));
    assert_eq!(session.read(&port.path).await["device_id"], "");
    session.delete(&server.path).await.expect(204);
    assert_eq!(cloud.usage().servers, 0);
}

#[tokio::test]
async fn the_log_holds_no_secret() {
    let (session, cloud) = start(basic_options()).await;
    let user_data = "c2VjcmV0IGtleXM=";
    let mut fields = session.server_fields(&lone_port(&session).await).await;
    fields["user_data"] = json!(user_data);
    session.active_server(fields).await;
    session
        .get(&format!("nova/servers?token={}", session.token))
        .await
        .expect(400);

    let log = json!(cloud.calls()).to_string();
    assert!(log.contains("/v3/auth/tokens") && log.contains("/v2.1/servers"));
    let password = text(&session.login["auth"]["identity"]["password"]["user"]["password"]);
    for secret in [password, &session.token, user_data] {
        assert!(!log.contains(secret));
    }
}
