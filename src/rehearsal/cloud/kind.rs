//! The kinds of resource, and the form of the rules that tell them apart.

use serde::Serialize;
use serde_json::{Value, json};

use super::message::Request;
use super::refusal::{Answer, Refusal};
use super::state::State;
use super::{Service, cinder, glance, neutron, nova, octavia};

macro_rules! kinds {
    ($($kind:ident => $rules:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub(super) const ALL: &[Self] = &[$(Self::$kind,)*];

            pub(super) fn rules(self) -> &'static Rules {
                match self {
                    $(Self::$kind => &$rules,)*
                }
            }
        }
    };
}

kinds! {
    Server => nova::servers::SERVER,
    ServerGroup => nova::SERVER_GROUP,
    Flavor => nova::FLAVOR,
    KeyPair => nova::KEY_PAIR,
    Zone => nova::ZONE,
    Network => neutron::networks::NETWORK,
    Subnet => neutron::networks::SUBNET,
    Port => neutron::ports::PORT,
    Trunk => neutron::trunks::TRUNK,
    Router => neutron::routers::ROUTER,
    FloatingIp => neutron::floating::FLOATING_IP,
    SecurityGroup => neutron::security::GROUP,
    SecurityGroupRule => neutron::security::RULE,
    LoadBalancer => octavia::LOAD_BALANCER,
    Listener => octavia::parts::LISTENER,
    Pool => octavia::parts::POOL,
    Member => octavia::parts::MEMBER,
    HealthMonitor => octavia::parts::MONITOR,
    BalancerProvider => octavia::PROVIDER,
    BalancerFlavor => octavia::FLAVOR,
    BalancerZone => octavia::ZONE,
    Volume => cinder::VOLUME,
    Snapshot => cinder::SNAPSHOT,
    Backup => cinder::BACKUP,
    VolumeType => cinder::VOLUME_TYPE,
    VolumeZone => cinder::ZONE,
    Image => glance::IMAGE,
}

type Create = fn(&mut State, &mut Value, &Request) -> Answer;
type Update = fn(&mut State, &Value, &mut Value) -> Answer;
type Delete = fn(&mut State, &Value, &Request) -> Answer;

/// Lists of fields are words with spaces between them.
pub(super) struct Rules {
    pub service: Service,
    /// A `*` stands for the ID of the parent.
    pub path: &'static str,
    /// The parent's kind, and the field that names it.
    pub parent: Option<(Kind, &'static str)>,
    /// The key of one in a body. With none, the body is the resource.
    pub singular: &'static str,
    pub plural: &'static str,
    /// What the service calls it in messages.
    pub label: &'static str,
    pub paged: bool,
    /// The fields that a request to create may have, with their defaults, which also give their types.
    pub defaults: fn() -> Value,
    pub required: &'static str,
    pub updatable: &'static str,
    /// Neutron and Octavia also filter by `id`, `project_id` and the fields in `defaults`.
    pub filters: &'static str,
    /// Checks and completes a new resource. With `None`, only the cloud makes them.
    pub create: Option<Create>,
    /// Checks and completes a change, given the old resource and the new.
    pub update: Update,
    /// Refuses, or removes the resource now or later.
    pub delete: Option<Delete>,
    /// Adds what is derived from other resources, just before one is shown.
    pub present: fn(&State, &mut Value, &Request),
}

impl Rules {
    pub(super) const READ_ONLY: Self = Self {
        service: Service::Identity,
        path: "",
        parent: None,
        singular: "",
        plural: "",
        label: "",
        paged: true,
        defaults: || json!({}),
        required: "",
        updatable: "",
        filters: "",
        create: None,
        update: |_, _, _| Ok(()),
        delete: None,
        present: |_, _, _| {},
    };

    pub(super) fn not_found(&self, id: &str) -> Refusal {
        let label = self.label;
        let message = match (self.service, self.singular) {
            (Service::LoadBalancer, _) => format!("{label} {id} not found."),
            (Service::Image, _) => format!("No image found with ID {id}"),
            (_, "security_group" | "security_group_rule") => format!("{label} {id} does not exist"),
            (_, "router" | "floatingip") => format!("{label} {id} could not be found"),
            _ => format!("{label} {id} could not be found."),
        };
        let capitalise = |word: &str| {
            let (first, rest) = word.split_at_checked(1).unwrap_or_default();
            first.to_uppercase() + rest
        };
        let class: String = label.split(' ').map(capitalise).collect();
        Refusal::new(404, message).class(format!("{class}NotFound"))
    }
}
