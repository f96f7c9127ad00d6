//! Foresees what a ClusterClass's patches will make of a template.
//!
//! Cluster API does the real patching. The plan only has to know a few fields beforehand, such as
//! the credentials and floating IPs. A patch that cannot be foreseen marks its path as unknown.

mod template;

use machinery::yaml;
use serde_json::{Value, json};

use crate::document::{self, Document};
use crate::fields::NOT_SUPPORTED;
use crate::tree::Tree;
use crate::{Fault, Origin, cluster};

pub(crate) const SPEC_POINTER: &str = "/spec/template/spec";

/// The spec of an object, as far as it is known.
pub(crate) struct Spec {
    pub(crate) tree: Tree,
    /// Dotted paths, each with the patch that may change it.
    unknown: Vec<(String, Origin)>,
}

impl Spec {
    pub(crate) fn written(document: &Document, path: &str) -> Self {
        let tree = document.tree.get(path).cloned();
        Self {
            tree: tree.unwrap_or_else(|| Tree::empty_map(&document.tree.origin.field(path))),
            unknown: Vec::new(),
        }
    }

    /// The patch, if any, that may change something at, above or below a dotted path.
    pub(crate) fn unforeseen(&self, path: &str) -> Option<&Origin> {
        let related = |other: &str| {
            let mut pairs = other.split_terminator('.').zip(path.split('.'));
            pairs.all(|(a, b)| a == b)
        };
        let found = self.unknown.iter().find(|(other, _)| related(other));
        found.map(|(_, origin)| origin)
    }

    /// What is at a dotted path, unless a patch may replace or remove it as a whole.
    pub(crate) fn surely_has(&self, path: &str) -> Option<&Tree> {
        let below = format!("{path}.");
        let mut others = self.unknown.iter().map(|(other, _)| other);
        let may_go =
            others.any(|other| other.is_empty() || below.starts_with(&format!("{other}.")));
        self.tree.get(path).filter(|_| !may_go)
    }

    fn patch(&mut self, operation: &Tree, variables: &Value, is_certain: bool) {
        let pointer = operation.text_at("path").unwrap_or_default();
        let path = match pointer.strip_prefix(SPEC_POINTER) {
            Some(rest) => rest.trim_start_matches('/').replace('/', "."),
            None if SPEC_POINTER.starts_with(pointer) => String::new(),
            None => return,
        };
        let is_index = |key: &str| key == "-" || key.parse::<usize>().is_ok();
        let is_plain = (1..yaml::MAX_DEPTH).contains(&path.split_terminator('.').count())
            && !path.split('.').any(is_index);
        if is_certain && is_plain {
            if operation.text_at("op") == Some("remove") {
                self.tree.take(&path);
                return;
            }
            if let Some(value) = patch_value(operation, variables) {
                return self.tree.set(&path, Tree::new(value, &operation.origin));
            }
        }
        self.unknown.push((path, operation.origin.clone()));
    }
}

/// What a template is used for, which patches select on.
#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    Infrastructure,
    ControlPlane,
    Workers(&'a str),
}

pub(crate) struct Class<'a> {
    pub(crate) document: &'a Document,
    cluster: &'a Document,
}

impl<'a> Class<'a> {
    pub(crate) fn find(
        cluster: &'a Document,
        topology: &Tree,
        documents: &'a [Document],
    ) -> Result<Self, Fault> {
        let reference = topology.get("classRef").or(topology.get("class"));
        let missing = || topology.origin.field("classRef").fault("is required");
        let document =
            document::require(documents, "ClusterClass", reference.ok_or_else(missing)?)?;
        let namespace = topology
            .get("classRef.namespace")
            .or(topology.get("classNamespace"));
        if let Some(namespace) = namespace.filter(|tree| !tree.is_empty())
            && namespace.to_value().as_str() != cluster.tree.text_at("metadata.namespace")
        {
            return Err(namespace.fault("must be the Cluster's namespace"));
        }
        let mut patches = document.tree.items_at("spec.patches").iter();
        match patches.find_map(|patch| patch.get("external")) {
            Some(external) => {
                Err(external.fault(format!("runtime extensions are {NOT_SUPPORTED}")))
            }
            None => Ok(Self { document, cluster }),
        }
    }

    pub(crate) fn patched(&self, template: &Document, role: Role, overrides: &[Tree]) -> Spec {
        let variables = self.variables(role, overrides);
        let mut spec = Spec::written(template, "spec.template.spec");
        for patch in self.document.tree.items_at("spec.patches") {
            let condition =
                template::render(patch.text_at("enabledIf").unwrap_or("true"), &variables);
            if condition.as_ref().is_some_and(|text| text.trim() != "true") {
                continue;
            }
            let definitions = patch.items_at("definitions").iter();
            for definition in definitions.filter(|definition| selects(definition, template, role)) {
                for operation in definition.items_at("jsonPatches") {
                    spec.patch(operation, &variables, condition.is_some());
                }
            }
        }
        spec
    }

    /// The Cluster's variables over the class's defaults.
    fn variables(&self, role: Role, overrides: &[Tree]) -> Value {
        let named = |variable: &Tree, path: &str| {
            Some((
                variable.text_at("name")?.to_owned(),
                variable.get(path)?.to_value(),
            ))
        };
        let declared = self.document.tree.items_at("spec.variables").iter();
        let schemas: Value = declared
            .filter_map(|variable| named(variable, "schema.openAPIV3Schema"))
            .collect();
        let namespace = self.cluster.tree.text_at("metadata.namespace");
        let version = self.cluster.tree.text_at("spec.topology.version");
        let version = json!({"version": version.map(cluster::with_v)});
        let mut builtin = json!({
            "cluster": {"name": self.cluster.name, "namespace": namespace, "topology": version},
        });
        match role {
            Role::Infrastructure => {}
            Role::ControlPlane => builtin["controlPlane"] = version,
            Role::Workers(_) => builtin["machineDeployment"] = version,
        }
        let given = self.cluster.tree.items_at("spec.topology.variables").iter();
        let mut values: Value = given
            .chain(overrides)
            .filter_map(|variable| named(variable, "value"))
            .chain([("builtin".to_owned(), builtin)])
            .collect();
        fill_defaults(&mut values, &schemas);
        values
    }
}

fn fill_defaults(value: &mut Value, properties: &Value) {
    let (Some(members), Some(properties)) = (value.as_object_mut(), properties.as_object()) else {
        return;
    };
    for (name, schema) in properties {
        if let Some(default) = schema.get("default") {
            members.entry(name).or_insert_with(|| default.clone());
        }
        if let Some(member) = members.get_mut(name) {
            fill_defaults(member, &schema["properties"]);
        }
    }
}

fn selects(definition: &Tree, template: &Document, role: Role) -> bool {
    let flag = |name| definition.flag_at(&format!("selector.matchResources.{name}")) == Some(true);
    let has_role = match role {
        Role::Infrastructure => flag("infrastructureCluster"),
        Role::ControlPlane => flag("controlPlane"),
        Role::Workers(class) => definition
            .items_at("selector.matchResources.machineDeploymentClass.names")
            .iter()
            .filter_map(|name| name.scalar()?.as_str())
            .any(
                |name| match (name.strip_prefix('*'), name.strip_suffix('*')) {
                    (Some(end), _) => class.ends_with(end),
                    (_, Some(start)) => class.starts_with(start),
                    _ => class == name,
                },
            ),
    };
    has_role
        && definition.text_at("selector.kind") == Some(&template.kind)
        && definition.text_at("selector.apiVersion") == Some(&template.api_version)
}

fn patch_value(operation: &Tree, variables: &Value) -> Option<Value> {
    if let Some(name) = operation.text_at("valueFrom.variable") {
        let value = template::variable(name, variables)?;
        (!value.is_null()).then(|| value.clone())
    } else if let Some(text) = operation.text_at("valueFrom.template") {
        yaml::from_str(&template::render(text, variables)?).ok()
    } else {
        operation.get("value").map(Tree::to_value)
    }
}
