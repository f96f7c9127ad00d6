//! Where two servers' answers differ, and whether the case allows it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::answer::MESSAGE;
use super::case::{Case, Step};

/// Later steps mostly repeat the first faults.
const FAULTS_SHOWN: usize = 20;

pub(super) fn faults(case: &Case, theirs: &[Value], ours: &[Value]) -> Vec<String> {
    assert_eq!(theirs.len(), ours.len(), "{case}");
    let steps = case.steps.iter().zip(theirs.iter().zip(ours)).zip(1..);
    let faults = steps.filter_map(|((step, (theirs, ours)), number)| {
        let lines = faults_of_step(step, theirs, ours);
        let request = step.source.to_string();
        let said = [("theirs", theirs), ("ours", ours)].map(|(whose, answer)| {
            let message = answer.get(MESSAGE);
            message.map_or_else(String::new, |text| format!("\n    {whose} says {text}"))
        });
        (!lines.is_empty()).then(|| {
            let (lines, said) = (lines.join("\n    "), said.concat());
            format!("{case}, step {number}: {request:.700}\n    {lines}{said}")
        })
    });
    let shown = if case.is_random() { 1 } else { FAULTS_SHOWN };
    faults.take(shown).collect()
}

fn faults_of_step(step: &Step, theirs: &Value, ours: &Value) -> Vec<String> {
    let mut found = Vec::new();
    differences(String::new(), Some(theirs), Some(ours), &mut found);
    let tolerated = Vec::from_iter(step.differs.iter().flat_map(|differs| &differs.at));
    let gone = tolerated
        .iter()
        .filter(|pattern| !found.iter().any(|(place, _)| is_within(place, pattern)))
        .map(|pattern| format!("{pattern} no longer differs"));
    let untolerated = found
        .iter()
        .filter(|(place, _)| !tolerated.iter().any(|pattern| is_within(place, pattern)))
        .map(|(place, values)| format!("{place}: {values}"));
    gone.chain(untolerated).collect()
}

fn is_within(place: &str, pattern: &str) -> bool {
    let mut segments = place.split('/');
    pattern.split('/').all(|wanted| {
        let segment = segments.next();
        segment.is_some_and(|segment| wanted == "*" || wanted == segment)
    })
}

fn differences(
    place: String,
    theirs: Option<&Value>,
    ours: Option<&Value>,
    found: &mut Vec<(String, String)>,
) {
    match (theirs, ours) {
        _ if theirs == ours || place.strip_prefix('/') == Some(MESSAGE) => {}
        (Some(Value::Object(theirs)), Some(Value::Object(ours))) => {
            for key in BTreeSet::from_iter(theirs.keys().chain(ours.keys())) {
                let place = format!("{place}/{}", key.replace('/', "~1"));
                differences(place, theirs.get(key), ours.get(key), found);
            }
        }
        (Some(Value::Array(theirs)), Some(Value::Array(ours))) if theirs.len() == ours.len() => {
            for (index, (theirs, ours)) in theirs.iter().zip(ours).enumerate() {
                differences(format!("{place}/{index}"), Some(theirs), Some(ours), found);
            }
        }
        _ => {
            let show = |value: Option<&Value>| value.map_or("nothing".into(), Value::to_string);
            let (theirs, ours) = (show(theirs), show(ours));
            found.push((place, format!("theirs {theirs:.700}, ours {ours:.700}")));
        }
    }
}

#[test]
fn a_difference_is_a_fault_unless_tolerated_and_so_is_an_idle_tolerance() {
    use serde_json::json;
    let differs = json!({"name": "any", "at": ["/body/*/name"]});
    let steps = [json!({"get": "/"}), json!({"get": "/", "differs": differs})];
    let case = Case::new("topic", "name", &steps);
    let answer = |code, name| json!({"code": code, "body": [{"name": name}]});
    let count =
        |step: usize, ours| faults_of_step(&case.steps[step], &answer(200, "a"), &ours).len();
    assert_eq!(count(0, answer(200, "a")), 0);
    assert_eq!(count(0, answer(200, "b")), 1);
    assert_eq!(count(1, answer(200, "b")), 0);
    assert_eq!(count(1, answer(200, "a")), 1);
    assert_eq!(count(1, answer(201, "b")), 1);
}
