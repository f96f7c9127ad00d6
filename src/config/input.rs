//! Turns `cluster.yaml` and `manifests/` into the documents of one cluster in one namespace.

use std::collections::BTreeSet;

use crate::directory::{Directory, Source};
use crate::document::{self, Document};
use crate::settings::{Named, Settings};
use crate::tree::Tree;
use crate::variables::{Expanded, Variables};
use crate::{Error, Fault, Origin, Request, error, scalars, values};

const DEFAULT_NAMESPACE: &str = "default";

#[derive(Default)]
pub(crate) struct Input {
    pub(crate) is_values: bool,
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) documents: Vec<Document>,
    /// The `addons` key of the values.
    pub(crate) addons: Option<Tree>,
    /// The `autoscaler` key of the values.
    pub(crate) autoscaler: Option<Tree>,
    /// Where the values ask for `authWebhook: k8s-keystone-auth`.
    pub(crate) keystone_webhook: Option<Origin>,
    pub(crate) credentials: values::Credentials,
    etcd_key: Option<values::etcd_key::Demand>,
}

impl Input {
    pub(crate) fn read(
        directory: &Directory,
        request: &Request,
        settings: &Settings,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let source = cluster_file(directory)?;
        let has_more = !request.values_files.is_empty()
            || !request.assignments.is_empty()
            || !request.text_assignments.is_empty();
        if source.text.trim().is_empty() && !has_more {
            let message = "is empty; it must hold values or manifests";
            return Err(source.origin.fault(message).into());
        }
        let wishes = Wishes::new(directory, request, settings)?;
        let mut variables = Variables::new(&request.environment, &settings.variables);
        variables.fill_in("NAMESPACE", wishes.default_namespace());
        if let Ok(name) = &wishes.default_name {
            variables.fill_in("CLUSTER_NAME", name);
        }
        for (variable, wish) in [
            ("CLUSTER_NAME", &wishes.name),
            ("NAMESPACE", &wishes.namespace),
        ] {
            if let Some(wish) = wish {
                variables.fix(variable, &wish.name);
            }
        }
        let extras = directory.folder("manifests", notes)?;

        let mut input = if holds_manifests(&source) {
            values::sources::refuse_any(request)?;
            notes.insert(0, "cluster.yaml holds Cluster API manifests".to_owned());
            let expanded = variables.expand(&source)?;
            if !variables.unset.is_empty() {
                // So that one error names the variables that any file lacks.
                expand_all(&extras, &mut variables, &wishes)?;
            }
            Self::from_manifests(&source, Document::all(expanded.documents()?)?, &wishes)?
        } else {
            notes.insert(
                0,
                "cluster.yaml holds values of the openstack-cluster chart".to_owned(),
            );
            Self::from_values(&source, request, settings, &wishes, notes)?
        };

        // Where cluster.yaml spells these out, manifests/ follows it.
        for (variable, value) in [
            ("CLUSTER_NAME", &input.name),
            ("NAMESPACE", &input.namespace),
        ] {
            let is_used = !input.is_values && source.text.contains(&format!("${{{variable}"));
            if !is_used {
                variables.fix(variable, value);
            }
        }
        for expanded in expand_all(&extras, &mut variables, &wishes)? {
            input
                .documents
                .extend(Document::all(expanded.documents()?)?);
        }
        notes.extend(variables.notes());
        if let Some(demand) = input.etcd_key.take() {
            demand.meet(&mut input.documents)?;
        }
        input.place_in_namespace()?;
        Ok(input)
    }

    fn from_values(
        source: &Source,
        request: &Request,
        settings: &Settings,
        wishes: &Wishes,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let mut merged = values::sources::merge(source, request, notes)?;
        if let Some(image) = &settings.machine_image {
            image.offer_to(&mut merged);
        }
        let name = wishes.default_name.clone()?;
        let rendered = values::render(merged, &name, &source.origin, notes)?;
        Ok(Self {
            is_values: true,
            name,
            namespace: wishes.default_namespace().to_owned(),
            documents: rendered.documents,
            addons: rendered.addons,
            autoscaler: rendered.autoscaler,
            keystone_webhook: rendered.keystone_webhook,
            credentials: rendered.credentials,
            etcd_key: rendered.etcd_key,
        })
    }

    fn from_manifests(
        source: &Source,
        documents: Vec<Document>,
        wishes: &Wishes,
    ) -> Result<Self, Fault> {
        let cluster = documents.iter().find(|document| document.kind == "Cluster");
        let cluster = cluster.ok_or_else(|| {
            let kinds = BTreeSet::from_iter(documents.iter().map(|it| it.kind.as_str()));
            let kinds = Vec::from_iter(kinds).join(", ");
            let message = format!("no object has `kind: Cluster`; the kinds here are: {kinds}");
            source.origin.fault(message)
        })?;
        let agreed = |path: &str, wish: &Option<Named>| -> Result<Option<String>, Fault> {
            let Some(written) = cluster.tree.get(path).filter(|tree| !tree.is_empty()) else {
                return Ok(None);
            };
            let name = scalars::label(written)?;
            match wish {
                Some(wish) if wish.name != name => Err(written.fault(format!(
                    "is {name}, but {} asks for {}",
                    wish.origin, wish.name
                ))),
                _ => Ok(Some(name)),
            }
        };
        let namespace = agreed("metadata.namespace", &wishes.namespace)?;
        Ok(Self {
            is_values: false,
            name: agreed("metadata.name", &wishes.name)?.unwrap_or_default(),
            namespace: namespace.unwrap_or_else(|| wishes.default_namespace().to_owned()),
            documents,
            ..Self::default()
        })
    }

    fn place_in_namespace(&mut self) -> Result<(), Error> {
        let namespace = self.namespace.as_str();
        let bare_namespace = Document::new("v1", "Namespace", namespace, &Origin::file(""));
        self.documents.retain(|document| {
            document.kind != "Namespace"
                || document.tree.to_value() != bare_namespace.tree.to_value()
        });
        let mut faults = Vec::new();
        for document in &mut self.documents {
            let written = document.tree.get("metadata.namespace");
            if document.kind == "Namespace" {
                faults.push(document.tree.fault(format!(
                    "capo-boot makes the namespace {namespace} itself, with nothing but its name"
                )));
            } else if let Some(other) = written.filter(|tree| !tree.is_empty())
                && scalars::text(other).as_deref() != Ok(namespace)
            {
                faults.push(other.fault(format!("must be the Cluster's namespace, {namespace}")));
            }
            document.tree.put("metadata.namespace", namespace);
        }
        faults.extend(document::duplicates(&self.documents));
        error::report(faults)
    }
}

/// The name and namespace that the user asked for outside of `cluster.yaml`.
struct Wishes {
    name: Option<Named>,
    namespace: Option<Named>,
    /// The directory's name is only a fault if it is needed.
    default_name: Result<String, Fault>,
}

impl Wishes {
    fn new(directory: &Directory, request: &Request, settings: &Settings) -> Result<Self, Fault> {
        let origin = Origin::file("--name");
        let name = match request.name.clone() {
            Some(name) if scalars::is_label(&name) => Some(Named { name, origin }),
            Some(_) => return Err(origin.fault(scalars::LABEL_RULE)),
            None => settings.name.clone(),
        };
        let default_name = match (&name, directory.base_name()) {
            (Some(wish), _) => Ok(wish.name.clone()),
            (None, base) if scalars::is_label(&base) => Ok(base),
            (None, _) => Err(Origin::file(&directory.path.to_string_lossy()).fault(format!(
                "the directory's name is the cluster's, so it {}; or choose another with --name, \
                 or with `name` in capo-boot.yaml",
                scalars::LABEL_RULE
            ))),
        };
        Ok(Self {
            name,
            namespace: settings.namespace.clone(),
            default_name,
        })
    }

    fn default_namespace(&self) -> &str {
        self.namespace
            .as_ref()
            .map_or(DEFAULT_NAMESPACE, |wish| &wish.name)
    }
}

fn cluster_file(directory: &Directory) -> Result<Source, Error> {
    directory.file("cluster")?.ok_or_else(|| {
        let origin = Origin::file(&directory.path.to_string_lossy());
        origin
            .fault("there is no cluster.yaml or install-config.yaml")
            .into()
    })
}

/// A template need not be YAML until its variables are substituted.
fn holds_manifests(source: &Source) -> bool {
    let marks = ["apiVersion", "kind"];
    match source.documents() {
        Ok(documents) => {
            let is_object = |tree: &Tree| marks.iter().any(|mark| tree.get(mark).is_some());
            documents.iter().any(is_object)
        }
        Err(_) => {
            let mut keys = source.text.lines().filter_map(|line| line.split_once(':'));
            keys.any(|(key, _)| marks.contains(&key))
        }
    }
}

/// Fails if any variable is unset, in these files or in one expanded before.
fn expand_all(
    sources: &[Source],
    variables: &mut Variables,
    wishes: &Wishes,
) -> Result<Vec<Expanded>, Error> {
    let expanded = sources.iter().map(|source| variables.expand(source));
    let expanded = expanded.collect::<Result<_, _>>()?;
    let lacks_name = variables.unset.remove("CLUSTER_NAME").is_some();
    let mut faults = variables.faults();
    faults.extend(wishes.default_name.clone().err().filter(|_| lacks_name));
    error::report(faults).map(|()| expanded)
}
