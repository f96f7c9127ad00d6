//! Brings a bundle's images to the nodes of a cluster that has no registry. We give an archive to
//! one control plane; the pods of `manifests/delivery/` pass it on, also after we have gone.

use std::io;

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::{Value, json};
use tokio::io::AsyncRead;

use crate::api::{Scope, Snapshot};
use crate::object::{Known, is_true, items, text};
use crate::{ApiClient, ApiError, ClusterRef};

const NAMESPACE: &str = "capo-boot-system";
const RECEIVERS: &str = "app=image-receiver";
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";

#[derive(Debug, thiserror::Error)]
pub enum DeliveryError {
    #[error("the objects that deliver images are damaged")]
    Objects(#[from] machinery::yaml::Error),
    #[error("the connection to the node {node} broke")]
    Broken { node: String, source: io::Error },
    #[error("the node {node} could not import the images: {said}")]
    Refused { node: String, said: String },
    #[error(transparent)]
    Api(#[from] ApiError),
}

/// The IDs of the archives that the cluster passes on.
pub async fn archives(api: &ApiClient) -> Result<Vec<String>, ApiError> {
    let sender = api
        .get(
            &Known::DaemonSet.resource(),
            Some(NAMESPACE),
            "image-sender",
        )
        .await?;
    let ids = sender
        .iter()
        .flat_map(|it| items(&it.data, "/spec/template/spec/containers/0/args"));
    Ok(ids.filter_map(|id| Some(id.as_str()?.to_owned())).collect())
}

/// Has the cluster pass on these archives, and delete all others.
pub async fn pass_on(
    api: &ApiClient,
    archives: &[String],
    (host, port): &(String, u16),
) -> Result<(), DeliveryError> {
    let mut list =
        machinery::yaml::from_str(include_str!("../../manifests/delivery/objects.yaml"))?;
    let facts = json!({
        "$apiHost": host,
        "$apiPort": port.to_string(),
        "$archives": archives,
        "$receive": include_str!("../../manifests/delivery/receive.sh"),
        "$send": include_str!("../../manifests/delivery/send.sh"),
    });
    fill_in(&mut list, &facts);
    Ok(api.apply_all(items(&list, "/items")).await?)
}

fn fill_in(value: &mut Value, facts: &Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| fill_in(it, facts)),
        Value::Object(fields) => fields.values_mut().for_each(|it| fill_in(it, facts)),
        Value::String(name) if facts.get(&*name).is_some() => *value = facts[&*name].clone(),
        _ => {}
    }
}

/// For an archive that was held once, and has been deleted since.
pub async fn forget(api: &ApiClient, id: &str) -> Result<(), ApiError> {
    let holders = |snapshot: &Snapshot| {
        Ok(Vec::from_iter(
            snapshot
                .all(Known::Pod)
                .filter(|pod| holds(pod, id))
                .cloned(),
        ))
    };
    let patch = json!({"metadata": {"labels": {format!("archive-{id}"): null}}});
    for pod in api.until(&[receivers()], holders).await {
        match api.merge(&Known::Pod.resource(), &pod, &patch).await {
            Err(error) if !error.is_not_found() => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// Whether some node has imported the archive, and so a control plane has it.
pub async fn is_held(api: &ApiClient, id: &str) -> bool {
    let is_held = |snapshot: &Snapshot| Ok(snapshot.all(Known::Pod).any(|pod| holds(pod, id)));
    api.until(&[receivers()], is_held).await
}

/// Streams an archive to a control plane. `management` has the cluster's Machines.
pub async fn hand_in(
    api: &ApiClient,
    (management, cluster): (&ApiClient, &ClusterRef),
    (id, size): (&str, u64),
    content: impl AsyncRead + Unpin,
) -> Result<(), DeliveryError> {
    let scopes = [
        receivers(),
        Scope::labelled(Known::Node, None, CONTROL_PLANE),
    ];
    let found = api.until(&scopes, |snapshot| {
        let mut running = snapshot.all(Known::Pod).filter(|pod| is_running(pod));
        let found = running.find_map(|pod| {
            let node = snapshot.named(Known::Node, text(&pod.data, "/spec/nodeName")?)?;
            Some((pod.name_any(), node.clone()))
        });
        found.ok_or_else(|| "a control plane's pod that takes the images".to_owned())
    });
    let (pod, node) = found.await;
    give_an_address(api, management, cluster, &node).await?;
    let (node, size) = (node.name_any(), size.to_string());
    let command = ["sh", "/scripts/receive.sh", id, &size];
    match api.feed((NAMESPACE, &pod), command, content).await {
        Ok(Ok(())) => Ok(()),
        Ok(Err(said)) => Err(DeliveryError::Refused { node, said }),
        Err(source) => Err(DeliveryError::Broken { node, source }),
    }
}

/// The API server reaches a kubelet by its node's address. That comes from the cloud controller,
/// whose image is yet to arrive.
async fn give_an_address(
    api: &ApiClient,
    management: &ApiClient,
    cluster: &ClusterRef,
    node: &DynamicObject,
) -> Result<(), ApiError> {
    let internal = |object: &DynamicObject| {
        let mut addresses = items(&object.data, "/status/addresses").iter();
        addresses.find(|it| it["type"] == "InternalIP").cloned()
    };
    if internal(node).is_some() {
        return Ok(());
    }
    let name = node.name_any();
    let scope = [Scope::of(cluster, Known::OpenStackMachine)];
    let address = management.until(&scope, |snapshot| {
        let machine = snapshot.named(
            Known::OpenStackMachine,
            name.split('.').next().unwrap_or_default(),
        );
        machine
            .and_then(internal)
            .ok_or_else(|| format!("the address of {name}"))
    });
    let status = json!({"addresses": [address.await]});
    api.merge_status(Known::Node, None, &name, &status).await
}

/// Waits until every node that answers has the archive.
pub async fn until_everywhere(api: &ApiClient, id: &str) {
    api.until(&[receivers()], |snapshot| {
        let mut lacking = snapshot
            .all(Known::Pod)
            .filter(|it| is_running(it) && !holds(it, id));
        match lacking
            .next()
            .and_then(|pod| text(&pod.data, "/spec/nodeName"))
        {
            Some(node) => Err(format!("the images to reach {node}")),
            None => Ok(()),
        }
    })
    .await;
}

fn receivers() -> Scope<'static> {
    Scope::labelled(Known::Pod, Some(NAMESPACE), RECEIVERS)
}

fn is_running(pod: &DynamicObject) -> bool {
    is_true(pod, "Ready") && pod.metadata.deletion_timestamp.is_none()
}

fn holds(pod: &DynamicObject, id: &str) -> bool {
    pod.labels().contains_key(&format!("archive-{id}"))
}
