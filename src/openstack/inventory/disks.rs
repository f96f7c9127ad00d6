//! Tells a machine's disk from a copy, which keeps its name and description.

use std::collections::BTreeSet;

use crate::ResourceKind::{Port, Server, Volume};
use crate::item::Item;
use crate::mark;
use crate::project::Project;

/// With a volume's ID, the tag by which a machine's port says that it is no proof of that volume.
const DISOWNING_TAG: &str = "capo-boot-not-";

pub(super) fn disowning_tag(volume: &str) -> String {
    format!("{DISOWNING_TAG}{volume}")
}

pub(super) struct Disks<'a> {
    project: &'a Project,
    /// Doubted in an earlier listing. Once its server is gone, a copy can look like a lone disk.
    disowned: BTreeSet<&'a str>,
}

impl<'a> Disks<'a> {
    pub(super) fn new(project: &'a Project, remembered: &'a BTreeSet<String>) -> Self {
        let tags = project.all(Port).flat_map(|port| port.texts("tags"));
        let tagged = tags.filter_map(|tag| tag.strip_prefix(DISOWNING_TAG));
        let remembered = remembered.iter().map(String::as_str);
        Self {
            project,
            disowned: tagged.chain(remembered).collect(),
        }
    }

    /// Why a volume that is described as a machine's may not be the one that CAPO made.
    pub(super) fn doubt(&self, volume: &Item) -> Option<&'static str> {
        let name = mark::server_of_disk(volume)?;
        let servers = || self.project.all(Server);
        let named = || servers().filter(|server| server.name() == name);
        let holder = named().find(|server| is_attached(volume, server));
        let mut twins = self.project.all(Volume).filter(|it| {
            it.id() != volume.id()
                && (it.name(), it.description()) == (volume.name(), volume.description())
                && !self.disowned.contains(it.id())
        });
        let has_rival = match holder {
            Some(server) => {
                !goes_with(volume, server) && twins.any(|twin| is_attached(twin, server))
            }
            None => twins.next().is_some(),
        };
        let has_its_disks = |server: &Item| !matches!(server.status(), "BUILD" | "ERROR");
        if !mark::has_disk_name(volume) {
            Some("CAPO would have named it otherwise")
        } else if has_source(volume) {
            Some("it was made from another volume, a snapshot or a backup")
        } else if holder.is_none() && named().any(has_its_disks) {
            Some("it is not attached to that machine")
        } else if holder.is_none() && servers().any(|server| is_attached(volume, server)) {
            Some("it is attached to another server")
        } else if has_rival {
            Some("another volume has the same name")
        } else if self.disowned.contains(volume.id()) {
            Some("an earlier listing showed that it may be a copy")
        } else {
            None
        }
    }
}

fn has_source(volume: &Item) -> bool {
    let sources = ["source_volid", "snapshot_id", "backup_id"];
    sources.iter().any(|field| !volume.text(field).is_empty())
        || volume.metadata("src_backup_id").is_some()
}

/// Nova knows of an attachment before Cinder does, and for longer.
fn is_attached(volume: &Item, server: &Item) -> bool {
    let mut attached = server.list("os-extended-volumes:volumes_attached");
    attached.any(|it| it["id"] == volume.id()) || volume.servers().any(|id| id == server.id())
}

/// Whether Nova would delete the volume with the server.
pub(super) fn goes_with(volume: &Item, server: &Item) -> bool {
    let mut attached = server.list("os-extended-volumes:volumes_attached");
    attached.any(|it| it["id"] == volume.id() && it["delete_on_termination"] == true)
}
