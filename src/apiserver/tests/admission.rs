//! Mutating and validating webhooks.

use std::future::pending;
use std::sync::Arc;

use apiserver::Pki;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tokio::sync::{Notify, Semaphore};

use crate::support::client::{MERGE, patiently};
use crate::support::webhook::{MUTATING, VALIDATING, Webhook, add, allow, configuration, deny};
use crate::support::{Fixture, NAMESPACES, ONE, WIDGETS, named, widget};

/// Holds the calls about red Widgets until it is opened.
struct Gate {
    arrived: Notify,
    open: Semaphore,
}

async fn gated(api: &Fixture) -> (Webhook, Arc<Gate>) {
    let gate = Arc::new(Gate {
        arrived: Notify::new(),
        open: Semaphore::new(0),
    });
    let shared = gate.clone();
    let hook = Webhook::start(api, move |_, request| {
        let gate = shared.clone();
        async move {
            if request["object"]["spec"]["colour"] == "red" {
                gate.arrived.notify_one();
                drop(gate.open.acquire().await);
            }
            allow()
        }
    })
    .await;
    api.create(VALIDATING, configuration([hook.entry("/gate")]))
        .await;
    (hook, gate)
}

#[tokio::test]
async fn mutations_are_defaulted_and_then_validated() {
    let api = Fixture::new().await;
    let hook = Webhook::start(&api, async |path, _| match path.as_str() {
        "/mutate" => add("/spec", json!({"colour": "blue", "unknown": 1})),
        _ => json!({"allowed": true, "warnings": ["mind the \"gap\"\n"]}),
    })
    .await;
    let mut by_url = hook.entry("/validate");
    let url = format!("https://{}/validate", hook.address);
    by_url["clientConfig"] = json!({"url": url, "caBundle": hook.ca_bundle});
    by_url["admissionReviewVersions"] = json!(["v2", "v1beta1"]);
    api.create(MUTATING, configuration([hook.entry("/mutate")]))
        .await;
    api.create(VALIDATING, configuration([by_url])).await;

    let reply = api
        .send("POST", &format!("{WIDGETS}?dryRun=All"), named("one"))
        .await;
    assert_eq!(reply.warnings, [r#"299 - "mind the \"gap\" ""#]);
    let expected = json!({"colour": "blue", "shape": "round"});
    assert_eq!(reply.expect(201)["spec"], expected);
    let [mutating, validating] = hook.take_reviews().try_into().unwrap();
    assert_eq!(mutating["apiVersion"], "admission.k8s.io/v1");
    assert_eq!(validating["apiVersion"], "admission.k8s.io/v1beta1");
    let request = &validating["request"];
    assert_eq!(request["object"]["spec"], expected);
    assert_eq!(
        json!([request["operation"], request["dryRun"]]),
        json!(["CREATE", true])
    );
}

#[tokio::test]
async fn rules_choose_operations_and_subresources() {
    let api = Fixture::new().await;
    let hook = Webhook::start(&api, async |_, _| deny("not today")).await;
    let mut entry = hook.entry("/deny");
    entry["rules"][0]["operations"] = json!(["UPDATE", "DELETE"]);
    entry["rules"][0]["resources"] = json!(["widgets", "widgets/scale"]);
    api.create(VALIDATING, configuration([entry])).await;
    api.create(WIDGETS, widget("one", json!({"replicas": 1})))
        .await;
    let object = api
        .merge(
            &format!("{ONE}/status"),
            json!({"status": {"phase": "Ready"}}),
        )
        .await;

    let denial = r#"admission webhook "deny.example.test" denied the request: not today"#;
    let patch = json!({"spec": {"replicas": 2}});
    api.patch(ONE, MERGE, patch.clone())
        .await
        .refused(403, "Forbidden", denial);
    api.patch(&format!("{ONE}/scale"), MERGE, patch)
        .await
        .refused(403, "Forbidden", denial);
    api.delete(ONE).await.refused(403, "Forbidden", denial);
    let [update, scale, delete] = hook.take_reviews().try_into().unwrap();
    assert_eq!(update["request"]["oldObject"], object);
    assert_eq!(scale["request"]["kind"]["kind"], "Scale");
    assert_eq!(scale["request"]["object"]["spec"]["replicas"], 2);
    assert_eq!(delete["request"]["oldObject"], object);
    assert_eq!(delete["request"]["object"], Value::Null);

    api.delete(&format!("{VALIDATING}/hooks")).await.expect(200);
    api.delete(ONE).await.expect(200);
}

#[tokio::test]
async fn selectors_choose_objects_and_namespaces() {
    let api = Fixture::new().await;
    let hook = Webhook::start(&api, async |_, _| deny("selected")).await;
    let mut entry = hook.entry("/deny");
    entry["objectSelector"] = json!({"matchLabels": {"check": "yes"}});
    entry["namespaceSelector"] = json!({"matchLabels": {"kubernetes.io/metadata.name": "team"}});
    api.create(VALIDATING, configuration([entry])).await;
    api.create(NAMESPACES, named("team")).await;

    let labelled = json!({"metadata": {"name": "labelled", "labels": {"check": "yes"}}});
    let in_team = WIDGETS.replace("default", "team");
    api.create(WIDGETS, labelled.clone()).await;
    api.create(&in_team, named("plain")).await;
    api.send("POST", &in_team, labelled)
        .await
        .refused(403, "Forbidden", "selected");
}

#[tokio::test]
async fn a_hook_is_asked_again_after_a_later_one_changed_the_object() {
    let api = Fixture::new().await;
    let hook = Webhook::start(&api, async |path, request| match path.as_str() {
        "/copy" => add("/spec/serial", request["object"]["spec"]["colour"].clone()),
        _ => add("/spec/colour", "blue"),
    })
    .await;
    let mut copy = hook.entry("/copy");
    copy["reinvocationPolicy"] = "IfNeeded".into();
    api.create(MUTATING, configuration([copy, hook.entry("/paint")]))
        .await;
    let created = api
        .create(WIDGETS, widget("one", json!({"colour": "red"})))
        .await;
    assert_eq!(created["spec"]["serial"], "blue");
}

#[tokio::test]
async fn a_failed_call_follows_the_failure_policy() {
    let api = Fixture::new().await;
    let hook = Webhook::start(&api, |_, _| pending()).await;
    let stranger = BASE64_STANDARD.encode(Pki::generate().unwrap().ca_pem());
    let faults = [
        ("/timeoutSeconds", json!(1), "did not answer within 1 s"),
        (
            "/clientConfig/caBundle",
            json!(stranger),
            "invalid peer certificate",
        ),
        ("/clientConfig/caBundle", json!(""), "no usable certificate"),
        (
            "/clientConfig/service/name",
            json!("other"),
            "no such service",
        ),
    ];
    for (pointer, value, words) in faults {
        let mut entry = hook.entry("/faulty");
        entry["timeoutSeconds"] = 30.into();
        *entry.pointer_mut(pointer).unwrap() = value;
        api.create(VALIDATING, configuration([entry.clone()])).await;
        api.send("POST", WIDGETS, named("one"))
            .await
            .refused(500, "InternalError", words);

        entry["failurePolicy"] = "Ignore".into();
        api.merge(&format!("{VALIDATING}/hooks"), configuration([entry]))
            .await;
        api.create(&format!("{WIDGETS}?dryRun=All"), named("one"))
            .await;
        api.delete(VALIDATING).await.expect(200);
    }
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused() {
    let api = Fixture::new().await;
    let hook = Webhook::start(&api, async |_, _| allow()).await;
    let faults = [
        (
            "matchConditions",
            json!([{"name": "always", "expression": "true"}]),
        ),
        ("admissionReviewVersions", json!(["v2"])),
        ("clientConfig", json!({"url": "http://127.0.0.1/"})),
        ("clientConfig", json!({})),
        (
            "objectSelector",
            json!({"matchExpressions": [{"key": "a", "operator": "Near"}]}),
        ),
        ("sideEffects", json!("Some")),
    ];
    for (field, value) in faults {
        let mut entry = hook.entry("/any");
        entry[field] = value;
        api.send("POST", MUTATING, configuration([entry]))
            .await
            .refused(422, "Invalid", field);
    }
    assert_eq!(api.get(MUTATING).await["items"], json!([]));
}

#[tokio::test]
async fn connections_are_kept_and_follow_a_restart() {
    let api = Fixture::new().await;
    let first = Webhook::start(&api, async |_, _| allow()).await;
    api.create(VALIDATING, configuration([first.entry("/any")]))
        .await;
    for name in ["a", "b", "c"] {
        api.create(WIDGETS, named(name)).await;
    }
    assert_eq!(first.connections(), 1);

    let second = Webhook::start(&api, async |_, _| allow()).await;
    drop(first);
    api.create(WIDGETS, named("d")).await;
    assert_eq!(second.take_reviews().len(), 1);
}

#[tokio::test]
async fn a_patch_that_loses_the_swap_starts_again() {
    let api = Fixture::new().await;
    let (_hook, gate) = gated(&api).await;
    api.create(WIDGETS, widget("one", json!({}))).await;
    let slow = api.merge(ONE, json!({"spec": {"colour": "red"}}));
    let overtaking = async {
        patiently(gate.arrived.notified()).await;
        api.merge(ONE, json!({"spec": {"replicas": 2}})).await;
        gate.open.add_permits(1);
    };
    let (object, ()) = tokio::join!(slow, overtaking);
    assert_eq!(
        object["spec"],
        json!({"colour": "red", "replicas": 2, "shape": "round"})
    );
}

#[tokio::test]
async fn a_write_outlives_its_client_and_a_shutdown() {
    let api = Fixture::new().await;
    let (_hook, gate) = gated(&api).await;
    let mut events = api.watch(WIDGETS, "").await;
    tokio::select! {
        _ = api.create(WIDGETS, widget("one", json!({"colour": "red"}))) => panic!("not held"),
        () = patiently(gate.arrived.notified()) => {}
    }
    // Once this is answered, the server has also read the cancellation.
    api.try_get(ONE).await.expect(404);

    let opening = async {
        assert_eq!(events.next().await, None);
        gate.open.add_permits(1);
    };
    tokio::join!(api.server.shutdown(), opening);
    Fixture::on(api.store).await.get(ONE).await;
}

#[tokio::test]
async fn a_webhook_out_of_reach_is_passed_over() {
    let api = Fixture::new().await;
    let hook = Webhook::start(&api, async |_, _| deny("no")).await;
    let mut distant = hook.entry("/distant");
    distant["clientConfig"]["service"]["namespace"] = json!("distant");
    api.create(VALIDATING, configuration([distant])).await;
    api.create(WIDGETS, named("one")).await;
    assert!(hook.take_reviews().is_empty());
}
