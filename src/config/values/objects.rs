//! Assembles the parts that the values gave into named, labelled objects.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::pool::Pool;
use super::{Values, kubeadm};
use crate::document::Document;
use crate::tree::{Lists, Tree};
use crate::{Fault, identity, secret};

const CORE: &str = "cluster.x-k8s.io/v1beta2";
const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io/v1beta2";
const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io/v1beta2";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta1";
const ADMISSION_KEY: &str = "admission-configuration.yaml";

/// All objects but the credentials Secret, which is made as for manifests.
pub(super) fn render(
    values: &Values,
    fixed: &Tree,
    cluster: &str,
    notes: &mut Vec<String>,
) -> Result<Vec<Document>, Fault> {
    let mut renderer = Renderer {
        values,
        fixed,
        cluster,
        notes,
        documents: Vec::new(),
    };
    let labels = renderer.labels(&[]);
    let mut infrastructure = renderer.fixed("openStackCluster");
    infrastructure.merge(values.infrastructure.clone(), Lists::Replace);
    infrastructure.put("identityRef", renderer.identity());

    let mut spec = values.cluster.clone();
    let reference = renderer.add(
        INFRASTRUCTURE,
        "OpenStackCluster",
        cluster,
        &labels,
        infrastructure,
    );
    spec.put("infrastructureRef", reference);
    spec.put("controlPlaneRef", renderer.control_plane()?);
    for (group, pool) in &values.groups {
        renderer.group(group, pool)?;
    }
    renderer.add(CORE, "Cluster", cluster, &labels, spec);
    Ok(renderer.documents)
}

struct Renderer<'a> {
    values: &'a Values,
    fixed: &'a Tree,
    cluster: &'a str,
    notes: &'a mut Vec<String>,
    documents: Vec<Document>,
}

impl Renderer<'_> {
    fn control_plane(&mut self) -> Result<Value, Fault> {
        let pool = &self.values.control_plane;
        let name = format!("{}-control-plane", self.cluster);
        let labels = self.labels(&[("component", "control-plane")]);

        let mut own = pool.kubeadm.clone();
        let kube_proxy = own.remove("kubeProxyConfiguration");
        let mut layers = vec![
            self.values.etcd.clone(),
            self.fixed("kubeadm.admission"),
            self.admission_file()?,
            self.fixed("kubeadm.containerd"),
            own,
            self.values.log_level.clone(),
        ];
        if let Some(written) = kube_proxy.filter(|tree| !tree.is_empty()) {
            layers.extend([
                kubeadm::kube_proxy_file(&written)?,
                self.fixed("kubeadm.kubeProxy"),
            ]);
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

    /// Adds the admission Secret, and returns the layer that puts it on the nodes.
    fn admission_file(&mut self) -> Result<Tree, Fault> {
        let name = format!("{}-admission-configuration", self.cluster);
        let content = kubeadm::to_yaml(&self.fixed("admissionConfiguration"))?;
        let mut document = secret::new(&name, [(ADMISSION_KEY, &*content)], &self.fixed.origin);
        document.tree.put("metadata.labels", self.labels(&[]));
        self.documents.push(document);
        let file = json!({
            "path": "/etc/kubernetes/admission/configuration.yaml",
            "contentFrom": {"secret": {"name": name, "key": ADMISSION_KEY}},
            "owner": "root:root",
            "permissions": "0644",
        });
        Ok(Tree::new(json!({"files": [file]}), &self.fixed.origin))
    }

    fn group(&mut self, group: &str, pool: &Pool) -> Result<(), Fault> {
        let name = format!("{}-{group}", self.cluster);
        let labels = self.labels(&[("component", "worker"), ("node-group", group)]);

        let mut node_labels = Tree::empty_map(&self.fixed.origin);
        node_labels.put(
            "joinConfiguration.nodeRegistration.kubeletExtraArgs.node-labels",
            format!("{}/node-group={group}", self.values.label_prefix),
        );
        let layers = [
            node_labels,
            self.fixed("kubeadm.containerd"),
            pool.kubeadm.clone(),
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
        machine.origin = pool.owner.origin.clone();
        machine.put("identityRef", self.identity());
        self.template(
            INFRASTRUCTURE,
            "OpenStackMachineTemplate",
            name,
            labels,
            machine,
        )
    }

    /// Templates cannot change, so each is named after its content.
    fn template(
        &mut self,
        api_version: &str,
        kind: &str,
        pool: &str,
        labels: &Value,
        content: Tree,
    ) -> Value {
        let digest = Sha256::digest(content.to_value().to_string());
        let hash: String = digest
            .iter()
            .take(4)
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let mut spec = Tree::empty_map(&content.origin);
        spec.set("template.spec", content);
        self.add(api_version, kind, &format!("{pool}-{hash}"), labels, spec)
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

    fn labels(&self, more: &[(&str, &str)]) -> Value {
        let prefix = &self.values.label_prefix;
        let all = [("cluster", self.cluster)]
            .into_iter()
            .chain(more.iter().copied());
        all.map(|(key, value)| (format!("{prefix}/{key}"), value))
            .collect()
    }

    fn identity(&self) -> Value {
        let name = format!("{}-cloud-credentials", self.cluster);
        json!({"name": name, "cloudName": identity::DEFAULT_CLOUD})
    }

    fn fixed(&self, path: &str) -> Tree {
        let part = self.fixed.get(path).cloned();
        part.unwrap_or_else(|| Tree::empty_map(&self.fixed.origin))
    }
}
