//! `capo-boot.yaml`: the tool's own settings, for every kind of input.

use std::collections::BTreeMap;
use std::time::Duration;

use openstack::Credentials;

use crate::directory::Directory;
use crate::machine_image::MachineImage;
use crate::premises::Premises;
use crate::tree::Tree;
use crate::{Error, Fault, Origin, fields, scalars};

/// A name, and who asked for it.
#[derive(Clone)]
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) origin: Origin,
}

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) name: Option<Named>,
    pub(crate) namespace: Option<Named>,
    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) addons: Option<Tree>,
    /// The entry of `clouds.yaml` for the cloud controller and CSI.
    pub(crate) addons_cloud: Option<Named>,
    pub(crate) machine_image: Option<MachineImage>,
    pub(crate) premises: Premises,
    pub(crate) timeout: Option<Duration>,
    pub(crate) openshift: Option<Tree>,
    /// The whole file.
    pub(crate) written: Option<Tree>,
}

impl Settings {
    pub(crate) fn read(directory: &Directory, is_away: bool) -> Result<Self, Error> {
        let Some(source) = directory.file("capo-boot")? else {
            return Ok(Self::default());
        };
        let written = source.document()?;
        fields::read(&written, |fields| {
            crate::store::read(fields);
            Self {
                premises: Premises::read(fields, &directory.path, is_away),
                name: fields.optional("name", named),
                namespace: fields.optional("namespace", named),
                variables: fields.optional("variables", variables).unwrap_or_default(),
                addons: fields.optional("addons", scalars::map),
                addons_cloud: fields.optional("addonsCloud", cloud),
                machine_image: fields.raw("machineImage").and_then(|tree| {
                    fields.nested(tree, |fields| MachineImage::read(fields, &directory.path))
                }),
                timeout: fields.section("timeouts", |fields| fields.optional("up", timeout)),
                openshift: fields.optional("openshift", scalars::map),
                written: Some(written.clone()),
            }
        })
    }

    /// The entry that `addonsCloud` names, from wherever CAPO's came.
    pub(crate) fn addon_credentials(
        &self,
        capos: &Credentials,
        notes: &mut Vec<String>,
    ) -> Result<Option<Credentials>, Fault> {
        let Some(cloud) = &self.addons_cloud else {
            return Ok(None);
        };
        let found = capos.sibling(&cloud.name);
        let found = found.map_err(|error| cloud.origin.fault(error.to_string()))?;
        notes.push(format!("The add-ons' credentials: {}", found.source()));
        Ok(Some(found))
    }
}

fn named(tree: &Tree) -> Result<Named, Fault> {
    Ok(Named {
        name: scalars::label(tree)?,
        origin: tree.origin.clone(),
    })
}

fn cloud(tree: &Tree) -> Result<Named, Fault> {
    Ok(Named {
        name: scalars::text(tree)?,
        origin: tree.origin.clone(),
    })
}

fn variables(tree: &Tree) -> Result<BTreeMap<String, String>, Fault> {
    let variable = |(name, value): (&str, &Tree)| match value.is_null() {
        true => Ok((name.to_owned(), String::new())),
        false => Ok((name.to_owned(), scalars::text(value)?)),
    };
    scalars::map(tree)?.entries().map(variable).collect()
}

fn timeout(tree: &Tree) -> Result<Duration, Fault> {
    match scalars::seconds(tree)? {
        0 => Err(tree.fault("must be longer than 0s")),
        _ => scalars::duration(tree),
    }
}
