//! The names that CAPO gives a cluster's resources. It adopts whatever already bears them.

use futures::future::{try_join, try_join_all};

use crate::{Cloud, Error, Resource, ResourceKind, Service};

/// Kubernetes makes a name from at most 58 characters of a base and 5 of this alphabet.
const RANDOM_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
const RANDOM_LENGTH: usize = 5;
const LONGEST_BASE: usize = 58;

#[derive(Clone, Debug)]
pub struct Claim {
    pub namespace: String,
    pub cluster: String,
    /// The names of the objects that machines are named after, such as `demo-md-0`.
    /// A trailing hyphen is ignored.
    pub server_prefixes: Vec<String>,
}

impl Claim {
    fn exact_names(&self) -> Vec<(ResourceKind, String)> {
        let cluster = format!("{}-{}", self.namespace, self.cluster);
        let network = format!("k8s-clusterapi-cluster-{cluster}");
        let group = |role| {
            (
                ResourceKind::SecurityGroup,
                format!("k8s-cluster-{cluster}-secgroup-{role}"),
            )
        };
        vec![
            (ResourceKind::Network, network.clone()),
            (ResourceKind::Subnet, network.clone()),
            (ResourceKind::Router, network.clone()),
            (ResourceKind::LoadBalancer, format!("{network}-kubeapi")),
            group("controlplane"),
            group("worker"),
            group("bastion"),
        ]
    }

    fn covers_server(&self, name: &str) -> bool {
        name.strip_suffix("-bastion") == Some(&self.cluster)
            || self
                .server_prefixes
                .iter()
                .any(|prefix| is_named_after(name, prefix.trim_end_matches('-')))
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

impl Cloud {
    /// What the project already holds under this cluster's names.
    pub async fn namesakes(&self, claim: &Claim) -> Result<Vec<Resource>, Error> {
        let mut names = claim.exact_names();
        if !self.offers(Service::LoadBalancer) {
            names.retain(|(kind, _)| *kind != ResourceKind::LoadBalancer);
        }
        // An administrator sees every project's, and anyone sees shared networks.
        let project = ("project_id", self.identity().project_id.as_str());
        let named = names.iter().map(|(kind, name)| async move {
            self.resources(*kind, &[("name", name), project]).await
        });
        let (named, servers) = try_join(
            try_join_all(named),
            self.resources(ResourceKind::Server, &[]),
        )
        .await?;
        let servers = servers
            .into_iter()
            .filter(|server| claim.covers_server(&server.name));
        Ok(named.into_iter().flatten().chain(servers).collect())
    }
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
