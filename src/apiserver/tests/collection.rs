//! Garbage collection by owner, and the emptying of namespaces.

use apiserver::standard_kinds;
use serde_json::{Value, json};
use store::Store;

use crate::support::{CONFIG_MAPS, Fixture, NAMESPACES, ONE, SECRETS, WIDGETS, named, names};

fn reference(owner: &Value) -> Value {
    json!({
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"],
        "blockOwnerDeletion": true,
    })
}

fn owned(name: &str, owners: &[&Value]) -> Value {
    let references = Vec::from_iter(owners.iter().map(|owner| reference(owner)));
    json!({"metadata": {"name": name, "ownerReferences": references}})
}

fn absent(api_version: &str, kind: &str) -> Value {
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": "absent", "uid": "absent"},
    })
}

/// Returns once a sweep that began after this call is over.
async fn sweep(api: &Fixture) {
    for _ in 0..2 {
        api.create(SECRETS, owned("bait", &[&absent("v1", "Secret")]))
            .await;
        api.until_gone(&format!("{SECRETS}/bait")).await;
    }
}

#[tokio::test]
async fn dependents_follow_their_last_owner() {
    let api = Fixture::new().await;
    let one = api.create(WIDGETS, named("one")).await;
    let two = api.create(WIDGETS, named("two")).await;
    let child = api.create(SECRETS, owned("child", &[&one])).await;
    api.create(CONFIG_MAPS, owned("grandchild", &[&child]))
        .await;
    api.create(CONFIG_MAPS, owned("shared", &[&one, &two]))
        .await;
    sweep(&api).await;
    assert_eq!(names(&api.get(CONFIG_MAPS).await), ["grandchild", "shared"]);

    api.delete(ONE).await.expect(200);
    // A namesake is not the owner.
    api.create(WIDGETS, named("one")).await;
    api.until_gone(&format!("{CONFIG_MAPS}/grandchild")).await;
    let shared = api.get(&format!("{CONFIG_MAPS}/shared")).await;
    assert_eq!(
        shared["metadata"]["ownerReferences"],
        json!([reference(&two)])
    );
}

#[tokio::test]
async fn an_owner_that_cannot_be_looked_up_keeps_its_dependents() {
    let api = Fixture::on(Store::in_memory()).await;
    let widget = absent("example.test/v1", "Widget");
    api.create(CONFIG_MAPS, owned("unknown-kind", &[&widget]))
        .await;
    api.create(NAMESPACES, owned("wrong-scope", &[&absent("v1", "Secret")]))
        .await;
    sweep(&api).await;
    assert_eq!(names(&api.get(CONFIG_MAPS).await), ["unknown-kind"]);
    assert_eq!(
        api.get(&format!("{NAMESPACES}/wrong-scope")).await["status"]["phase"],
        "Active"
    );

    api.server
        .install(vec![crate::support::widget_definition()])
        .await
        .unwrap();
    api.until_gone(&format!("{CONFIG_MAPS}/unknown-kind")).await;
}

#[tokio::test]
async fn an_owner_in_another_namespace_counts_as_gone() {
    let api = Fixture::on(Store::in_memory()).await;
    let team = api.create(NAMESPACES, named("team")).await;
    let secrets = format!("{NAMESPACES}/team/secrets");
    let foreign = api.create(&secrets, named("owner")).await;
    api.create(CONFIG_MAPS, owned("kept", &[&team])).await;
    api.create(CONFIG_MAPS, owned("lost", &[&foreign])).await;
    api.until_gone(&format!("{CONFIG_MAPS}/lost")).await;
    assert_eq!(names(&api.get(CONFIG_MAPS).await), ["kept"]);
}

#[tokio::test]
async fn a_collector_that_has_missed_changes_lists_again() {
    let api = Fixture::on(Store::in_memory()).await;
    let owner = api.create(SECRETS, named("owner")).await;
    api.create(CONFIG_MAPS, owned("child", &[&owner])).await;
    sweep(&api).await;
    // The deletion leaves the history before the collector gets a turn.
    let stored = api.store.list("objects/core/secrets/").await.unwrap();
    let stored = &stored.entries[0];
    let flood = async {
        let deleted = api.store.delete(&stored.key, stored.revision).await;
        for key in ["a", "b"] {
            let large = vec![0; 9 << 20].into();
            api.store.put(key, large, None).await.unwrap();
        }
        deleted.unwrap()
    };
    let deleted = tokio::task::unconstrained(flood).await;
    assert!(api.store.watch("objects/", deleted - 1).await.is_err());
    let mut events = api
        .watch(
            CONFIG_MAPS,
            "sendInitialEvents=false&resourceVersionMatch=NotOlderThan",
        )
        .await;
    if api.try_get(&format!("{CONFIG_MAPS}/child")).await.code != 404 {
        events.expect("DELETED", "child").await;
    }
}

#[tokio::test]
async fn what_was_left_before_a_restart_is_collected() {
    let store = Store::in_memory();
    let mut without_leases = standard_kinds();
    without_leases.retain(|kind| kind.kind != "Lease");
    let api = Fixture::with_kinds(store.clone(), without_leases).await;
    let lease = absent("coordination.k8s.io/v1", "Lease");
    api.create(SECRETS, owned("left", &[&lease])).await;
    api.server.shutdown().await;

    let api = Fixture::on(store).await;
    api.until_gone(&format!("{SECRETS}/left")).await;
}

#[tokio::test]
async fn in_the_foreground_the_owner_goes_last() {
    let api = Fixture::new().await;
    let one = api.create(WIDGETS, named("one")).await;
    let child = api.create(WIDGETS, owned("child", &[&one])).await;
    let mut held = owned("held", &[&child]);
    held["metadata"]["finalizers"] = json!(["example.test/hold"]);
    api.create(WIDGETS, held).await;

    let marked = api
        .send("DELETE", ONE, json!({"propagationPolicy": "Foreground"}))
        .await;
    assert_eq!(
        marked.expect(200)["metadata"]["finalizers"],
        json!(["foregroundDeletion"])
    );
    let held = format!("{WIDGETS}/held");
    api.until(&held, |held| {
        held.unwrap()["metadata"]["deletionTimestamp"].is_string()
    })
    .await;
    sweep(&api).await;
    assert_eq!(names(&api.get(WIDGETS).await), ["child", "held", "one"]);

    api.merge(&held, json!({"metadata": {"finalizers": null}}))
        .await;
    api.until_gone(ONE).await;
    assert_eq!(api.get(WIDGETS).await["items"], json!([]));
}

#[tokio::test]
async fn a_cycle_of_owners_does_not_block_itself() {
    let api = Fixture::new().await;
    let one = api.create(WIDGETS, named("one")).await;
    let two = api.create(WIDGETS, owned("two", &[&one])).await;
    api.merge(ONE, owned("one", &[&two])).await;
    api.delete(&format!("{ONE}?propagationPolicy=Foreground"))
        .await
        .expect(200);
    api.until_gone(ONE).await;
    api.until_gone(&format!("{WIDGETS}/two")).await;
}

#[tokio::test]
async fn orphans_stay() {
    let api = Fixture::new().await;
    let one = api.create(WIDGETS, named("one")).await;
    api.create(CONFIG_MAPS, owned("child", &[&one])).await;
    api.send("DELETE", ONE, json!({"propagationPolicy": "Orphan"}))
        .await
        .expect(200);
    api.until_gone(ONE).await;
    sweep(&api).await;
    let child = api.get(&format!("{CONFIG_MAPS}/child")).await;
    assert_eq!(child["metadata"]["ownerReferences"], Value::Null);
}

#[tokio::test]
async fn a_deleted_namespace_is_closed_and_emptied() {
    let api = Fixture::new().await;
    let namespace = format!("{NAMESPACES}/team");
    let secrets = format!("{namespace}/secrets");
    let early = api.send("POST", &secrets, named("early")).await;
    early.refused(404, "NotFound", r#"namespaces "team" not found"#);
    api.create(NAMESPACES, named("team")).await;
    api.create(SECRETS, named("elsewhere")).await;
    api.create(&secrets, named("plain")).await;
    api.create(
        &secrets,
        json!({"metadata": {"name": "held", "finalizers": ["example.test/hold"]}}),
    )
    .await;

    assert_eq!(
        api.delete(&namespace).await.expect(200)["status"]["phase"],
        "Terminating"
    );
    let late = api.send("POST", &secrets, named("late")).await;
    late.refused(403, "Forbidden", "being terminated");
    api.until_gone(&format!("{secrets}/plain")).await;
    sweep(&api).await;
    api.get(&namespace).await;

    api.merge(
        &format!("{secrets}/held"),
        json!({"metadata": {"finalizers": null}}),
    )
    .await;
    api.until_gone(&namespace).await;
    assert_eq!(names(&api.get("/api/v1/secrets").await), ["elsewhere"]);
    api.delete(&format!("{NAMESPACES}/default")).await.refused(
        403,
        "Forbidden",
        "may not be deleted",
    );
}
