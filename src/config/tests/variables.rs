use std::collections::BTreeMap;

use crate::Origin;
use crate::directory::Source;
use crate::variables::Variables;

fn expand(text: &str) -> Result<serde_json::Value, String> {
    let values = [
        ("V", "v1.34.3"),
        ("EMPTY", ""),
        ("RAW", "$$ ${V}"),
        ("LINES", "\n - a\n - b"),
    ];
    let mut variables = Variables {
        values: values
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into(),
        unset: BTreeMap::new(),
    };
    let source = Source {
        origin: Origin::file("f"),
        text: text.to_owned(),
    };
    let expanded = variables
        .expand(&source)
        .map_err(|fault| fault.to_string())?;
    if let Some(fault) = variables.faults().first() {
        return Err(fault.to_string());
    }
    let documents = expanded.documents().map_err(|fault| fault.to_string())?;
    Ok(documents[0].to_value())
}

#[test]
fn substitution_follows_clusterctl() {
    for (text, expected) in [
        ("${V} ${ V }", "v1.34.3 v1.34.3"),
        (
            "$V $$ $${V} $$$V \\n {{ a }} }",
            "$V $ ${V} $$V \\n {{ a }} }",
        ),
        ("${EMPTY}", ""),
        ("${EMPTY:=a}${UNSET:-b}${UNSET=c}${UNSET:=}", "abc"),
        ("${UNSET:=\"\"}", "\"\""),
        ("${UNSET:=${V}-é}", "v1.34.3-é"),
        ("${V:=${UNSET}}", "v1.34.3"),
        (
            "${V%.*} ${V%%.*} ${V#v} ${V#*.} ${V##*.} ${V%x}",
            "v1.34 v1 1.34.3 34.3 3 v1.34.3",
        ),
        ("${RAW}", "$$ ${V}"),
    ] {
        assert_eq!(expand(&format!("'{text}'")).unwrap(), expected, "{text}");
    }
}

#[test]
fn anything_else_is_refused_with_its_line() {
    let deep = format!("{}{}", "${A:=".repeat(10_000), "}".repeat(10_000));
    for text in [
        "${V/a/b}", "${#V}", "${}", "${V", "${V:=a", "${V%[a]}", "${UNSET}", &deep,
    ] {
        let message = expand(&format!("a: 1\nb: {text}\n")).unwrap_err();
        assert!(message.starts_with("f:2: "), "{text}: {message}");
    }
}

#[test]
fn lines_are_the_files_own_after_a_value_of_several() {
    assert_eq!(
        expand("a: ${LINES}\nb: 1\nb: 2").unwrap_err(),
        "f:3: this key is already set on line 2"
    );
}
