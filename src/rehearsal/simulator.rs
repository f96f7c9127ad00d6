//! The cloud, its nodes and the proxy that leads to them, as one thing.

use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use capi::Egress;
use machinery::yaml;
use serde_json::Value;
use tokio::net::UdpSocket;

use crate::cloud::{self, Cloud};
use crate::names;
use crate::nodes::Nodes;
use crate::nodes::user_data::UserData;
use crate::proxy::Proxy;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cloud(#[from] cloud::Error),
    #[error("the simulator cannot listen on loopback")]
    Listen(#[source] io::Error),
    // The parser's own message could quote the key.
    #[error("the kubeconfig cannot be read")]
    Kubeconfig,
}

pub struct Options {
    pub cloud: cloud::Options,
    /// Where the controllers that run inside simulated clusters keep their logs.
    pub scratch: PathBuf,
}

/// A cloud whose servers boot as Kubernetes nodes. Dropping it ends everything without waiting.
pub struct Simulator {
    cloud: Cloud,
    nodes: Nodes,
    egress: Egress,
    proxy_url: String,
}

impl Simulator {
    pub async fn start(options: Options) -> Result<Self, Error> {
        let proxy = Proxy::bind().await.map_err(Error::Listen)?;
        let proxy_url = format!("http://{}", proxy.address);
        let name_server = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await;
        let name_server = name_server.map_err(Error::Listen)?;
        let egress = Egress {
            proxy: Some(capi::Proxy::at(proxy.address)),
            name_server: Some(name_server.local_addr().map_err(Error::Listen)?),
            ..Egress::default()
        };
        let nodes = Nodes::new(options.scratch, egress.clone());
        let endpoint = options.cloud.offer.endpoint_address();
        let cloud = Cloud::start(options.cloud, Arc::new(nodes.clone())).await?;
        nodes.openshift.settle_on(cloud.inside());
        nodes.spawn(names::serve(name_server, endpoint));
        let router = cloud.clone();
        proxy.serve(nodes.clone(), move |address| router.route(address));
        Ok(Self {
            cloud,
            nodes,
            egress,
            proxy_url,
        })
    }

    pub fn cloud(&self) -> &Cloud {
        &self.cloud
    }

    /// The proxy and the name server, which keep controllers within the simulation.
    pub fn egress(&self) -> Egress {
        self.egress.clone()
    }

    /// Such as `http://127.0.0.1:40123`. It takes only CONNECT, and leads only to simulated clusters.
    pub fn proxy_url(&self) -> String {
        self.proxy_url.clone()
    }

    /// The same kubeconfig, but leading through the proxy with no other setting.
    pub fn direct_kubeconfig(&self, kubeconfig: &str) -> Result<String, Error> {
        let mut kubeconfig = yaml::from_str(kubeconfig).map_err(|_| Error::Kubeconfig)?;
        let clusters = kubeconfig.get_mut("clusters").and_then(Value::as_array_mut);
        for entry in clusters.ok_or(Error::Kubeconfig)? {
            let cluster = entry.get_mut("cluster").and_then(Value::as_object_mut);
            let cluster = cluster.ok_or(Error::Kubeconfig)?;
            cluster.insert("proxy-url".into(), self.proxy_url().into());
        }
        yaml::to_string(&kubeconfig).map_err(|_| Error::Kubeconfig)
    }

    /// Why a simulated node is stuck right now, if one is. A healthy run also passes through
    /// moments with no CNI or no cloud controller.
    pub fn diagnosis(&self) -> Option<String> {
        self.nodes.diagnosis()
    }

    /// The user data of a server whose name starts with `prefix`.
    pub fn user_data(&self, prefix: &str) -> Option<Vec<u8>> {
        Some(self.nodes.host(prefix)?.instance.user_data.clone())
    }

    /// A file that this user data writes, as cloud-init or Ignition would write it.
    pub fn node_file(&self, prefix: &str, path: &str) -> Option<String> {
        let data = UserData::read(&self.nodes.host(prefix)?.instance).ok()?;
        data.file(path).map(str::to_owned)
    }

    /// Has a web server of the site's answer simulated nodes with this text at this URL.
    pub fn publish(&self, url: &str, text: &str) {
        self.nodes.openshift.publish(url, text);
    }

    /// Whether controllers are running inside a simulated cluster.
    pub fn has_controllers(&self) -> bool {
        self.nodes.has_controllers()
    }

    /// When this returns, no child process is left.
    pub async fn shutdown(self) {
        self.nodes.shutdown().await;
        self.cloud.shutdown().await;
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        self.nodes.stop();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_direct_kubeconfig_names_the_proxy() {
        let options = Options {
            cloud: cloud::Options::default(),
            scratch: PathBuf::new(),
        };
        let simulator = Simulator::start(options).await.unwrap();
        let kubeconfig = "clusters: [{name: a, cluster: {server: 'https://api.test'}}]";
        let direct = yaml::from_str(&simulator.direct_kubeconfig(kubeconfig).unwrap()).unwrap();
        assert_eq!(
            direct["clusters"][0]["cluster"],
            serde_json::json!({"server": "https://api.test", "proxy-url": simulator.proxy_url()})
        );
        assert!(simulator.direct_kubeconfig("clusters: [1]").is_err());
        simulator.shutdown().await;
    }
}
