use serde_json::json;

use super::{faults, ruled, with_field};
use crate::schema::RULES_NOT_CHECKED;

#[test]
fn rules_see_typed_values() {
    let text = json!({"type": "string"});
    let cases = json!([
        [text, "size(self) == 1 && self.size() == 1", "é", "ab"],
        [text, "self.matches('^a+$') && !(self in ['a'])", "aa", "a"],
        [text, "self.lowerAscii() == 'a' && isIP('192.0.2.1')", "A", "B"],
        [{"type": "number"}, "self / 2.0 == 0.5", 1, 2],
        [{"format": "date-time"}, "self > timestamp('2020-01-01T00:00:00Z')",
            "2021-01-01T00:00:00Z", "2019-01-01T00:00:00Z"],
        [{"items": text}, "self.all(x, self.exists_one(y, x == y))", ["a", "b"], ["a", "a"]],
        [{"properties": {"import": text, "a-b_c": text}},
            "has(self.__import__) && has(self.a__dash__b_c)", {"import": "", "a-b_c": ""}, {}],
        [{"additionalProperties": text}, "'a-b' in self", {"a-b": ""}, {}],
    ]);
    for case in cases.as_array().unwrap() {
        let rule = case[1].as_str().unwrap();
        let schema = with_field(ruled(case[0].clone(), rule));
        assert_eq!(faults(&schema, case[2].clone(), None), [""; 0]);
        let found = faults(&schema, case[3].clone(), None);
        assert!(
            found[0].ends_with(&format!("failed rule: {rule}")),
            "{found:?}"
        );
    }
}

#[test]
fn only_transition_rules_apply_to_what_is_unchanged() {
    let ordinary = with_field(ruled(json!({}), "self > 5"));
    assert!(faults(&ordinary, json!(1), Some(json!(1))).is_empty());
    assert_eq!(faults(&ordinary, json!(2), Some(json!(1))).len(), 1);
    let transition = with_field(ruled(json!({}), "self > oldSelf"));
    assert!(faults(&transition, json!(1), None).is_empty());
    assert_eq!(
        faults(&transition, json!(1), Some(json!(1))),
        ["v: Invalid value: \"\": failed rule: self > oldSelf"]
    );
}

#[test]
fn order_does_not_matter_in_sets_and_map_lists() {
    let immutable = |schema| ruled(schema, "self == oldSelf");
    let set = json!({"x-kubernetes-list-type": "set"});
    let schema = with_field(immutable(json!({"properties": {"set": set, "list": {}}})));
    assert!(
        faults(
            &schema,
            json!({"set": [1, 2]}),
            Some(json!({"set": [2, 1]}))
        )
        .is_empty()
    );
    assert_eq!(
        faults(
            &schema,
            json!({"list": [1, 2]}),
            Some(json!({"list": [2, 1]}))
        )
        .len(),
        1
    );

    let schema = with_field(json!({
        "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["k"],
        "items": immutable(json!({})),
    }));
    let old = json!([{"k": 1, "n": 1}, {"k": 2, "n": 2}]);
    assert_eq!(
        faults(
            &schema,
            json!([{"k": 2, "n": 2}, {"k": 3}, {"k": 1, "n": 9}]),
            Some(old)
        ),
        ["v[2]: Invalid value: \"\": failed rule: self == oldSelf"]
    );
}

#[test]
fn a_rule_chooses_its_message_path_and_reason() {
    let schema = with_field(
        json!({"properties": {"b": {"additionalProperties": {}}}, "x-kubernetes-validations": [{
            "rule": "oldSelf.hasValue()", "optionalOldSelf": true, "fieldPath": ".b['c.d']",
            "messageExpression": "'no ' + self.a", "reason": "FieldValueForbidden",
        }]}),
    );
    assert_eq!(
        faults(&schema, json!({"a": "x"}), None),
        ["v.b[c.d]: Forbidden: no x"]
    );
    assert!(faults(&schema, json!({"a": "x"}), Some(json!({}))).is_empty());
}

#[test]
fn rules_wait_for_well_typed_values_and_fail_closed() {
    let schema = with_field(ruled(json!({"type": "object"}), "self.a == 1"));
    assert!(faults(&schema, json!(1), None)[1].ends_with(RULES_NOT_CHECKED));
    assert_eq!(
        faults(&schema, json!({}), None),
        ["v: Invalid value: \"object\": no such key: a evaluating rule: self.a == 1"]
    );
}

/// kube-cel's arithmetic would wrap around, and find these small.
#[test]
fn what_is_too_large_to_compute_is_an_error() {
    let doubled = format!("[quantity(self)]{}[0]", ".map(q, q.add(q))".repeat(80));
    for (rule, value, words) in [
        (
            "quantity(self).isLessThan(quantity('1'))",
            json!("1e200"),
            "at most 1e24",
        ),
        (
            "quantity(self) == quantity('1')",
            json!("1e40"),
            "at most 1e24",
        ),
        (
            "quantity('1E').isLessThan(quantity(self))",
            json!("1e-30"),
            "12 decimal places",
        ),
        (
            "isQuantity(self)",
            json!("1.5e-2147483648"),
            "12 decimal places",
        ),
        (
            &format!("sign({doubled}) < 1"),
            json!("1Ei"),
            "at most 1e24",
        ),
        ("self.sum() < 10", json!([i64::MAX, 1]), "overflow"),
    ] {
        let found = faults(&with_field(ruled(json!({}), rule)), value, None);
        assert!(found[0].contains(words), "{found:?}");
    }
}
