//! Cinder: volumes, their snapshots and their backups.

use serde_json::{Value, json};

use super::fields::Fields;
use super::kind::Rules;
use super::message::Request;
use super::refusal::{Answer, Refusal};
use super::state::State;
use super::{Kind, Service};

pub(super) const DEFAULT_TYPE: &str = "__DEFAULT__";
const LARGEST_GIB: u64 = i32::MAX as u64;

pub(super) const VOLUME: Rules = Rules {
    service: Service::Volume,
    path: "volumes",
    singular: "volume",
    plural: "volumes",
    label: "Volume",
    defaults: || {
        json!({
            "name": null, "description": null, "size": 0, "metadata": {}, "imageRef": "",
            "availability_zone": "", "volume_type": "", "snapshot_id": null,
            "source_volid": null, "backup_id": null, "consistencygroup_id": null,
        })
    },
    required: "size",
    updatable: "name description metadata",
    filters: "name status metadata bootable availability_zone project_id all_tenants",
    create: Some(create_volume),
    delete: Some(delete_volume),
    ..Rules::READ_ONLY
};

pub(super) const SNAPSHOT: Rules = Rules {
    service: Service::Volume,
    path: "snapshots",
    singular: "snapshot",
    plural: "snapshots",
    label: "Snapshot",
    defaults: copy_defaults,
    required: "volume_id",
    updatable: "name description",
    filters: "name status volume_id all_tenants",
    create: Some(|state, snapshot, _| create_copy(state, Kind::Snapshot, snapshot)),
    delete: Some(|state, snapshot, _| delete_copy(state, Kind::Snapshot, snapshot)),
    ..Rules::READ_ONLY
};

pub(super) const BACKUP: Rules = Rules {
    path: "backups",
    singular: "backup",
    plural: "backups",
    label: "Backup",
    create: Some(|state, backup, _| create_copy(state, Kind::Backup, backup)),
    delete: Some(|state, backup, _| delete_copy(state, Kind::Backup, backup)),
    ..SNAPSHOT
};

pub(super) const VOLUME_TYPE: Rules = Rules {
    service: Service::Volume,
    path: "types",
    singular: "volume_type",
    plural: "volume_types",
    label: "Volume type",
    defaults: || json!({"name": "", "description": null, "is_public": true}),
    filters: "is_public",
    ..Rules::READ_ONLY
};

pub(super) const ZONE: Rules = Rules {
    service: Service::Volume,
    ..super::nova::ZONE
};

fn invalid_volume(reason: &str) -> Refusal {
    Refusal::invalid(format!("Invalid volume: {reason}"))
}

fn create_volume(state: &mut State, volume: &mut Value, _: &Request) -> Answer {
    if !(1..=LARGEST_GIB).contains(&volume.number("size")) {
        return Err(Refusal::invalid("Invalid input for field/attribute size."));
    }
    for source in [
        "snapshot_id",
        "source_volid",
        "backup_id",
        "consistencygroup_id",
    ] {
        if !volume[source].is_null() {
            return Err(Refusal::not_simulated(&format!("a volume's {source}")));
        }
    }
    let image = volume.unset("imageRef");
    let image = image.as_str().filter(|id| !id.is_empty());
    if image.is_some_and(|id| state.find(Kind::Image, id).is_none()) {
        let message = "Invalid image identifier or unable to access requested image.";
        return Err(Refusal::invalid(message));
    }
    let type_name = match volume.text("volume_type") {
        "" => DEFAULT_TYPE,
        name => name,
    };
    let by_name = state.first(Kind::VolumeType, "name", type_name);
    let Some(volume_type) = by_name.or_else(|| state.find(Kind::VolumeType, type_name)) else {
        let message = format!("Volume type with name {type_name} could not be found.");
        return Err(Refusal::new(404, message));
    };
    let zone = match volume.text("availability_zone") {
        "" => state.all(Kind::VolumeZone).next().cloned(),
        name => state.first(Kind::VolumeZone, "name", name),
    };
    let zone = zone.ok_or_else(|| {
        let name = volume.text("availability_zone");
        Refusal::invalid(format!("Availability zone '{name}' is invalid."))
    })?;
    volume.merge(json!({
        "volume_type": volume_type["name"], "availability_zone": zone["name"],
        "bootable": image.is_some().to_string(), "attachments": [],
        "multiattach": false, "encrypted": false,
    }));
    begin_creating(state, Kind::Volume, volume);
    Ok(())
}

fn delete_volume(state: &mut State, volume: &Value, request: &Request) -> Answer {
    if request.is_set("force") {
        let message = "Policy doesn't allow volume_extension:volume_admin_actions:force_delete \
                       to be performed.";
        return Err(Refusal::new(403, message));
    }
    let snapshots = state.having(Kind::Snapshot, "volume_id", volume.id());
    let keeps_snapshots = !snapshots.is_empty() && !request.is_set("cascade");
    if volume.text("status") != "available" || keeps_snapshots {
        return Err(invalid_volume(
            "Volume status must be available or error or error_restoring or error_extending or \
             error_managing and must not be migrating, attached, belong to a group, have \
             snapshots, awaiting a transfer, or be disassociated from snapshots after volume \
             transfer.",
        ));
    }
    for snapshot in snapshots {
        begin_deleting(state, Kind::Snapshot, snapshot.id());
    }
    begin_deleting(state, Kind::Volume, volume.id());
    Ok(())
}

/// Frees a server's volume. With `delete` it goes too, unless it has snapshots.
pub(super) fn release(state: &mut State, volume_id: &str, delete: bool) {
    let free = json!({"status": "available", "attachments": [], "_server": null});
    state.set(Kind::Volume, volume_id, free);
    if delete
        && state
            .first(Kind::Snapshot, "volume_id", volume_id)
            .is_none()
    {
        begin_deleting(state, Kind::Volume, volume_id);
    }
}

fn copy_defaults() -> Value {
    json!({"name": null, "description": null, "volume_id": "", "force": false, "metadata": {}})
}

fn create_copy(state: &mut State, kind: Kind, copy: &mut Value) -> Answer {
    let volume = state.get(Kind::Volume, copy.text("volume_id"))?;
    let is_forced = copy.unset("force") == true;
    let status = volume.text("status");
    if status != "available" && !(is_forced && status == "in-use") {
        return Err(invalid_volume(&format!(
            "Volume {} status must be available, but current status is: {status}.",
            volume.id()
        )));
    }
    copy.set("size", volume.number("size"));
    begin_creating(state, kind, copy);
    Ok(())
}

fn delete_copy(state: &mut State, kind: Kind, copy: &Value) -> Answer {
    if copy.text("status") != "available" {
        let Rules {
            singular, label, ..
        } = kind.rules();
        return Err(Refusal::invalid(format!(
            "Invalid {singular}: {label} status must be available or error"
        )));
    }
    begin_deleting(state, kind, copy.id());
    Ok(())
}

fn begin_creating(state: &mut State, kind: Kind, item: &mut Value) {
    item.set("status", "creating");
    let id = item.id().to_owned();
    state.after(state.options.pace.volume, move |state| {
        state.set(kind, &id, json!({"status": "available"}));
    });
}

fn begin_deleting(state: &mut State, kind: Kind, id: &str) {
    state.set(kind, id, json!({"status": "deleting"}));
    let id = id.to_owned();
    state.after(state.options.pace.volume, move |state| {
        state.remove(kind, &id)
    });
}
