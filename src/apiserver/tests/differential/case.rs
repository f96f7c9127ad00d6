//! Cases, as their files give them.

use std::collections::BTreeMap;
use std::{fmt, fs};

use serde::Deserialize;
use serde_json::Value;

use super::directory;

pub(super) struct Case {
    pub topic: String,
    pub name: String,
    pub steps: Vec<Step>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Step {
    pub body: Option<Value>,
    /// A merge patch for the body.
    pub edit: Option<Value>,
    /// A body that is sent as it is.
    pub text: Option<String>,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    pub accept: Option<String>,
    pub save: Option<String>,
    pub count: Option<usize>,
    #[serde(default)]
    pub only: Vec<String>,
    #[serde(default)]
    pub says: Vec<String>,
    #[serde(default)]
    pub until: BTreeMap<String, Value>,
    pub differs: Option<Difference>,
    /// The one key that is left.
    #[serde(flatten)]
    pub action: BTreeMap<String, Value>,
    #[serde(skip)]
    pub source: Value,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Difference {
    pub name: String,
    /// JSON pointers into the answer, in which `*` is any one key or index.
    pub at: Vec<String>,
}

impl Case {
    pub(super) fn new(topic: &str, name: &str, steps: &[Value]) -> Self {
        let read = |source: &Value| {
            let step = Step::deserialize(source);
            let mut step = step.unwrap_or_else(|error| panic!("{name}: {error} in {source}"));
            assert_eq!(step.action.len(), 1, "{name}: not one action in {source}");
            step.source = source.clone();
            step.source.as_object_mut().unwrap().remove("differs");
            step
        };
        Self {
            topic: topic.to_owned(),
            name: name.to_owned(),
            steps: steps.iter().map(read).collect(),
        }
    }

    pub(super) fn is_random(&self) -> bool {
        self.topic == super::random::TOPIC
    }
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.topic, self.name)
    }
}

pub(super) fn written() -> Vec<Case> {
    let mut cases = Vec::new();
    for file in fs::read_dir(directory("cases")).unwrap() {
        let path = file.unwrap().path();
        let topic = path.file_stem().unwrap().to_str().unwrap();
        let document = machinery::yaml::from_str(&fs::read_to_string(&path).unwrap());
        let document = document.unwrap_or_else(|error| panic!("{topic}: {error}"));
        for (name, steps) in document.as_object().unwrap() {
            if !name.starts_with('.') {
                cases.push(Case::new(topic, name, steps.as_array().unwrap()));
            }
        }
    }
    cases.sort_by_key(Case::to_string);
    cases
}
