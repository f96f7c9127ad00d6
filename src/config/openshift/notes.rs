//! What the plan says about an OpenShift installation.

use openstack::Credentials;

use super::{Endpoint, OpenShift};
use crate::Origin;

impl OpenShift {
    pub(super) fn notes(&self, credentials: &Credentials) -> Vec<String> {
        let mut notes = self.notes_on_endpoint();
        for record in self.dns_records() {
            let (name, address) = (record.name, record.address);
            notes.push(format!("You need the DNS record {name} A {address}"));
        }
        if self.is_brought {
            notes.push("The directory's Ignition configs are used as they are".to_owned());
            if !self.manifests.is_empty() {
                let message = "not added: the Ignition configs are made already";
                notes.push(Origin::file("manifests").warning(message));
            }
        }
        if !credentials.verifies_tls() && self.uses_glance() {
            let warning =
                "Warning: Ignition always verifies Glance's certificate; name its CA with cacert";
            notes.push(warning.to_owned());
        }
        notes
    }

    fn notes_on_endpoint(&self) -> Vec<String> {
        let (api, ingress) = (self.api().fixed, self.ingress().fixed);
        let of_ingress =
            format!("Your load balancer at {ingress} must pass 80 and 443 to the workers");
        match self.endpoint() {
            Endpoint::VirtualAddresses => {
                let held = format!("The nodes hold the addresses {api} and {ingress} themselves");
                vec![held]
            }
            Endpoint::Octavia => vec![
                format!("Octavia balances 6443 and 22623 at {api}"),
                "Warning: a master that Machine API makes later does not join Octavia's pools; \
                 add it yourself"
                    .to_owned(),
                format!("Warning: Octavia does not balance ingress. {of_ingress}"),
            ],
            Endpoint::UsersOwn => vec![
                format!(
                    "Your load balancer at {api} must pass 6443, and for the nodes alone 22623, \
                     to the bootstrap machine and the masters"
                ),
                of_ingress,
            ],
        }
    }
}
