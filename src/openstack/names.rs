//! The names that CAPO gives a cluster's resources. It adopts whatever already bears them.

use crate::item::Item;
use crate::{Cloud, Error, Resource, ResourceKind, mark};

/// Kubernetes makes a name from at most 58 characters of a base and 5 of this alphabet.
const RANDOM_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
const RANDOM_LENGTH: usize = 5;
const LONGEST_BASE: usize = 58;

#[derive(Clone, Debug)]
pub struct Names {
    pub namespace: String,
    pub cluster: String,
    /// The names of the objects that machines are named after, such as `demo-md-0`.
    /// A trailing hyphen is ignored.
    pub server_prefixes: Vec<String>,
}

impl Names {
    /// Whether the item goes by one of this cluster's names.
    pub(crate) fn cover(&self, item: &Item) -> bool {
        let cluster = self.qualified();
        let network = format!("k8s-clusterapi-cluster-{cluster}");
        let name = item.name();
        match item.kind {
            ResourceKind::Network | ResourceKind::Subnet | ResourceKind::Router => name == network,
            ResourceKind::LoadBalancer => name == format!("{network}-kubeapi"),
            ResourceKind::SecurityGroup => name
                .strip_prefix(&format!("k8s-cluster-{cluster}-secgroup-"))
                .is_some_and(|role| ["controlplane", "worker", "bastion"].contains(&role)),
            ResourceKind::Server => self.cover_server(name),
            // Other installations have one before they have anything else.
            ResourceKind::FloatingIp => mark::cluster_of(item)
                .is_some_and(|(namespace, name)| format!("{namespace}-{name}") == cluster),
            _ => false,
        }
    }

    pub(crate) fn cover_server(&self, name: &str) -> bool {
        name.strip_suffix("-bastion") == Some(&self.cluster)
            || self
                .server_prefixes
                .iter()
                .any(|prefix| is_named_after(name, prefix.trim_end_matches('-')))
    }

    /// What CAPO calls the cluster.
    pub(crate) fn qualified(&self) -> String {
        format!("{}-{}", self.namespace, self.cluster)
    }
}

impl Cloud {
    /// What the project already holds under this cluster's names.
    pub async fn namesakes(&self, names: &Names) -> Result<Vec<Resource>, Error> {
        let project = self.project(&ResourceKind::NAMED).await?;
        let named = project.items().filter(|item| names.cover(item));
        Ok(named.map(Item::resource).collect())
    }
}

/// Whether `name` is `owner`, or was generated from it in any number of steps.
fn is_named_after(mut name: &str, owner: &str) -> bool {
    let is_random = |text: &str| {
        text.chars()
            .all(|character| RANDOM_ALPHABET.contains(character))
    };
    while name != owner {
        let split = name
            .len()
            .checked_sub(RANDOM_LENGTH)
            .and_then(|at| name.split_at_checked(at));
        let Some((base, _)) = split.filter(|(_, suffix)| is_random(suffix)) else {
            return false;
        };
        if base.len() == LONGEST_BASE && owner.starts_with(base) {
            return true;
        }
        name = match base.rsplit_once('-') {
            Some((parent, "")) => parent,
            // The cut fell within the parent's own random part.
            Some((parent, rest)) if base.len() == LONGEST_BASE && is_random(rest) => parent,
            _ if base.len() == LONGEST_BASE => base,
            _ => return false,
        };
    }
    true
}

#[cfg(test)]
mod tests {
    use super::is_named_after;

    /// What Kubernetes' name generator does with `owner-`.
    fn generate(owner: &str, random: &str) -> String {
        format!("{owner}-")
            .chars()
            .take(58)
            .chain(random.chars())
            .collect()
    }

    #[test]
    fn generated_names_of_every_length_are_recognised() {
        for length in 1..=63 {
            let owner = "a".repeat(length);
            let set = generate(&owner, "x7k2p");
            let machine = generate(&set, "bq9zt");
            for name in [&owner, &set, &machine] {
                assert!(is_named_after(name, &owner), "{name}");
                assert!(!is_named_after(name, &"e".repeat(length)), "{name}");
            }
        }
    }

    #[test]
    fn a_neighbours_servers_are_not() {
        for name in [
            "demo-2-control-plane-x7k2p",
            "demo-md-0-x7k2p-bq9zt",
            "demo2-x7k2p",
            "demo-stage",
            "demox7k2p",
            "demo-ééé",
            "",
        ] {
            assert!(!is_named_after(name, "demo"), "{name}");
        }
        assert!(!is_named_after("demo-md-01-x7k2p-bq9zt", "demo-md-0"));
    }
}
