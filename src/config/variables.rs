//! The values of clusterctl's `${VARIABLE}`s, and where each comes from.

mod clusterctl;
mod function;
mod substitution;

use std::collections::{BTreeMap, BTreeSet};

use self::clusterctl::Configuration;
pub(crate) use self::substitution::Expanded;
use crate::directory::Source;
use crate::{Error, Fault, Origin, identity};

/// What `clusterctl generate cluster` takes without its flags.
const COUNTS: [(&str, &str); 2] = [
    ("CONTROL_PLANE_MACHINE_COUNT", "1"),
    ("WORKER_MACHINE_COUNT", "0"),
];
/// clusterctl always sets these itself, so its configuration has no say in them.
const PER_CLUSTER: [&str; 2] = ["CLUSTER_NAME", "NAMESPACE"];

type Values = BTreeMap<String, String>;

/// The sources are in the order in which they are asked.
pub(crate) struct Variables<'a> {
    fixed: Values,
    environment: &'a Values,
    settings: &'a Values,
    /// Read when a file first has a variable, so that it cannot fail a directory that has none.
    clusterctl: Option<Configuration>,
    filled_in: Values,
    /// The first use of each variable that has neither a value nor a default.
    pub(crate) unset: BTreeMap<String, Origin>,
    /// The variables that a user may not expect to be set, by who set them.
    surprises: BTreeMap<String, BTreeSet<String>>,
}

impl<'a> Variables<'a> {
    pub(crate) fn new(environment: &'a Values, settings: &'a Values) -> Self {
        let filled_in = identity::FILLED_IN.iter().chain(&COUNTS);
        Self {
            fixed: Values::new(),
            environment,
            settings,
            clusterctl: None,
            filled_in: filled_in
                .map(|&(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            unset: BTreeMap::new(),
            surprises: BTreeMap::new(),
        }
    }

    /// Sets what the variable is, whatever else says.
    pub(crate) fn fix(&mut self, name: &str, value: &str) {
        self.fixed.insert(name.to_owned(), value.to_owned());
    }

    /// Sets what the variable is unless the user has set it.
    pub(crate) fn fill_in(&mut self, name: &str, value: &str) {
        self.filled_in.insert(name.to_owned(), value.to_owned());
    }

    pub(crate) fn expand(&mut self, source: &Source) -> Result<Expanded, Error> {
        if self.clusterctl.is_none() && source.text.contains("${") {
            self.clusterctl = Some(Configuration::find(self.environment)?);
        }
        Ok(substitution::expand(source, self)?)
    }

    /// Lines for the plan. They show no value of the user's, which may be a secret.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        self.surprises.iter().map(|(source, names)| {
            let names = Vec::from_iter(names.iter().map(String::as_str));
            format!("Variables from {source}: {}", names.join(", "))
        })
    }

    /// One fault for each variable that is missing.
    pub(crate) fn faults(&self) -> Vec<Fault> {
        let fault = |(name, origin): (&String, &Origin)| {
            origin.fault(format!(
                "{name} is not set; export it, or add it to `variables` in capo-boot.yaml"
            ))
        };
        self.unset.iter().map(fault).collect()
    }

    fn get(&mut self, name: &str, has_default: bool) -> Result<Option<String>, Fault> {
        // clusterctl looks for `${flavor}` in FLAVOR.
        let capitals = name.to_uppercase();
        let mut given = [&self.fixed, self.environment, self.settings].into_iter();
        let given = given.find_map(|values| values.get(name).or(values.get(&capitals)));
        if let Some(value) = given {
            return Ok(Some(value.clone()));
        }
        let name = capitals.as_str();
        if let Some(configuration) = &self.clusterctl
            && !PER_CLUSTER.contains(&name)
            && let Some((value, file)) = configuration.get(name)?
        {
            self.surprises.entry(file).or_default().insert(capitals);
            return Ok(Some(value));
        }
        // The template's own name for the cloud may be the one in its Secret.
        if has_default && name == "OPENSTACK_CLOUD" {
            return Ok(None);
        }
        if let Some((_, count)) = COUNTS.iter().find(|(known, _)| *known == name) {
            let defaults = self.surprises.entry("clusterctl's defaults".to_owned());
            defaults.or_default().insert(format!("{name}={count}"));
        }
        Ok(self.filled_in.get(name).cloned())
    }
}
