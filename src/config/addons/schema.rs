//! The JSON Schemas of the values' `addons` and `autoscaler`.

use std::path::Path;

use serde_json::Value;

use super::overrides::Reader;
use super::switches::{Circumstances, Switches};
use super::{autoscaler, catalogue};
use crate::fields::schema::{describe, nullable};
use crate::tree::Tree;

pub(crate) fn addons() -> Value {
    let entries = catalogue::entries().unwrap();
    let written = &Tree::empty_map(&catalogue::origin());
    let circumstances = Circumstances {
        askers: Vec::new(),
        displaced_by: None,
    };
    let reader = Reader {
        entries,
        written,
        switches: &Switches::decide(entries, written, &circumstances),
        dir: Path::new(""),
        minor: None,
    };
    nullable(describe(|fields| reader.read(fields)).1)
}

pub(crate) fn autoscaler() -> Value {
    nullable(describe(autoscaler::read).1)
}
