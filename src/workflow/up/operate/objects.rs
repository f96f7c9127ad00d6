//! Compares Cluster API's objects in DIR with those in the cluster.

use capi::change::{Edit, Present, Reason, Refusal, Risk};
use capi::{ObjectRef, pivot};
use config::{Installation, Object};
use serde_json::json;

use super::agenda::Agenda;
use super::{Extent, Operation};
use crate::Error;
use crate::change::{Action, Change, Refused};
use crate::ledger::Ledger;
use crate::recovery::Recovery;

#[derive(Default)]
pub(super) struct ObjectWork {
    /// In the order in which to apply them.
    pub(super) edits: Vec<Edit>,
    pub(super) wanted: Vec<ObjectRef>,
    /// What the ledger names and DIR no longer has.
    pub(super) leaving: Vec<ObjectRef>,
    pub(super) changes: Vec<Change>,
}

/// The kinds whose removal costs something that the files cannot bring back.
pub(super) fn cost_of_removing(object: &ObjectRef) -> Option<Risk> {
    match object.kind.as_str() {
        "ClusterResourceSet" => Some(Risk::RemovesAddon),
        "Cluster"
        | "Machine"
        | "MachineDeployment"
        | "MachinePool"
        | "MachineSet"
        | "OpenStackFloatingIPPool"
        | "OpenStackServer" => Some(Risk::RemovesMachines),
        _ => None,
    }
}

/// Those of `objects` that belong in the cluster. The others only served the local controllers.
pub(super) fn carried(mut objects: Vec<Object>) -> Vec<Object> {
    let is_carried = pivot::is_carried(&Vec::from_iter(objects.iter().map(|it| &it.value)));
    objects.retain(|object| is_carried(&object.value));
    objects
}

impl Operation<'_> {
    pub(super) async fn compare_objects(
        &self,
        present: &Present,
        ledger: &Ledger,
        extent: Extent,
    ) -> Result<ObjectWork, Error> {
        if extent == Extent::Addons {
            return Ok(ObjectWork::default());
        }
        let installation = Installation {
            api_floating_ip: present.api_floating_ip.clone(),
            bastion_floating_ip: present.bastion_floating_ip.clone(),
            id: self.record.id.clone(),
            flavor_ids: self.run.flavor_ids(self.cloud).await?,
            is_sealed: self.record.is_sealed,
        };
        let objects = carried(self.run.plan.objects(&installation)?);
        let mut work = ObjectWork::default();
        if extent == Extent::Repair {
            work.edits = self.repairing_edits(objects, present).await?;
            work.wanted = Vec::from_iter(work.edits.iter().map(|it| it.object.clone()));
        } else {
            work.edits = self.edits(&objects, present).await?;
            work.edits.splice(..0, self.lost_keys().await?);
            work.wanted = Vec::from_iter(objects.iter().map(|it| ObjectRef::of(&it.value)));
            work.leaving = ledger.objects.clone();
            work.leaving
                .retain(|known| !work.wanted.iter().any(|it| it.is(known)));
        }
        for edit in &work.edits {
            let action = match edit.is_new() {
                true => Action::Add,
                false => Action::Change,
            };
            work.changes.push(Change {
                details: edit.details(&self.api, &work.edits).await?,
                risk: edit.risk(present),
                ..Change::new(action, &edit.object.kind, &edit.object.name)
            });
        }
        work.changes.extend(self.removals(&work).await?);
        Ok(work)
    }

    pub(super) async fn edits(
        &self,
        objects: &[Object],
        present: &Present,
    ) -> Result<Vec<Edit>, Error> {
        let control_plane = self.run.plan.kubernetes_version.as_deref();
        // First, since a webhook would say less of what to do.
        for object in objects {
            let admitted = present.admit_version(&object.value, control_plane);
            admitted.map_err(|refusal| refused(object, refusal))?;
        }
        let mut edits: Vec<Edit> = Vec::new();
        for object in objects {
            let awaits_its_class = object.value["kind"] == "Cluster"
                && edits.iter().any(|it| it.object.kind == "ClusterClass");
            let edit = match Edit::of(&self.api, &object.value).await {
                Err(refusal)
                    if awaits_its_class && matches!(refusal.reason, Reason::Invalid(_)) =>
                {
                    Edit::unjudged(&self.api, &object.value).await?
                }
                edit => edit.map_err(|refusal| refused(object, refusal))?,
            };
            if let Some(edit) = edit {
                present
                    .admit(&edit)
                    .map_err(|refusal| refused(object, refusal))?;
                edits.push(edit);
            }
        }
        Ok(edits)
    }

    /// A generated key is never generated again. One that has been deleted is put back.
    async fn lost_keys(&self) -> Result<Vec<Edit>, Error> {
        let mut edits = Vec::new();
        for mut secret in self.run.plan.generated_secret_placeholders() {
            let named = ObjectRef::of(&secret.value);
            if self.api.fetch(&named).await?.is_some() {
                continue;
            }
            let recovery = Recovery::read(self.run.directory, &self.record)?;
            let data = recovery.and_then(|recovery| recovery.secret_data(&named.name));
            let data = data.ok_or(Refused::KeyLost(named.name))?;
            machinery::patch::merge(&mut secret.value, &json!({"data": data}));
            edits.extend(Edit::unjudged(&self.api, &secret.value).await?);
        }
        Ok(edits)
    }

    async fn removals(&self, work: &ObjectWork) -> Result<Vec<Change>, Error> {
        let mut present = Vec::new();
        for object in work.leaving.iter().filter(|it| self.may_remove(it)) {
            if self.api.fetch_applied(object).await?.is_some() {
                present.push(object);
            }
        }
        // With nothing else to do, what is in use stays so, or goes with a rollout under way.
        if work.edits.is_empty() && present.iter().all(|it| cost_of_removing(it).is_none()) {
            let in_use = pivot::in_use(&self.api, &work.leaving).await?;
            present.retain(|object| !in_use.contains(object));
        }
        let removal = |object: &ObjectRef| Change {
            risk: cost_of_removing(object),
            ..Change::new(Action::Remove, &object.kind, &object.name)
        };
        Ok(present.into_iter().map(removal).collect())
    }

    /// Cluster API finds these Secrets by name, so no reference shows that they are in use.
    pub(super) fn may_remove(&self, object: &ObjectRef) -> bool {
        object.kind != "Secret" || !Recovery::covers(&self.run.cluster.name, &object.name)
    }

    /// For a bastion that is new.
    pub(super) async fn allocate_bastion_address(
        &self,
        agenda: &Agenda,
    ) -> Result<Option<String>, Error> {
        let is_lacking = agenda.present.bastion_floating_ip.is_none()
            && self.run.plan.floating_ips().bastion
            && agenda
                .objects
                .edits
                .iter()
                .any(|it| it.object.kind.ends_with("Cluster"));
        let network = agenda.present.infrastructure.external_network_id.as_deref();
        let Some(network) = network.filter(|_| is_lacking) else {
            return Ok(None);
        };
        let allocated = self
            .run
            .floating_ip(self.cloud, &self.record.id, network, "bastion");
        allocated.await.map(Some)
    }
}

fn refused(object: &Object, refusal: Refusal) -> Error {
    let field = Vec::from_iter(refusal.field.iter().map(String::as_str));
    match refusal.reason {
        Reason::Api(error) => error.into(),
        reason => Error::Refused(Refused::Edit {
            origin: object.origin_at(&field),
            source: Box::new(reason),
        }),
    }
}
