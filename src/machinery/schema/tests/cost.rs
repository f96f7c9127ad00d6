use serde_json::{Value, json};

use super::{faults, ruled, with_field};
use crate::schema::check_definition;

const RULE_LIMIT: &str = "call cost exceeds limit";

fn only_fault(schema: Value, value: Value) -> String {
    let mut found = faults(&with_field(schema), value, None);
    assert_eq!(found.len(), 1, "{found:?}");
    found.remove(0)
}

/// Without the limit, each of these would take hours, or more memory than there is.
#[test]
fn a_rule_is_stopped_at_its_limit() {
    let doubling = |step: &str| format!("[self]{}.size() > 0 || true", step.repeat(45));
    let text = json!("a".repeat(1 << 20));
    for (rule, value) in [
        (
            "self.all(a, self.all(b, self.all(c, true)))".to_owned(),
            json!(vec![0; 20_000]),
        ),
        (doubling(".map(x, x + x)"), json!("a")),
        (doubling(".map(x, x + x)"), json!(["a"])),
        (doubling(".map(x, [x, x])"), text.clone()),
        ("self.replace('', self) != ''".to_owned(), text.clone()),
        ("self.matches(self)".to_owned(), text),
    ] {
        let fault = only_fault(ruled(json!({}), &rule), value);
        assert!(fault.contains(RULE_LIMIT), "{fault}");
    }
}

#[test]
fn the_rules_of_an_object_share_a_limit() {
    let rule = format!("self.matches('^a|{}')", "b".repeat(300));
    let schema = json!({"items": ruled(json!({}), &rule)});
    let items = |count| json!(vec!["a".repeat(100_000); count]);
    assert_eq!(
        faults(&with_field(schema.clone()), items(10), None),
        [""; 0]
    );
    assert!(only_fault(schema, items(30)).contains("running out of cost budget"));
}

#[test]
fn a_rule_that_is_too_long_or_too_deep_is_refused() {
    for (rule, words) in [
        (
            format!("'{}' != ''", "a".repeat(100_000)),
            "longer than 100000 bytes",
        ),
        ("(".repeat(50_000), "nested more than 100 levels"),
        (
            format!("1{} > 0", " + 1".repeat(20_000)),
            "nested more than 100 levels",
        ),
    ] {
        let errors = check_definition(&ruled(json!({"type": "object"}), &rule), false).unwrap_err();
        assert!(errors[0].detail.contains(words), "{}", errors[0].detail);
    }
}
