//! The requests that carry out one task, and the wait until they have had their effect.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::inventory::{Action, Task};
use crate::item::Item;
use crate::transport::Request;
use crate::{Cloud, Error, ResourceKind, Service, mark};

const SHORTEST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_secs(3);
/// Our own dependents are gone by then, so a longer conflict is with something that we cannot see.
const PATIENCE_WITH_NEUTRON: Duration = Duration::from_secs(30);
/// How often a deletion is asked for that is accepted and then fails.
const DELETIONS: u32 = 3;
/// The first version of Nova's API that can change `delete_on_termination`.
const ATTACHMENT_MICROVERSION: &str = "2.85";

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Cloud(#[from] Error),
    #[error("its deletion was accepted, but it is still {0}")]
    Lingers(String),
    #[error("Nova only soft-deleted it, and will reclaim it later; forcing that was refused: {0}")]
    SoftDeleted(Error),
    #[error("Nova would delete it with its server, and cannot be told otherwise: {0}")]
    NotSpared(Error),
}

#[derive(Clone, Copy)]
pub(super) struct Removal<'a> {
    pub(super) cloud: &'a Cloud,
    pub(super) id: &'a str,
    pub(super) began: Instant,
    pub(super) patience: Duration,
}

impl Removal<'_> {
    pub(super) async fn carry_out(self, task: &Task) -> Result<(), Failure> {
        let item = &task.item;
        match &task.action {
            Action::DeleteImplicitly | Action::DetachImplicitly => {}
            Action::Delete if item.kind == ResourceKind::Container => {
                let deletion = self.cloud.empty_container(item.id()).await?;
                self.insist(&deletion).await?;
            }
            Action::Delete => self.delete(item).await?,
            Action::DeleteBalancer { vip_port } => {
                self.delete(item).await?;
                if let Some(port) = vip_port {
                    self.delete(port).await?;
                }
            }
            Action::DeleteRouter { ports } => {
                // A route through a subnet holds the interface to it.
                if item.list("routes").next().is_some() {
                    self.update(item, json!({"routes": []})).await?;
                }
                self.remove_interfaces(item, ports).await?;
                self.delete(item).await?;
            }
            Action::DetachRouter { ports } => self.remove_interfaces(item, ports).await?,
            Action::DetachPort { groups } => self.release_port(item, groups).await?,
            Action::DetachBalancer => self.release_balancer(item).await?,
            Action::Spare { server } => {
                self.spare(item, server).await.map_err(Failure::NotSpared)?
            }
        }
        Ok(())
    }

    /// Ends when the item is gone.
    async fn delete(self, item: &Item) -> Result<(), Failure> {
        let mut request = self.cloud.request_to(item, Method::DELETE, "", None)?;
        if item.kind == ResourceKind::LoadBalancer {
            request.url.set_query(Some("cascade=true"));
        }
        let is_soft_deleted = |item: &Item| item.status() == "SOFT_DELETED";
        let mut is_forced = is_soft_deleted(item);
        match is_forced {
            true => self.force(item).await?,
            false => self.insist(&request).await?,
        }
        if matches!(item.kind.service(), Service::Network | Service::Image) {
            return Ok(());
        }

        let (asked, mut deletions) = (Instant::now(), 1..DELETIONS);
        while let Some(seen) = self.cloud.item(item.kind, item.id()).await? {
            let lingers = || Failure::Lingers(state_of(&seen));
            if is_soft_deleted(&seen) && !is_forced {
                is_forced = true;
                self.force(item).await?;
            } else if self.is_out_of_time() {
                return Err(lingers());
            } else if has_stopped_deleting(&seen) {
                deletions.next().ok_or_else(lingers)?;
                self.insist(&request).await?;
            }
            pause(asked).await;
        }
        Ok(())
    }

    /// Until it is reclaimed, a soft-deleted server keeps its ports, disks and quota.
    async fn force(self, server: &Item) -> Result<(), Failure> {
        let body = Some(json!({"forceDelete": null}));
        let request = self
            .cloud
            .request_to(server, Method::POST, "/action", body)?;
        self.insist(&request).await.map_err(Failure::SoftDeleted)
    }

    async fn remove_interfaces(self, router: &Item, ports: &[String]) -> Result<(), Error> {
        for port in ports {
            let body = Some(json!({"port_id": port}));
            let path = "/remove_router_interface";
            let request = self.cloud.request_to(router, Method::PUT, path, body)?;
            self.insist(&request).await?;
        }
        Ok(())
    }

    async fn release_port(self, port: &Item, groups: &[String]) -> Result<(), Error> {
        if port.texts("security_groups").count() != groups.len() {
            self.update(port, json!({"security_groups": groups}))
                .await?;
        }
        let own = mark::tag(self.id);
        let (ours, others): (Vec<_>, Vec<_>) = port.texts("tags").partition(|tag| *tag == own);
        match ours.is_empty() {
            true => Ok(()),
            false => self.cloud.set_tags(port, &others).await,
        }
    }

    /// The cloud controller tags the listeners that it adds, and the load balancer.
    async fn release_balancer(self, balancer: &Item) -> Result<(), Error> {
        let is_ours = |tag: &str| mark::service_owner(tag) == Some(self.id);
        let octavia = |path: &str| self.cloud.request(Service::LoadBalancer, path, &[]);
        for listener in balancer
            .list("listeners")
            .filter_map(|it| it["id"].as_str())
        {
            let path = format!("lbaas/listeners/{listener}");
            let listener: Value = self.cloud.fetch(&octavia(&path)?, "listener").await?;
            let tags = listener["tags"].as_array().into_iter().flatten();
            if !tags.filter_map(Value::as_str).any(is_ours) {
                continue;
            }
            // Only the listener says whose the pool is, so the pool goes first.
            let pool = listener["default_pool_id"].as_str();
            let pool = pool.map(|pool| format!("lbaas/pools/{pool}"));
            for path in pool.into_iter().chain([path]) {
                self.insist(&octavia(&path)?.with(Method::DELETE, None))
                    .await?;
            }
        }
        let others: Vec<_> = balancer.texts("tags").filter(|tag| !is_ours(tag)).collect();
        self.update(balancer, json!({"tags": others})).await
    }

    async fn spare(self, volume: &Item, server: &Item) -> Result<(), Error> {
        let path = format!("/os-volume_attachments/{}", volume.id());
        let attachment = json!({"volumeId": volume.id(), "delete_on_termination": false});
        let body = Some(json!({"volumeAttachment": attachment}));
        let mut request = self.cloud.request_to(server, Method::PUT, &path, body)?;
        request.microversion = Some(ATTACHMENT_MICROVERSION);
        // Here a 404 is no success.
        self.cloud.send(&request).await.map(drop)
    }

    async fn update(self, item: &Item, fields: Value) -> Result<(), Error> {
        let body = Some(json!({item.kind.collection().1: fields}));
        let request = self.cloud.request_to(item, Method::PUT, "", body)?;
        self.insist(&request).await
    }

    /// Repeats the request while its object is busy. If that is gone, all is well.
    async fn insist(self, request: &Request) -> Result<(), Error> {
        let asked = Instant::now();
        loop {
            let Err(error) = self.cloud.send(request).await else {
                return Ok(());
            };
            let is_busy = match (request.service, error.status()) {
                (_, Some(404)) => return Ok(()),
                (Service::Network, Some(409)) => asked.elapsed() < PATIENCE_WITH_NEUTRON,
                // Cinder says 400 while a volume is being made, detached or deleted.
                (_, Some(409)) | (Service::Volume, Some(400)) => true,
                _ => false,
            };
            if !is_busy || self.is_out_of_time() {
                return Err(error);
            }
            pause(asked).await;
        }
    }

    fn is_out_of_time(self) -> bool {
        self.began.elapsed() >= self.patience
    }
}

/// Looks often at first, and so that a wait is never much longer than it had to be.
async fn pause(since: Instant) {
    sleep((since.elapsed() / 8).clamp(SHORTEST_POLL, LONGEST_POLL)).await;
}

fn has_stopped_deleting(item: &Item) -> bool {
    match item.kind {
        ResourceKind::Server => {
            item.status() == "ERROR" && item.text("OS-EXT-STS:task_state").is_empty()
        }
        ResourceKind::LoadBalancer => !item.status().starts_with("PENDING_"),
        _ => item.status() != "deleting",
    }
}

fn state_of(item: &Item) -> String {
    match item.fields["fault"]["message"].as_str() {
        Some(fault) => format!("{}: {fault}", item.status()),
        None => item.status().to_owned(),
    }
}
