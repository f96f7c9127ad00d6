use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;

fn failure(text: &str) -> (Option<usize>, Problem) {
    let error = from_str(text).unwrap_err();
    (error.line, error.problem)
}

#[test]
fn scalars_have_the_types_that_kubectl_gives_them() {
    for (text, expected) in [
        ("yes", json!(true)),
        ("on", json!(true)),
        ("n", json!(false)),
        ("yEs", json!("yEs")),
        ("~", json!(null)),
        ("0644", json!(420)),
        ("0x1F", json!(31)),
        ("-0b11", json!(-3)),
        ("1_000", json!(1000)),
        (".1_1", json!(0.11)),
        (".1_", json!(".1_")),
        ("089", json!(89)),
        ("1e3", json!(1000)),
        ("1.30", json!(1.3)),
        ("1234e567", json!("1234e567")),
        ("-inf", json!("-inf")),
        ("1.34.3", json!("1.34.3")),
        ("12:30", json!("12:30")),
        ("2026-01-02", json!("2026-01-02")),
        ("18446744073709551615", json!(u64::MAX)),
        ("'0644'", json!("0644")),
        ("!!str 12", json!("12")),
        ("!!binary aGk=", json!("hi")),
    ] {
        let read = from_str(&format!("key: {text}")).unwrap();
        assert_eq!(read, json!({"key": expected}), "{text}");
    }
    assert_eq!(from_str("on: 1").unwrap(), json!({"true": 1}));
}

#[test]
fn merges_yield_to_written_keys_and_to_earlier_merges() {
    let text = "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc:\n  p: 3\n  <<: [*a, *b]\n";
    assert_eq!(
        from_str(text).unwrap()["c"],
        json!({"p": 3, "q": 1, "r": 2})
    );
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let clean = "# note\na: |\n  one\n  two\nb: [1]\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(node(&windows).unwrap(), node(clean).unwrap());
}

#[test]
fn json_is_read_too() {
    let text = "{\n\t\"a\":[1,\"\\ud83d\\ude00\\/\"],\n\t\"b\":{\"c\":null}\n}";
    assert_eq!(
        from_str(text).unwrap(),
        json!({"a": [1, "😀/"], "b": {"c": null}})
    );
}

#[test]
fn empty_documents_are_skipped() {
    let text = "---\n# nothing\n---\na: 1\n---\n---\nb: 2\n";
    assert_eq!(documents(text).unwrap(), [json!({"a": 1}), json!({"b": 2})]);
    assert_eq!(failure(text), (Some(7), Problem::SeveralDocuments));
    assert_eq!(from_str("# nothing").unwrap(), Value::Null);
}

#[test]
fn nodes_keep_lines_and_spelling() {
    let root = node("\nauth:\n  password: 0089\n").unwrap().unwrap();
    let password = root.get("auth").unwrap().entry("password").unwrap();
    assert_eq!((password.line, password.node.text()), (3, Some("0089")));
}

#[test]
fn errors_give_the_line_and_never_the_text() {
    for value in [
        "@hunter2",
        "*hunter2",
        "!hunter2",
        "\"hunter2\\q\"",
        "hunter2: x",
        "{{ hunter2 }}",
        "{hunter2: 1, hunter2: 2}",
    ] {
        let error = from_str(&format!("user: me\npassword: {value}")).unwrap_err();
        let message = format!("{error} {error:?}");
        assert!(message.starts_with("line 2: "), "{value}: {message}");
        assert!(!message.contains("hunter2") && !message.contains('@'));
    }
    assert_eq!(
        failure("a: 1\nb: 2\na: 3"),
        (Some(3), Problem::RepeatedKey { first: 1 })
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = |depth: usize| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
    assert!(from_str(&nested(MAX_DEPTH)).is_ok());
    assert_eq!(failure(&nested(MAX_DEPTH + 1)).1, Problem::TooDeep);
    assert_eq!(failure(&nested(100_000)).1, Problem::TooDeep);
    assert_eq!(failure(&" ".repeat(MAX_BYTES + 1)).1, Problem::TooLarge);
    assert_eq!(failure("a: &a [*a]").1, Problem::UnusableAlias);

    let mut doubling = "k0: &k0 [x, x]\n".to_owned();
    for level in 1..40 {
        doubling += &format!("k{level}: &k{level} [*k{0}, *k{0}]\n", level - 1);
    }
    assert_eq!(failure(&doubling).1, Problem::TooManyValues);
}

#[test]
fn strings_that_go_would_retype_are_quoted() {
    for text in ["0089123", "y", "off", "1_000", "1e5", "0o7", "null", ".5"] {
        let written = to_string(&json!({text: text})).unwrap();
        assert_eq!(written, format!("\"{text}\": \"{text}\"\n"));
    }
    let written = to_string(&json!({"a": "one\u{2028}two\n"})).unwrap();
    assert!(written.is_ascii(), "{written}");
}

fn awkward_value() -> impl Strategy<Value = Value> {
    let text = "[-+._0189eExyn~ \t\r\n:#'\"\\\\{}$<|>&*!%é\u{0}\u{85}\u{feff}]{0,7}";
    let leaf = prop_oneof![
        6 => text.prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn what_is_written_is_read_back(value in awkward_value()) {
        let written = to_string(&value).unwrap();
        prop_assert_eq!(from_str(&written), Ok(value), "{}", written);
    }
}
