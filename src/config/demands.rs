//! What a plan asks of the cloud. It is read from the rendered objects, as CAPO will read them, so
//! values, manifests and a ClusterClass are all alike here.

mod infrastructure;
mod owners;
mod place;
mod pool;
mod reader;
mod user_data;

pub use self::infrastructure::{Balancer, External, Infrastructure, ManagedSubnet};
pub use self::place::Place;
pub use self::pool::{Pool, Role, Volume};
use crate::cluster::Cluster;
use crate::document::Document;
use crate::tree::Tree;
use crate::{Fault, Installation, Plan};

/// A value, and where the user would change it.
#[derive(Clone, Debug)]
pub struct Wish<T = String> {
    pub value: T,
    pub place: Place,
}

impl<T> Wish<T> {
    /// A parser that also notes where the value was written.
    pub(crate) fn by(
        parse: impl Fn(&Tree) -> Result<T, Fault>,
    ) -> impl Fn(&Tree) -> Result<Self, Fault> {
        move |tree| Ok(reader::wish(tree, parse(tree)?))
    }

    pub(crate) fn with<U>(&self, value: U) -> Wish<U> {
        let place = self.place.clone();
        Wish { value, place }
    }
}

/// One of CAPO's parameters: `{id}` or `{filter}`.
pub type Param = Wish<serde_json::Value>;

#[derive(Clone, Debug)]
pub struct Demands {
    /// Whether the objects were made from the chart's values, whose keys advice should then name.
    pub is_values: bool,
    pub infrastructure: Infrastructure,
    /// With the bastion as one of them.
    pub pools: Vec<Pool>,
    /// The ClusterClass's patches whose results cannot be told, and so are not demanded.
    pub unforeseen: Vec<Place>,
}

impl Plan {
    pub fn demands(&self) -> Demands {
        if let Some(openshift) = &self.openshift {
            return openshift.demands();
        }
        // With what capo-boot adds, such as the CNI's security group rules.
        let documents: Vec<Document> = self.installed(&Installation::placeholder()).collect();
        let installed = Cluster::find(&documents);
        let cluster = installed.as_ref().unwrap_or(&self.cluster);
        let source = reader::Source::new(self, cluster, &documents);
        Demands {
            is_values: source.is_values,
            infrastructure: Infrastructure::read(&source),
            pools: owners::pools(&source),
            unforeseen: source.unforeseen.take(),
        }
    }
}
