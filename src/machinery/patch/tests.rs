use serde_json::{Value, json};

use super::*;
use crate::schema::Schema;

fn operated(mut target: Value, operations: Value) -> Result<Value, PatchError> {
    json(&mut target, &operations).map(|()| target)
}

fn merged(mut target: Value, patch: Value) -> Result<Value, PatchError> {
    let schema = Schema::for_resource(&json!({"type": "object"})).unwrap();
    strategic(&schema, &mut target, &patch).map(|()| target)
}

#[test]
fn a_missing_key_can_be_replaced_and_tests_as_null() {
    let operations = json!([
        {"op": "test", "path": "/a/b", "value": null},
        {"op": "replace", "path": "/a/b", "value": 1},
    ]);
    assert_eq!(
        operated(json!({"a": {}}), operations).unwrap(),
        json!({"a": {"b": 1}})
    );
}

#[test]
fn a_failed_patch_changes_nothing() {
    let original = json!({"list": [], "set": 1});
    for failing in [
        json!({"op": "replace", "path": "/list/0", "value": 1}),
        json!({"op": "replace", "path": "/no/parent", "value": 1}),
        json!({"op": "test", "path": "/set", "value": null}),
        json!({"op": "remove", "path": "/missing"}),
    ] {
        let mut target = original.clone();
        let operations = json!([{"op": "add", "path": "/new", "value": 1}, failing]);
        assert!(matches!(
            json(&mut target, &operations),
            Err(PatchError::Failed(_))
        ));
        assert_eq!(target, original);
    }
}

#[test]
fn limits_are_enforced() {
    let test = json!({"op": "test", "path": "/x", "value": null});
    assert!(operated(json!({}), vec![test.clone(); MAX_OPERATIONS].into()).is_ok());
    let doubling = (0..40).map(|n| json!({"op": "copy", "from": "", "path": format!("/{n}")}));
    let deepening = json!({"op": "copy", "from": "/a", "path": "/a/a"});
    for (target, operations) in [
        (json!({}), vec![test; MAX_OPERATIONS + 1].into()),
        (json!({"a": "x".repeat(10_000)}), doubling.collect()),
        (json!({"a": {}}), vec![deepening; MAX_DEPTH].into()),
    ] {
        assert!(matches!(
            operated(target, operations),
            Err(PatchError::TooLarge(_))
        ));
    }
}

#[test]
fn maps_merge_and_plain_lists_are_replaced() {
    let target = json!({"data": {"a": "1", "b": "2"}, "list": [1], "old": {"x": 1}});
    let patch = json!({
        "data": {"a": null, "c": "3"}, "list": [2],
        "old": {"$patch": "replace", "y": 2}, "new": {"gone": null},
    });
    let expected = json!({"data": {"b": "2", "c": "3"}, "list": [2], "old": {"y": 2}, "new": {}});
    assert_eq!(merged(target, patch).unwrap(), expected);
}

#[test]
fn lists_merge_as_kubectl_apply_asks() {
    let target = json!({"metadata": {
        "finalizers": ["theirs", "a", "b"],
        "ownerReferences": [{"uid": "1", "name": "x", "kind": "K"}, {"uid": "2"}],
    }});
    let patch = json!({"metadata": {
        "$deleteFromPrimitiveList/finalizers": ["a"],
        "$setElementOrder/finalizers": ["b", "c"],
        "finalizers": ["c"],
        "ownerReferences": [{"uid": "3"}, {"uid": "1", "name": "y"}, {"uid": "2", "$patch": "delete"}],
    }});
    let expected = json!({"metadata": {
        "finalizers": ["theirs", "b", "c"],
        "ownerReferences": [{"uid": "3"}, {"uid": "1", "name": "y", "kind": "K"}],
    }});
    assert_eq!(merged(target, patch).unwrap(), expected);
}

#[test]
fn order_and_retained_keys_work_alone() {
    let target = json!({"metadata": {"finalizers": ["a", "b"], "name": "x"}});
    let patch = json!({"metadata": {
        "$setElementOrder/finalizers": ["b", "a"], "$retainKeys": ["finalizers"],
    }});
    assert_eq!(
        merged(target, patch).unwrap(),
        json!({"metadata": {"finalizers": ["b", "a"]}})
    );
}

#[test]
fn malformed_strategic_patches_are_refused() {
    for patch in [
        json!([]),
        json!({"$patch": "unknown"}),
        json!({"$retainKeys": ["a"], "b": 1}),
        json!({"metadata": {"ownerReferences": [{"name": "no uid"}]}}),
        json!({"metadata": {"finalizers": ["a", "b"], "$setElementOrder/finalizers": ["b", "a"]}}),
    ] {
        assert!(matches!(
            merged(json!({}), patch),
            Err(PatchError::Malformed(_))
        ));
    }
}
