//! kube-apiserver's answers, a file for each topic: a line that heads each case, then one a step.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::answer::MESSAGE;
use super::case::Case;
use super::directory;

/// The lines of answers, by heading.
type Recording = BTreeMap<String, String>;

/// `None` if the case is new or has changed.
pub(super) fn read(case: &Case) -> Option<Vec<Value>> {
    let lines = load(&case.topic).remove(&heading(case))?;
    let parse = |line| serde_json::from_str(line).unwrap();
    Some(lines.lines().map(parse).collect())
}

pub(super) fn write(case: &Case, answers: &[Value]) {
    let mut recording = load(&case.topic);
    recording.insert(heading(case), lines(answers).collect());
    save(&case.topic, &recording);
}

/// Stands for answers that are too many to keep.
pub(super) fn digest(answers: &[Value]) -> Value {
    json!({"answers": answers.len(), "checksum": checksum(lines(answers))})
}

fn lines(answers: &[Value]) -> impl Iterator<Item = String> {
    answers.iter().cloned().map(|mut answer| {
        answer.as_object_mut().unwrap().remove(MESSAGE);
        format!("{answer}\n")
    })
}

fn checksum(texts: impl Iterator<Item = String>) -> String {
    let mut checksum = flate2::Crc::new();
    texts.for_each(|text| checksum.update(text.as_bytes()));
    format!("{:08x}", checksum.sum())
}

/// Drops the answers to cases that have changed or gone.
pub(super) fn keep_only(cases: &[Case]) {
    for cases in cases.chunk_by(|one, other| one.topic == other.topic) {
        let headings = Vec::from_iter(cases.iter().map(heading));
        let mut recording = load(&cases[0].topic);
        recording.retain(|heading, _| headings.contains(heading));
        save(&cases[0].topic, &recording);
    }
}

/// A JSON string, which no answer is.
fn heading(case: &Case) -> String {
    let steps = case.steps.iter().map(|step| step.source.to_string());
    Value::from(format!("{} #{}", case.name, checksum(steps))).to_string()
}

fn load(topic: &str) -> Recording {
    let path = directory("recorded").join(format!("{topic}.jsonl"));
    let text = fs::read_to_string(path).unwrap_or_default();
    let mut recording = Recording::new();
    let mut heading = "";
    for line in text.split_inclusive('\n') {
        if line.starts_with('"') {
            heading = line.trim_end();
        } else {
            *recording.entry(heading.to_owned()).or_default() += line;
        }
    }
    recording
}

fn save(topic: &str, recording: &Recording) {
    let cases = recording.iter();
    let text = String::from_iter(cases.map(|(heading, lines)| format!("{heading}\n{lines}")));
    fs::write(directory("recorded").join(format!("{topic}.jsonl")), text).unwrap();
}
