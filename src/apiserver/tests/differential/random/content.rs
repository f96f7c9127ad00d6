//! Random objects and patches, from few enough values that managers keep meeting.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const WORDS: [&str; 3] = ["x", "y", "z"];
const FINALIZERS: [&str; 2] = ["example.test/x", "example.test/y"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Widget,
    ConfigMap,
    Secret,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Widget => "Widget",
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
        }
    }

    pub(super) fn collection(self) -> &'static str {
        match self {
            Self::Widget => "$widgets",
            Self::ConfigMap => "$core/configmaps",
            Self::Secret => "$core/secrets",
        }
    }
}

/// Every type of list and map, with defaults, a bound and a rule.
pub(super) fn widget_spec() -> Value {
    let text = json!({"type": "string"});
    let port = json!({
        "type": "object",
        "required": ["name"],
        "properties": {
            "name": text,
            "number": {"type": "integer"},
            "protocol": {"type": "string", "default": "x"},
        },
    });
    let serial =
        json!({"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]});
    json!({
        "type": "object",
        "properties": {
            "size": {"type": "integer", "maximum": 8},
            "shape": {"type": "string", "default": "x"},
            "serial": serial,
            "inner": {"type": "object", "properties": {"x": text, "y": text, "z": text}},
            "map": {"type": "object", "additionalProperties": text},
            "whole": {"type": "object", "additionalProperties": text, "x-kubernetes-map-type": "atomic"},
            "list": {"type": "array", "items": text},
            "set": {"type": "array", "items": text, "x-kubernetes-list-type": "set"},
            "ports": {
                "type": "array",
                "items": port,
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["name"],
            },
            "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        },
    })
}

pub(super) struct Content {
    rng: Rng,
    pub kind: Kind,
    name: &'static str,
}

impl Content {
    pub(super) fn new(rng: Rng, kind: Kind, name: &'static str) -> Self {
        Self { rng, kind, name }
    }

    pub(super) fn path(&self) -> String {
        format!("{}/{}", self.kind.collection(), self.name)
    }

    pub(super) fn object(&mut self) -> Value {
        let mut object = self.fields();
        object["apiVersion"] = match self.kind {
            Kind::Widget => "$group/v1".into(),
            _ => "v1".into(),
        };
        object["kind"] = self.kind.name().into();
        object["metadata"]["name"] = self.name.into();
        object
    }

    /// A merge patch, which also removes fields.
    pub(super) fn changes(&mut self) -> Value {
        let mut changes = self.fields();
        self.blank_some(&mut changes);
        if self.rng.u8(..3) == 0 {
            changes["metadata"]["finalizers"] = Value::Null;
        }
        changes
    }

    /// A JSON patch, which may not fit the object.
    pub(super) fn operations(&mut self) -> Value {
        let count = self.rng.usize(1..3);
        (0..count).map(|_| self.operation()).collect()
    }

    fn operation(&mut self) -> Value {
        let (maps, lists): (&[&str], &[&str]) = match self.kind {
            Kind::Widget => (
                &["/metadata/labels", "/spec/map", "/spec/inner", "/status"],
                &["/spec/list", "/spec/set"],
            ),
            Kind::ConfigMap => (&["/metadata/labels", "/data"], &["/metadata/absent"]),
            Kind::Secret => (&["/metadata/annotations"], &["/metadata/absent"]),
        };
        let map = self.rng.choice(maps).unwrap();
        let list = self.rng.choice(lists).unwrap();
        let entry = format!("{map}/{}", self.word());
        match self.rng.u8(..10) {
            0..3 => json!({"op": "add", "path": map, "value": self.map()}),
            3 => json!({"op": "add", "path": entry, "value": self.word()}),
            4 => json!({"op": "replace", "path": entry, "value": self.word()}),
            5 => json!({"op": "remove", "path": entry}),
            6 => json!({"op": "test", "path": entry, "value": self.word()}),
            7 => json!({"op": "move", "from": entry, "path": format!("{map}/{}", self.word())}),
            8 => json!({"op": "add", "path": format!("{list}/-"), "value": self.word()}),
            _ => json!({"op": "remove", "path": format!("{list}/0")}),
        }
    }

    fn fields(&mut self) -> Value {
        let mut metadata = json!({"labels": self.map(), "annotations": self.map()});
        if self.rng.u8(..3) == 0 {
            metadata["finalizers"] = self.some(&FINALIZERS).into();
            metadata["ownerReferences"] = self.some(&WORDS).into_iter().map(owner).collect();
        }
        let fields = match self.kind {
            Kind::Widget => json!({"spec": self.spec(), "status": self.loose()}),
            Kind::ConfigMap => json!({"data": self.map(), "binaryData": {"b": self.bytes()}}),
            Kind::Secret => json!({"data": {self.word(): self.bytes()}, "stringData": self.map()}),
        };
        let mut fields = self.thin(fields, 0.7);
        fields["metadata"] = self.thin(metadata, 0.4);
        fields
    }

    fn spec(&mut self) -> Value {
        let names = self.some(&WORDS).into_iter();
        let ports: Value = names.map(|name| self.port(name)).collect();
        let spec = json!({
            "size": self.rng.u8(..10),
            "shape": self.word(),
            "serial": if self.rng.u8(..5) == 0 { "y" } else { "x" },
            "inner": self.map(),
            "map": self.map(),
            "whole": self.map(),
            "list": self.some(&WORDS),
            "set": self.some(&WORDS),
            "ports": ports,
            "free": self.loose(),
        });
        self.thin(spec, 0.3)
    }

    fn port(&mut self, name: &str) -> Value {
        let port = json!({"number": self.rng.u8(..3), "protocol": self.word()});
        let mut port = self.thin(port, 0.5);
        port["name"] = name.into();
        port
    }

    /// For a place that has no schema.
    fn loose(&mut self) -> Value {
        let fields = json!({"x": self.word(), "map": self.map(), "list": self.some(&WORDS)});
        self.thin(fields, 0.5)
    }

    fn map(&mut self) -> Value {
        let keys = self.some(&WORDS).into_iter();
        Map::from_iter(keys.map(|key| (key.to_owned(), self.word().into()))).into()
    }

    fn word(&mut self) -> &'static str {
        self.rng.choice(WORDS).unwrap()
    }

    fn bytes(&mut self) -> &'static str {
        self.rng.choice(["", "eA==", "/wA="]).unwrap()
    }

    fn some(&mut self, choices: &[&'static str]) -> Vec<&'static str> {
        let mut chosen = choices.to_vec();
        self.rng.shuffle(&mut chosen);
        chosen.truncate(self.rng.usize(..=choices.len()));
        chosen
    }

    fn thin(&mut self, mut object: Value, share: f64) -> Value {
        let members = object.as_object_mut().unwrap();
        members.retain(|_, _| self.rng.f64() < share);
        object
    }

    fn blank_some(&mut self, object: &mut Value) {
        for (name, member) in object.as_object_mut().into_iter().flatten() {
            if name != "metadata" && self.rng.u8(..6) == 0 {
                *member = Value::Null;
            }
            self.blank_some(member);
        }
    }
}

/// Of a kind that is not served, so no collector acts on it.
fn owner(name: &str) -> Value {
    json!({"apiVersion": "example.test/v1", "kind": "Absent", "name": name, "uid": name})
}
