use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::config::Kubeconfig;

/// An API server's objects, read independently of the product's client.
pub(crate) struct Objects(kube::Client);

impl Objects {
    pub(crate) async fn connect(kubeconfig: &str, proxy: Option<&str>) -> Self {
        let parsed = Kubeconfig::from_yaml(kubeconfig).unwrap();
        let config = kube::Config::from_custom_kubeconfig(parsed, &Default::default()).await;
        let mut config = config.unwrap();
        config.proxy_url = proxy.map(|url| url.parse().unwrap());
        Self(config.try_into().unwrap())
    }

    pub(crate) fn of(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
    ) -> Api<DynamicObject> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        match namespace {
            Some(namespace) => Api::namespaced_with(self.0.clone(), namespace, &resource),
            None => Api::all_with(self.0.clone(), &resource),
        }
    }

    /// In all namespaces. There are none while the server is down or lacks the kind.
    pub(crate) async fn all(&self, api_version: &str, kind: &str) -> Vec<DynamicObject> {
        let listed = self
            .of(api_version, kind, None)
            .list(&ListParams::default())
            .await;
        listed.map(|list| list.items).unwrap_or_default()
    }
}
