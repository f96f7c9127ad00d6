//! Seeded sequences of writes by several managers, to a few objects of three kinds.

mod content;

use fastrand::Rng;
use serde_json::{Value, json};

use super::case::Case;
use content::{Content, Kind};

pub(super) const TOPIC: &str = "random";
pub(super) const SEQUENCES: u64 = 50;
pub(super) const OPERATIONS: usize = 200;
const MANAGERS: [&str; 3] = ["one", "two", "three"];
const NAMES: [&str; 2] = ["a", "b"];

/// The operations, and then every event that they caused.
pub(super) fn sequence(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let kinds = [Kind::Widget, Kind::ConfigMap, Kind::Secret];
    let mut steps = vec![json!({"define": content::widget_spec()})];
    for kind in kinds {
        let path = kind.collection();
        // A watch from a revision misses nothing, however late it is set up.
        steps.push(json!({"post": path, "body": {"metadata": {"name": "first"}}, "save": "first"}));
        let from_first = format!("{path}?resourceVersion=${{first/metadata/resourceVersion}}");
        steps.push(json!({"watch": from_first, "save": kind.name()}));
    }
    for _ in 0..OPERATIONS {
        steps.push(Operation::new(&mut rng).step());
    }
    for kind in kinds {
        steps.push(json!({"post": kind.collection(), "body": {"metadata": {"name": "last"}}}));
        steps.push(json!({"events": kind.name(), "until": {"/object/metadata/name": "last"}}));
    }
    Case::new(TOPIC, &seed.to_string(), &steps)
}

struct Operation {
    content: Content,
    rng: Rng,
    /// The variable that holds the object as it was last seen.
    seen: String,
}

impl Operation {
    fn new(rng: &mut Rng) -> Self {
        let kind = match rng.u8(..10) {
            0..7 => Kind::Widget,
            7..9 => Kind::ConfigMap,
            _ => Kind::Secret,
        };
        let name = rng.choice(NAMES).unwrap();
        Self {
            seen: format!("{}-{name}", kind.name()),
            content: Content::new(rng.fork(), kind, name),
            rng: rng.fork(),
        }
    }

    fn step(mut self) -> Value {
        let mut step = match self.rng.u8(..100) {
            0..8 => {
                json!({"post": self.url(self.content.kind.collection()), "body": self.content.object()})
            }
            8..22 => self.replace(),
            22..40 => self.merge(),
            40..50 => json!({"jsonpatch": self.object_url(), "body": self.content.operations()}),
            50..90 => self.apply(),
            90..97 => self.delete(),
            _ => json!({"get": self.content.path()}),
        };
        step["save"] = self.seen.into();
        step
    }

    fn replace(&mut self) -> Value {
        let url = self.object_url();
        let mut object = self.content.object();
        if self.rng.bool() {
            return json!({"put": url, "body": format!("${{{}}}", self.seen), "edit": object});
        }
        object["metadata"]["resourceVersion"] = self.precondition("resourceVersion");
        json!({"put": url, "body": object})
    }

    fn merge(&mut self) -> Value {
        let mut changes = self.content.changes();
        if self.rng.u8(..8) == 0 {
            changes["metadata"]["resourceVersion"] = self.precondition("resourceVersion");
        }
        if self.content.kind != Kind::Widget && self.rng.bool() {
            json!({"strategic": self.object_url(), "body": changes})
        } else {
            json!({"merge": self.object_url(), "body": changes})
        }
    }

    fn apply(&mut self) -> Value {
        let force = if self.rng.bool() { "&force=true" } else { "" };
        json!({"apply": self.object_url() + force, "body": self.content.object()})
    }

    /// Policies other than the default would race with the collector, so they are dry runs.
    fn delete(&mut self) -> Value {
        let options = match self.rng.u8(..8) {
            0 => json!({"dryRun": ["All"], "propagationPolicy": "Foreground"}),
            1 => json!({"dryRun": ["All"], "propagationPolicy": "Orphan"}),
            2 => json!({"preconditions": {"uid": self.precondition("uid")}}),
            3 => {
                json!({"preconditions": {"resourceVersion": self.precondition("resourceVersion")}})
            }
            _ => json!({}),
        };
        json!({"delete": self.content.path(), "body": options})
    }

    fn precondition(&mut self, field: &str) -> Value {
        if self.rng.u8(..5) == 0 {
            // No object has this for its revision or UID.
            return "1".into();
        }
        format!("${{{}/metadata/{field}}}", self.seen).into()
    }

    fn object_url(&mut self) -> String {
        let is_status = self.content.kind == Kind::Widget && self.rng.u8(..5) == 0;
        self.url(&(self.content.path() + if is_status { "/status" } else { "" }))
    }

    fn url(&mut self, path: &str) -> String {
        let manager = self.rng.choice(MANAGERS).unwrap();
        let is_dry = self.rng.u8(..15) == 0;
        let dry_run = if is_dry { "&dryRun=All" } else { "" };
        format!("{path}?fieldManager={manager}{dry_run}")
    }
}
