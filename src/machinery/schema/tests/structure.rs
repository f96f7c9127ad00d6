use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::with_field;
use crate::schema::Schema;

fn schema() -> Schema {
    let leaf = json!({"type": "object", "properties": {
        "a": {"type": "string", "default": "x"},
        "b": {"type": "string", "nullable": true},
        "c": {"type": "integer"},
    }});
    let mut defaulted = leaf.clone();
    defaulted["default"] = json!({});
    with_field(json!({"type": "object", "properties": {
        "a": defaulted,
        "b": {"type": "array", "items": leaf},
        "c": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"a": leaf}},
    }}))
}

#[test]
fn pruning_and_defaults_give_the_stored_form() {
    let mut object = json!({
        "kind": "Thing",
        "metadata": {"typo": 1, "annotations": {}, "labels": {"k": null}, "creationTimestamp": null},
        "v": {
            "b": [{"a": null, "b": null, "c": null, "typo": 1}, {"c": 2.0}],
            "c": {"kept": {"deep": null}, "a": {"typo": 1}},
        },
    });
    let schema = schema();
    let mut unknown: Vec<String> = schema
        .prune(&mut object)
        .iter()
        .map(|path| path.to_string())
        .collect();
    unknown.sort();
    assert_eq!(unknown, ["metadata.typo", "v.b[0].typo", "v.c.a.typo"]);
    schema.apply_defaults(&mut object);
    let expected = json!({
        "kind": "Thing",
        "metadata": {"labels": {"k": ""}},
        "v": {
            "a": {"a": "x"},
            "b": [{"a": "x", "b": null}, {"a": "x", "c": 2}],
            "c": {"kept": {"deep": null}, "a": {"a": "x"}},
        },
    });
    assert_eq!(object, expected);
}

#[test]
fn a_kind_can_narrow_its_names() {
    let metadata = json!({"type": "object", "properties": {"name": {"maxLength": 1}}});
    let schema = Schema::for_resource(&json!({"properties": {"metadata": metadata}})).unwrap();
    let errors = schema.validate(
        &json!({"metadata": {"name": "ab", "labels": {"a": 1}}}),
        None,
    );
    assert_eq!(errors.len(), 2, "{errors:?}");
}

#[test]
fn an_unknown_keyword_is_refused() {
    for keyword in ["$ref", "patternProperties", "uniqueItems", "const"] {
        let error = Schema::parse(&json!({"properties": {"a": {keyword: true}}})).unwrap_err();
        assert_eq!(error.0.path.to_string(), format!("properties[a].{keyword}"));
    }
}

fn values() -> impl Strategy<Value = Value> {
    let scalars = prop::sample::select(vec![json!(null), json!(1.0), json!("text")]);
    scalars.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => prop::collection::btree_map("[a-d]", inner, 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn pruning_and_defaulting_twice_changes_nothing(value in values(), labels in values()) {
        let schema = schema();
        let mut once = json!({"metadata": {"labels": labels}, "v": value});
        schema.prune(&mut once);
        schema.apply_defaults(&mut once);
        let mut twice = once.clone();
        prop_assert_eq!(schema.prune(&mut twice), []);
        schema.apply_defaults(&mut twice);
        prop_assert_eq!(once, twice);
    }
}
