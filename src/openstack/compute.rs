//! Nova: servers.

use serde::{Deserialize, Deserializer};

use crate::{Cloud, Error, Service, mark};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Server {
    pub id: String,
    /// Empty while the server's cell is down.
    #[serde(default)]
    pub name: String,
    /// Nova's word, such as `BUILD`, `ACTIVE` or `ERROR`.
    pub status: String,
    /// Why it failed.
    #[serde(default, deserialize_with = "fault_message")]
    pub fault: Option<String>,
}

fn fault_message<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    struct Fault {
        message: Option<String>,
    }
    Ok(Option::<Fault>::deserialize(deserializer)?.and_then(|fault| fault.message))
}

impl Cloud {
    /// False only if Nova says that there is no such server.
    pub async fn has_server(&self, id: &str) -> Result<bool, Error> {
        let request = self.request(Service::Compute, &format!("servers/{id}"), &[])?;
        match self.fetch::<Server>(&request, "server").await {
            Ok(server) => Ok(!matches!(&*server.status, "DELETED" | "SOFT_DELETED")),
            Err(Error::Status { status: 404, .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The project's servers that carry the installation's tag.
    pub async fn servers_tagged(&self, id: &str) -> Result<Vec<Server>, Error> {
        let tag = mark::tag(id);
        let request = self.request(Service::Compute, "servers/detail", &[("tags", &tag)])?;
        self.list(request, "servers").await
    }
}
