//! Machine API: it adopts the masters by name, and makes the workers from what it finds by name
//! and tag.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Error, RETRY};
use crate::cloud::{Inside, Kind};
use crate::json::{items, name, text};

pub(super) struct MachineApi<'a> {
    pub(super) cloud: &'a Inside,
    /// The master that it runs on.
    pub(super) server_id: &'a str,
    pub(super) worker_config: &'a str,
}

impl MachineApi<'_> {
    /// Returns how many workers there are to be.
    pub(super) async fn reconcile(&self, manifests: &[Value]) -> Result<usize, Error> {
        let mut workers = 0;
        for manifest in manifests {
            if manifest["kind"] == "Machine" {
                // The real one would boot another.
                self.only(Kind::Server, &json!({"name": name(manifest)}))?;
            } else if manifest["kind"] == "MachineSet" {
                for index in 0..manifest["spec"]["replicas"].as_u64().unwrap_or_default() {
                    let spec = &manifest["spec"]["template"]["spec"]["providerSpec"]["value"];
                    let name = format!("{}-{}", name(manifest), suffix(index));
                    self.launch(&name, spec).await?;
                    workers += 1;
                }
            }
        }
        Ok(workers)
    }

    fn only(&self, kind: Kind, filter: &Value) -> Result<Value, Error> {
        let mut found = self.cloud.all(kind);
        found.retain(|item| {
            let mut wanted = filter.as_object().into_iter().flatten();
            wanted.all(|(key, it)| item[key] == *it || items(item, &format!("/{key}")).contains(it))
        });
        let count = found.len();
        let only = found.pop().filter(|_| count == 1);
        only.ok_or_else(|| Error::MachineApi(format!("{count} of the kind {kind:?} fit {filter}")))
    }

    fn create(&self, kind: Kind, fields: Value) -> Result<String, Error> {
        self.cloud
            .create(self.server_id, kind, fields)
            .map_err(Error::MachineApi)
    }

    async fn launch(&self, name: &str, spec: &Value) -> Result<(), Error> {
        let id_of = |kind, name: &Value| {
            Ok::<_, Error>(self.only(kind, &json!({"name": name}))?["id"].take())
        };
        let subnet = self.only(Kind::Subnet, &spec["networks"][0]["subnets"][0]["filter"])?;
        let cluster = text(spec, "/serverMetadata/openshiftClusterID");
        let description = format!(
            "Created by cluster-api-provider-openstack cluster openshift-machine-api-{cluster}"
        );
        let port = json!({
            "name": format!("{name}-0"),
            "description": description,
            "network_id": subnet["network_id"],
            "security_groups": [id_of(Kind::SecurityGroup, &spec["securityGroups"][0]["name"])?],
            "tags": spec["tags"],
        });
        let mut server = json!({
            "name": name,
            "flavorRef": id_of(Kind::Flavor, &spec["flavor"])?,
            "availability_zone": spec["availabilityZone"],
            "scheduler_hints": {"group": id_of(Kind::ServerGroup, &spec["serverGroupName"])?},
            "metadata": spec["serverMetadata"],
            "tags": spec["tags"],
            "user_data": BASE64_STANDARD.encode(self.worker_config),
            "networks": [{"port": self.create(Kind::Port, port)?}],
        });
        let image = id_of(Kind::Image, &spec["image"])?;
        match spec.pointer("/rootVolume/diskSize") {
            None => server["imageRef"] = image,
            Some(size) => {
                let volume = json!({
                    "name": format!("{name}-root"),
                    "description": format!("Root volume for {name}"),
                    "size": size,
                    "imageRef": image,
                });
                let id = self.create(Kind::Volume, volume)?;
                while self.only(Kind::Volume, &json!({"id": id}))?["status"] != "available" {
                    tokio::time::sleep(RETRY).await;
                }
                server["block_device_mapping_v2"] = json!([{
                    "uuid": id, "source_type": "volume", "destination_type": "volume",
                    "boot_index": 0, "delete_on_termination": true,
                }]);
            }
        }
        self.create(Kind::Server, server).map(drop)
    }
}

/// Looks like the random end of a generated name.
fn suffix(index: u64) -> String {
    const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz";
    let letter = |number: usize| char::from(LETTERS[number % LETTERS.len()]);
    let index = index as usize;
    format!("bcd{}{}", letter(index / LETTERS.len()), letter(index))
}
