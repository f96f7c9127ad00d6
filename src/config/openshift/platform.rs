//! `platform.openstack`. We build what it describes, so a key that we do not know is refused.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use openstack::image::Source;
use serde_json::{Value, json};
use url::Url;

use super::cannot_honour;
use super::pool::Shape;
use crate::demands::{Param, Place, Wish};
use crate::fields::{self, Fields};
use crate::scalars::{self, list_of, one_of, text};
use crate::tree::Tree;
use crate::{Error, Fault, machine_image};

pub(super) const IPV4_ONLY: &str = "it builds only IPv4 networks";

#[derive(Clone)]
pub(super) struct Platform {
    pub(super) cloud: Option<String>,
    pub(super) defaults: Shape,
    pub(super) external_network: Option<Param>,
    pub(super) name_servers: Vec<IpAddr>,
    pub(super) api_floating_ip: Option<Wish>,
    pub(super) ingress_floating_ip: Option<Wish>,
    pub(super) api_address: Option<Wish<Ipv4Addr>>,
    pub(super) ingress_address: Option<Wish<Ipv4Addr>>,
    /// These two are the user's.
    pub(super) network: Option<Param>,
    pub(super) subnet: Option<Param>,
    pub(super) image: Image,
    pub(super) image_properties: BTreeMap<String, Value>,
    /// Where the load balancer is said to be `UserManaged`.
    pub(super) users_balancer: Option<Place>,
    pub(super) has_external_dns: bool,
}

#[derive(Clone)]
pub(super) enum Image {
    OfRelease,
    InGlance(Wish),
    At(Download),
}

#[derive(Clone)]
pub struct Download {
    pub source: Source,
    /// Of the unpacked image.
    pub sha256: Option<String>,
}

impl Platform {
    pub(super) fn read(tree: &Tree) -> Result<Self, Error> {
        fields::read(tree, |fields| {
            // The installer ignores them too.
            for key in ["region", "trunkSupport", "octaviaSupport"] {
                fields.raw(key);
            }
            let mut defaults = fields.section("defaultMachinePlatform", Shape::read);
            defaults.flavor = defaults
                .flavor
                .or(fields.optional("computeFlavor", Wish::by(text)));
            let (network, subnet) = fields.section("controlPlanePort", port);
            let by_id = Wish::by(|tree| Ok(json!({"id": text(tree)?})));
            let by_name = Wish::by(|tree| Ok(json!({"filter": {"name": text(tree)?}})));
            let name_servers = fields.optional("externalDNS", list_of(address));
            let records = fields.optional("dnsRecordsType", one_of(&["Internal", "External"]));
            Self {
                cloud: fields.optional("cloud", text),
                defaults,
                external_network: fields.optional("externalNetwork", by_name),
                name_servers: name_servers.into_iter().flatten().map(IpAddr::V4).collect(),
                api_floating_ip: floating_ip(fields, "apiFloatingIP")
                    .or(floating_ip(fields, "lbFloatingIP")),
                ingress_floating_ip: floating_ip(fields, "ingressFloatingIP"),
                api_address: virtual_address(fields, "apiVIPs", "apiVIP"),
                ingress_address: virtual_address(fields, "ingressVIPs", "ingressVIP"),
                network,
                subnet: subnet.or(fields.optional("machinesSubnet", by_id)),
                image: fields
                    .optional("clusterOSImage", image)
                    .unwrap_or(Image::OfRelease),
                image_properties: fields
                    .optional("clusterOSImageProperties", machine_image::properties)
                    .unwrap_or_default(),
                users_balancer: fields.section("loadBalancer", users_balancer),
                has_external_dns: records.as_deref() == Some("External"),
            }
        })
    }
}

fn address(tree: &Tree) -> Result<Ipv4Addr, Fault> {
    let parsed = scalars::address(tree)?.parse();
    parsed.map_err(|_| cannot_honour(&tree.origin, IPV4_ONLY))
}

fn floating_ip(fields: &mut Fields, key: &'static str) -> Option<Wish> {
    fields.optional(key, Wish::by(|tree| Ok(address(tree)?.to_string())))
}

fn virtual_address(
    fields: &mut Fields,
    list: &'static str,
    single: &'static str,
) -> Option<Wish<Ipv4Addr>> {
    let only = |tree: &Tree| match list_of(Wish::by(address))(tree)? {
        several if several.len() > 1 => Err(tree.fault("must have one address")),
        mut one => Ok(one.pop()),
    };
    fields
        .optional(list, only)
        .flatten()
        .or(fields.optional(single, Wish::by(address)))
}

/// Its network and its subnet.
fn port(fields: &mut Fields) -> (Option<Param>, Option<Param>) {
    let network = fields.section("network", reference);
    let mut subnets = fields.each("fixedIPs", |fields| fields.section("subnet", reference));
    if subnets.len() > 1 {
        fields.refuse(cannot_honour(&fields.origin().field("fixedIPs"), IPV4_ONLY));
    }
    let subnet = subnets.pop().flatten();
    if network.is_some() && subnet.is_none() {
        fields.refuse(fields.origin().fault("needs fixedIPs[0].subnet"));
    }
    (network, subnet)
}

fn reference(fields: &mut Fields) -> Option<Param> {
    let (id, name) = (
        fields.optional("id", Wish::by(text)),
        fields.optional("name", Wish::by(text)),
    );
    let by_name = name.map(|it| it.with(json!({"filter": {"name": it.value}})));
    id.map(|it| it.with(json!({"id": it.value}))).or(by_name)
}

fn users_balancer(fields: &mut Fields) -> Option<Place> {
    let kind = fields.optional(
        "type",
        Wish::by(one_of(&["OpenShiftManagedDefault", "UserManaged"])),
    )?;
    (kind.value == "UserManaged").then_some(kind.place)
}

/// In a URL, `?sha256=` gives the digest.
fn image(tree: &Tree) -> Result<Image, Fault> {
    let written = text(tree)?;
    if !written.contains("://") {
        return Wish::by(text)(tree).map(Image::InGlance);
    }
    let download = Url::parse(&written).ok().and_then(|url| {
        let digest = url.query_pairs().find(|(key, _)| key == "sha256");
        Some(Download {
            sha256: digest.map(|(_, digits)| digits.to_lowercase()),
            source: Source::unpacking(&url)?,
        })
    });
    let fault = || tree.fault("must be an image's name in Glance, or an http, https or file URL");
    download.map(Image::At).ok_or_else(fault)
}
