use serde_json::json;

use super::{faults, with_field};
use crate::schema::pattern::Pattern;
use crate::schema::{NameRule, format, validate_metadata};

#[test]
fn each_keyword_accepts_and_refuses() {
    let cases = json!([
        [{"type": "integer"}, 1, "1",
            "v: Invalid value: \"string\": v in body must be of type integer: \"string\""],
        [{"type": "string", "nullable": true}, null, 1.5, "must be of type string: \"number\""],
        [{"x-kubernetes-int-or-string": true}, "1%", true, "type integer,string: \"boolean\""],
        [{"enum": ["a", "b"]}, "a", "c",
            "v: Unsupported value: \"c\": supported values: \"a\", \"b\""],
        [{"pattern": "^a"}, "ab", "ba", "v: Invalid value: \"ba\": v in body should match '^a'"],
        [{"minLength": 2}, "ab", "é", "should be at least 2 chars long"],
        [{"maxLength": 2}, "éé", "abc", "v: Too long: may not be more than 2 bytes"],
        [{"minItems": 1}, [1], [], "v: Invalid value: 0: v in body should have at least 1 items"],
        [{"maxItems": 1}, [1], [1, 2], "v: Too many: 2: must have at most 1 item"],
        [{"minProperties": 1}, {"a": 1}, {}, "should have at least 1 properties"],
        [{"maxProperties": 0}, {}, {"a": 1}, "must have at most 0 items"],
        [{"additionalProperties": false}, {}, {"a": 1}, "v.a in body is a forbidden property"],
        [{"required": ["a"]}, {"a": 1}, {}, "v.a: Required value"],
        [{"minimum": 1}, 1, 0.5, "should be greater than or equal to 1"],
        [{"maximum": 1, "exclusiveMaximum": true}, 0, 1, "should be less than 1"],
        [{"multipleOf": 0.1}, 0.3, 0.35, "should be a multiple of 0.1"],
        [{"allOf": [{"minimum": 1}, {"maximum": 2}]}, 2, 3, "all the schemas (allOf)"],
        [{"anyOf": [{"minimum": 5}, {"maximum": 2}]}, 2, 3, "at least one schema (anyOf)"],
        [{"oneOf": [{"minimum": 1}, {"maximum": 2}]}, 3, 2, "Found 2 valid alternatives"],
        [{"not": {"minimum": 1}}, 0, 1, "must not validate the schema (not)"],
        [{"x-kubernetes-list-type": "set"}, [1, 2], [1, 1, 1], "v[1]: Duplicate value: 1"],
        [{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["k"]},
            [{"k": 1}, {"k": 2}], [{"k": 1}, {"k": 1, "x": 2}], "v[1]: Duplicate value: {\"k\":1}"],
        [{"x-kubernetes-embedded-resource": true},
            {"apiVersion": "v1", "kind": "K"}, {"apiVersion": "v1"}, "v.kind: Required value"],
        [{"type": "string", "format": "byte"}, "YQ==", "secret!",
            "v: Invalid value: v in body must be of type byte"],
    ]);
    for case in cases.as_array().unwrap() {
        let schema = with_field(case[0].clone());
        assert_eq!(faults(&schema, case[1].clone(), None), [""; 0], "{case}");
        let found = faults(&schema, case[2].clone(), None);
        assert!(found[0].ends_with(case[3].as_str().unwrap()), "{found:?}");
    }
}

#[test]
fn unchanged_values_are_let_through() {
    let mut list = json!({"type": "array", "items": {"properties": {"n": {"maximum": 1}}}});
    let old = json!([{"k": "a", "n": 5}]);
    let grown = json!([{"k": "b"}, {"k": "a", "n": 5, "other": 1}]);
    let atomic = with_field(list.clone());
    assert!(faults(&atomic, old.clone(), Some(old.clone())).is_empty());
    assert_eq!(faults(&atomic, grown.clone(), Some(old.clone())).len(), 1);

    list["x-kubernetes-list-type"] = json!("map");
    list["x-kubernetes-list-map-keys"] = json!(["k"]);
    let keyed = with_field(list);
    assert!(faults(&keyed, grown, Some(old.clone())).is_empty());
    assert_eq!(
        faults(&keyed, json!([{"k": "a", "n": 6}]), Some(old)).len(),
        1
    );
}

#[test]
fn formats_accept_and_refuse() {
    let uuid = "123e4567-e89b-42d3-a456-426614174000";
    for (name, good, bad) in [
        ("date", "2024-02-29", "2023-02-29"),
        (
            "date-time",
            "2024-01-01T10:00:00.5+01:00",
            "2024-01-01T10:00:00",
        ),
        ("duration", "1.5h", "15"),
        ("duration", "3 days", "3 moons"),
        ("uri", "https://user@[::1]:443/a%20b?c", "example.org/a"),
        ("uri", "/path", "https://example.org:port/"),
        ("email", "A B <a.b@example.org>", "a..b@example.org"),
        ("hostname", "a-b.example.org", "-a.example.org"),
        ("ipv4", "192.0.2.010", "192.0.2.256"),
        ("ipv6", "2001:db8::1", "192.0.2.1"),
        ("cidr", "2001:db8::/64", "192.0.2.0/64"),
        ("mac", "00:00:5e:00:53:01", "00:00:5e:00:53"),
        ("uuid", uuid, "123e4567"),
        ("uuid4", uuid, "123e4567-e89b-32d3-a456-426614174000"),
        ("bsonobjectid", "0123456789abcdef01234567", "0123"),
        ("isbn10", "0-306-40615-2", "0-306-40615-3"),
        ("isbn13", "978-0-306-40615-7", "978-0-306-40615-8"),
        ("creditcard", "4111 1111 1111 1111", "4111 1111 1111 1112"),
        ("ssn", "000-00-0000", "000-00"),
        ("hexcolor", "#fa0", "#fa01"),
        ("rgbcolor", "rgb(0, 1, 255)", "rgb(0, 1, 256)"),
    ] {
        assert!(format::accepts(name, good), "{name} {good}");
        assert!(!format::accepts(name, bad), "{name} {bad}");
    }
    assert!(format::accepts("unheard-of", "anything"));
}

#[test]
fn patterns_are_read_as_go_reads_them() {
    for (source, good, bad) in [
        (r"^\d{2,3}$", "12", "١٢"),
        (r"^[\w-.]+$", "a_-.", "é"),
        (r"^{{.+}}$", "{{x}}", "{x}"),
        (r"^[[a&&b]+$", "[&", "c"),
        (r"^[][:digit:]]\pL\p{Greek}$", "]aα", "aaa"),
    ] {
        let pattern = Pattern::new(source.to_owned());
        let regex = pattern.regex().as_ref().unwrap();
        assert!(regex.is_match(good) && !regex.is_match(bad), "{source}");
    }
}

#[test]
fn metadata_is_checked() {
    let owner =
        json!({"apiVersion": "a/v1", "kind": "K", "name": "n", "uid": "1", "controller": true});
    let valid = json!({"metadata": {
        "name": "a.b", "generateName": "a-", "namespace": "ns", "finalizers": ["no-slash"],
        "labels": {"example.org/Key": ""}, "annotations": {"Example.org/a": "any text"},
        "ownerReferences": [owner],
    }});
    assert_eq!(validate_metadata(&valid, NameRule::DnsSubdomain), []);
    for (field, value) in [
        ("name", json!("")),
        ("name", json!("Upper")),
        ("namespace", json!("a.b")),
        ("labels", json!({"a/b/c": ""})),
        ("labels", json!({"a": "x".repeat(64)})),
        ("annotations", json!({"a": "x".repeat(256 << 10)})),
        ("finalizers", json!(["orphan", "foregroundDeletion"])),
        ("ownerReferences", json!([owner, owner])),
    ] {
        let mut object = valid.clone();
        object["metadata"][field] = value;
        let errors = validate_metadata(&object, NameRule::DnsSubdomain);
        let paths: Vec<String> = errors.iter().map(|error| error.path.to_string()).collect();
        assert_eq!(paths, [format!("metadata.{field}")]);
    }
}
