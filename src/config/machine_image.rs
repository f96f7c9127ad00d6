//! `machineImage` in `capo-boot.yaml`: an image to upload if Glance lacks it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use openstack::image::{Content, Source};
use serde_json::Value;
use url::Url;

use crate::cluster::Cluster;
use crate::fields::Fields;
use crate::tree::Tree;
use crate::{Fault, Origin, scalars};

const DISK_FORMATS: [&str; 6] = ["qcow2", "raw", "vdi", "vhd", "vhdx", "vmdk"];
/// Glance takes 255 characters, and an unfinished upload has a longer name.
const LONGEST_NAME: usize = 240;
/// Glance's own fields, which it keeps among the properties.
const RESERVED: &str = "capo_boot_sha256 checksum container_format created_at direct_url \
    disk_format file id locations name os_hash_algo os_hash_value os_hidden owner protected schema \
    self size status tags updated_at virtual_size visibility";

#[derive(Clone, Debug)]
pub struct MachineImage {
    /// In Glance.
    pub name: String,
    pub content: Content,
    /// False if the name is only the file's.
    is_named: bool,
    origin: Origin,
}

impl MachineImage {
    /// `dir` is where a file's path starts.
    pub(crate) fn read(fields: &mut Fields, dir: &Path) -> Option<Self> {
        let origin = fields.origin().clone();
        if fields.raw("url").is_some() == fields.raw("file").is_some() {
            fields.refuse(origin.fault("needs either url or file"));
        }
        let file = fields.optional("file", scalars::text);
        let file = file.map(|path| Source::File(dir.join(path)));
        let source = fields.optional("url", url).map(Source::Url).or(file);
        let written_name = fields.optional("name", scalars::text);
        let sha256 = fields.required("sha256", sha256);
        let disk_format = fields.optional("diskFormat", scalars::one_of(&DISK_FORMATS));
        let properties = fields.optional("properties", properties);

        let source = source?;
        let is_named = written_name.is_some();
        let name = written_name.unwrap_or_else(|| name_of(&source));
        if let Err(fault) = check_name(&name, &origin) {
            fields.refuse(fault);
        }
        let content = Content {
            source,
            sha256,
            disk_format,
            properties: properties.unwrap_or_default(),
        };
        Some(Self {
            name,
            content,
            is_named,
            origin,
        })
    }

    /// Makes this the image of values that name none.
    pub(crate) fn offer_to(&self, values: &mut Tree) {
        let is_written = |key| values.entry(key).is_some_and(|tree| !tree.is_empty());
        if !is_written("machineImage") && !is_written("machineImageId") {
            values.insert("machineImage", Tree::new(self.name.as_str(), &self.origin));
        }
    }

    /// Without a `name`, the image takes the one that the machines ask for.
    pub(crate) fn for_cluster(&self, cluster: &Cluster) -> Result<Self, Fault> {
        let machines = || cluster.machines.iter();
        let asked: BTreeSet<&str> = machines()
            .filter_map(|spec| spec.tree.text_at("image.filter.name"))
            .collect();
        let bastion = cluster.spec.tree.text_at("bastion.spec.image.filter.name");
        let is_unforeseen = machines().any(|spec| spec.unforeseen("image").is_some());
        let own = self.name.as_str();
        if asked.contains(own) || bastion == Some(own) || is_unforeseen {
            return Ok(self.clone());
        }
        match Vec::from_iter(asked).as_slice() {
            [only] if !self.is_named => check_name(only, &self.origin).map(|()| Self {
                name: (*only).to_owned(),
                ..self.clone()
            }),
            [] => Err(self.origin.fault(format!(
                "no machine would use the image {own}, since none names its image by name"
            ))),
            names => Err(self.origin.fault(format!(
                "no machine would use the image {own}; set `name` to one that they ask for: {}",
                names.join(", ")
            ))),
        }
    }
}

/// The last part of the path, without a disk image's extension.
fn name_of(source: &Source) -> String {
    let shown = source.to_string();
    let file = shown.rsplit('/').next().unwrap_or_default();
    match file.rsplit_once('.') {
        Some((stem, end)) if end == "img" || DISK_FORMATS.contains(&end) => stem.to_owned(),
        _ => file.to_owned(),
    }
}

/// In a search by name, Glance takes what precedes a colon for an operator.
fn check_name(name: &str, origin: &Origin) -> Result<(), Fault> {
    if (1..=LONGEST_NAME).contains(&name.chars().count()) && !name.contains(':') {
        return Ok(());
    }
    let rule = format!("must have 1 to {LONGEST_NAME} characters, and no colon");
    Err(origin.field("name").fault(rule))
}

pub(crate) fn url(tree: &Tree) -> Result<Url, Fault> {
    let url = Url::parse(&scalars::text(tree)?).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| tree.fault("must start with https:// or http://; a path goes under `file`"))
}

/// Also as sha256sum, PowerShell and registries write it.
fn sha256(tree: &Tree) -> Result<String, Fault> {
    let written = scalars::text(tree)?.to_lowercase();
    let digits = written
        .trim_start_matches("sha256:")
        .split_whitespace()
        .next();
    let is_digest = |it: &&str| it.len() == 64 && it.bytes().all(|byte| byte.is_ascii_hexdigit());
    let digest = digits.filter(is_digest).map(str::to_owned);
    digest.ok_or_else(|| tree.fault("must be 64 hex digits, as sha256sum prints them"))
}

pub(crate) fn properties(tree: &Tree) -> Result<BTreeMap<String, Value>, Fault> {
    let property = |(key, tree): (&str, &Tree)| {
        let value = match key {
            "min_disk" | "min_ram" => scalars::count(tree)?.into(),
            _ if RESERVED.split_whitespace().any(|word| word == key) => {
                return Err(tree.fault("is set by Glance or by capo-boot"));
            }
            _ => scalars::text(tree)?.into(),
        };
        Ok((key.to_owned(), value))
    };
    scalars::map(tree)?.entries().map(property).collect()
}
