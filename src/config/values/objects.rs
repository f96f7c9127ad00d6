//! Assembles the parts that the values gave into named, labelled objects.

use serde_json::{Value, json};

use super::pool::Pool;
use super::{Values, fixed, kubeadm, labels};
use crate::digest::sha256;
use crate::document::Document;
use crate::tree::Tree;
use crate::{Fault, identity, node_files, secret};

const CORE: &str = "cluster.x-k8s.io/v1beta2";
const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io/v1beta2";
const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io/v1beta2";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta1";
const ADMISSION_KEY: &str = "admission-configuration.yaml";

/// All objects but the credentials Secret, which is made as for manifests.
pub(super) fn render(
    values: &Values,
    cluster: &str,
    notes: &mut Vec<String>,
) -> Result<Vec<Document>, Fault> {
    let mut renderer = Renderer {
        values,
        cluster,
        notes,
        documents: Vec::new(),
    };
    if let Some(logins) = &values.node.logins {
        renderer.add_secret(logins.clone());
    }
    let labels = renderer.labels(&[]);
    let mut infrastructure = values.infrastructure.clone();
    infrastructure.origin = values.origin.clone();
    infrastructure.set("identityRef", renderer.identity());

    let mut spec = values.cluster.clone();
    let kind = "OpenStackCluster";
    let reference = renderer.add(INFRASTRUCTURE, kind, cluster, &labels, infrastructure);
    spec.put("infrastructureRef", reference);
    spec.put("controlPlaneRef", renderer.control_plane()?);
    for (group, pool) in &values.groups {
        renderer.group(group, pool)?;
    }
    renderer.add(CORE, "Cluster", cluster, &labels, spec);
    renderer.annotate_last(values.annotations.as_ref());
    Ok(renderer.documents)
}

struct Renderer<'a> {
    values: &'a Values,
    cluster: &'a str,
    notes: &'a mut Vec<String>,
    documents: Vec<Document>,
}

impl Renderer<'_> {
    fn control_plane(&mut self) -> Result<Value, Fault> {
        let values = self.values;
        let pool = &values.control_plane;
        let name = format!("{}-control-plane", self.cluster);
        let labels = self.labels(&[("component", "control-plane")]);

        let mut own = pool.kubeadm.clone();
        let kube_proxy = own.remove("kubeProxyConfiguration");
        let mut layers = vec![
            labels::layer(
                &pool.node_labels,
                &["initConfiguration", "joinConfiguration"],
            ),
            values.oidc.clone(),
            values.etcd.layer.clone(),
            values.api_server.port.clone(),
            self.admission(),
            self.patches(),
            values.node.under.clone(),
            own,
            values.node.over.clone(),
            values.api_server.log_level.clone(),
            values.webhook.layer.clone(),
        ];
        if let Some(written) = kube_proxy.filter(|tree| !tree.is_empty()) {
            layers.push(kubeadm::kube_proxy(&written, values.node.os)?);
        }
        let kubeadm = kubeadm::combine(layers, &pool.kubeadm.origin, self.notes)?;

        let mut spec = pool.owner.clone();
        spec.set("kubeadmConfigSpec", kubeadm);
        spec.put("machineTemplate.metadata.labels", labels.clone());
        spec.put(
            "machineTemplate.spec.infrastructureRef",
            self.machines(&name, &labels, pool),
        );
        Ok(self.add(CONTROL_PLANE, "KubeadmControlPlane", &name, &labels, spec))
    }

    fn patches(&self) -> Tree {
        let values = self.values;
        match values.etcd.key.is_some() || !values.webhook.layer.is_empty() {
            true => fixed("patches", &values.origin),
            false => Tree::empty_map(&values.origin),
        }
    }

    /// Adds the admission Secret, and returns the layer that puts it on the nodes.
    fn admission(&mut self) -> Tree {
        let name = format!("{}-admission-configuration", self.cluster);
        let (content, origin) = (&*self.values.api_server.admission, &self.values.origin);
        self.add_secret(secret::new(&name, [(ADMISSION_KEY, content)], origin));
        let path = "/etc/kubernetes/admission/configuration.yaml";
        let mut layer = fixed("admission", origin);
        layer.append(
            "files",
            node_files::file_from_secret(path, &name, ADMISSION_KEY),
        );
        layer
    }

    fn group(&mut self, group: &str, pool: &Pool) -> Result<(), Fault> {
        let name = format!("{}-{group}", self.cluster);
        let labels = self.labels(&[("component", "worker"), ("node-group", group)]);

        let mut node_labels = pool.node_labels.clone();
        let key = format!("{}/node-group", self.values.label_prefix);
        if node_labels.entry(&key).is_none() {
            node_labels.insert(&key, Tree::new(group, &self.values.origin));
        }
        let mut over = self.values.node.over.clone();
        over.remove("initConfiguration");
        let layers = [
            labels::layer(&node_labels, &["joinConfiguration"]),
            self.values.node.under.clone(),
            pool.kubeadm.clone(),
            over,
        ];
        let kubeadm = kubeadm::combine(layers, &pool.kubeadm.origin, self.notes)?;
        let bootstrap = self.template(BOOTSTRAP, "KubeadmConfigTemplate", &name, &labels, kubeadm);

        let mut spec = pool.owner.clone();
        spec.put("clusterName", self.cluster);
        spec.put("selector.matchLabels", labels.clone());
        spec.put("template.metadata.labels", labels.clone());
        spec.put("template.spec.clusterName", self.cluster);
        spec.put("template.spec.bootstrap.configRef", bootstrap);
        spec.put(
            "template.spec.infrastructureRef",
            self.machines(&name, &labels, pool),
        );
        self.add(CORE, "MachineDeployment", &name, &labels, spec);
        self.annotate_last(pool.annotations.as_ref());
        Ok(())
    }

    /// Adds a pool's health check and machine template, and returns a reference to the template.
    fn machines(&mut self, name: &str, labels: &Value, pool: &Pool) -> Value {
        if let Some(mut spec) = pool.health_check.clone() {
            spec.origin = pool.owner.origin.clone();
            spec.put("clusterName", self.cluster);
            spec.put("selector.matchLabels", labels.clone());
            self.add(CORE, "MachineHealthCheck", name, labels, spec);
        }
        let mut machine = pool.machine.clone();
        machine.set("identityRef", self.identity());
        self.template(
            INFRASTRUCTURE,
            "OpenStackMachineTemplate",
            name,
            labels,
            machine,
        )
    }

    /// Templates cannot change, so each is named after its content: an edit gives a new one, which
    /// replaces the pool's machines.
    fn template(
        &mut self,
        api_version: &str,
        kind: &str,
        pool: &str,
        labels: &Value,
        content: Tree,
    ) -> Value {
        let name = format!("{pool}-{:.8}", sha256(content.to_value().to_string()));
        let mut spec = Tree::empty_map(&content.origin);
        spec.set("template.spec", content);
        self.add(api_version, kind, &name, labels, spec)
    }

    /// Adds an object, and returns a reference to it.
    fn add(
        &mut self,
        api_version: &str,
        kind: &str,
        name: &str,
        labels: &Value,
        spec: Tree,
    ) -> Value {
        let mut document = Document::new(api_version, kind, name, &spec.origin);
        document.tree.put("metadata.labels", labels.clone());
        document.tree.set("spec", spec);
        let reference = json!({"apiGroup": document.group(), "kind": kind, "name": name});
        self.documents.push(document);
        reference
    }

    fn add_secret(&mut self, mut secret: Document) {
        secret.tree.put("metadata.labels", self.labels(&[]));
        self.documents.push(secret);
    }

    fn annotate_last(&mut self, annotations: Option<&Tree>) {
        if let (Some(document), Some(annotations)) = (self.documents.last_mut(), annotations) {
            let mut annotations = annotations.clone();
            annotations.prune(&|_, value| value.is_null());
            document.tree.set("metadata.annotations", annotations);
        }
    }

    fn labels(&self, more: &[(&str, &str)]) -> Value {
        let prefix = &self.values.label_prefix;
        let all = [("cluster", self.cluster)]
            .into_iter()
            .chain(more.iter().copied());
        all.map(|(key, value)| (format!("{prefix}/{key}"), value))
            .collect()
    }

    fn identity(&self) -> Tree {
        let name = format!("{}-cloud-credentials", self.cluster);
        let identity = json!({"name": name, "cloudName": identity::DEFAULT_CLOUD});
        let mut identity = Tree::new(identity, &self.values.origin);
        if let Some(name) = &self.values.credentials_secret {
            identity.origin = name.origin.clone();
            identity.insert("name", name.clone());
        }
        identity
    }
}
