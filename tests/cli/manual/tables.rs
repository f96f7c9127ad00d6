//! The tables that repeat a list from the code.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use workflow::check::Check;

use super::page::{Page, entries, project_file};
use crate::support::{CLOUDS, Dir, VALUES, stderr};

/// What the first column has in code spans.
fn names(table: &[Vec<String>]) -> BTreeSet<&str> {
    let spans = table.iter().map(|row| row[0].split('`').skip(1).step_by(2));
    spans.flatten().collect()
}

#[test]
fn the_checks_are_those_of_the_code() {
    let page = Page::read("docs/checks.md");
    for (table, is_skippable) in [(&page.tables[0], false), (&page.tables[1], true)] {
        let checks = Check::ALL.iter();
        let checks = checks.filter(|check| check.is_skippable() == is_skippable);
        assert_eq!(names(table), checks.map(|check| check.name()).collect());
    }
}

#[test]
fn the_add_ons_are_those_of_the_catalogue() {
    let page = Page::read("docs/addons.md");
    let (listed, by_minor) = (&page.tables[0], &page.tables[1]);
    let mut keys = BTreeSet::new();
    for file in entries("manifests/addons") {
        let text = fs::read_to_string(project_file(&file)).unwrap();
        let rows = machinery::yaml::documents(&text).unwrap().remove(0);
        for addon in rows.as_array().into_iter().flatten() {
            let text = |field: &str| addon[field].as_str().unwrap_or_default();
            let Some(row) = listed
                .iter()
                .find(|it| it[0] == format!("`{}`", text("key")))
            else {
                assert!(addon["chart"].is_null(), "{} is not listed", text("name"));
                continue;
            };
            keys.insert(text("key").to_owned());
            if addon["chart"].is_null() {
                continue;
            }
            assert_eq!(row[1], format!("`{}/{}`", text("namespace"), text("name")));
            match &addon["versions"] {
                Value::Object(versions) => {
                    let has_them = |row: &Vec<String>| versions.values().eq(&row[1..row.len() - 1]);
                    assert!(by_minor.iter().any(has_them), "{versions:?}");
                }
                _ => assert_eq!(addon["chart"]["version"], row[2]),
            }
        }
    }
    assert_eq!(names(listed), keys.iter().map(String::as_str).collect());
}

#[test]
fn every_listed_setting_is_known() {
    let page = Page::read("docs/configuration.md");
    let keys = names(page.tables.last().unwrap()).into_iter();
    let keys = BTreeSet::from_iter(keys.filter_map(|key| key.split('.').next()));
    assert!(keys.contains("timeouts"));
    let lines = keys
        .iter()
        .chain(&["unlisted"])
        .map(|key| format!("{key}:\n"));
    let dir = Dir::with(&[
        ("cluster.yaml", VALUES),
        ("clouds.yaml", CLOUDS),
        ("capo-boot.yaml", &String::from_iter(lines)),
    ]);
    let output = dir.run(&["render"]);
    let said = stderr(&output);
    assert!(said.contains("unlisted: unknown key"), "{said}");
    assert_eq!(said.matches("unknown key").count(), 1, "{said}");
}
