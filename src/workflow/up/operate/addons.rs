//! Compares the add-ons in DIR with those in the ledger, and brings the cluster in line.

use capi::change::{Edit, Present, Risk};
use config::{Addon, Stage};

use super::{Extent, Operation};
use crate::change::{Action, Change};
use crate::ledger::{Installed, Ledger, Part};
use crate::up::equip;
use crate::{Error, Step, helm};

/// Removing one of these would take the users' data with it.
const HOLDERS_OF_DATA: [&str; 4] = [
    "CustomResourceDefinition",
    "Namespace",
    "PersistentVolume",
    "PersistentVolumeClaim",
];

#[derive(Default)]
pub(super) struct AddonWork {
    pub(super) to_install: Vec<Addon>,
    /// Each with those of its parts that no add-on has any more. The last installed comes first.
    obsolete: Vec<Obsolete>,
    pub(super) changes: Vec<Change>,
}

struct Obsolete {
    addon: String,
    is_dropped: bool,
    parts: Vec<Part>,
}

impl AddonWork {
    pub(super) fn changes_credentials(&self) -> bool {
        let mut changes = self.changes.iter();
        changes.any(|change| change.risk == Some(Risk::ChangesCredentials))
    }
}

impl Operation<'_> {
    pub(super) async fn compare_addons(
        &self,
        present: &Present,
        ledger: &Ledger,
        extent: Extent,
    ) -> Result<AddonWork, Error> {
        let site = self.run.survey(self.cloud).await?;
        let site = equip::located(site, &self.record, &present.infrastructure);
        let mut wanted = self.run.plan.addons(&site)?;
        let mut work = AddonWork::default();
        match extent {
            Extent::Repair => wanted.retain(|addon| addon.stage == Stage::First),
            Extent::Addons => wanted.retain(|addon| addon.stage == Stage::AfterPivot),
            Extent::Everything => work.obsolete = obsolete(ledger, &wanted),
        }
        for addon in wanted {
            let installed = ledger.addon(&addon.name);
            let change = match installed {
                Some(installed) if installed.fingerprint == Some(addon.fingerprint()) => continue,
                Some(installed) => self.describe(&addon, installed).await?,
                None => Change::of_addon(Action::Add, &addon.name),
            };
            work.changes.push(change);
            work.to_install.push(addon);
        }
        work.changes
            .extend(work.obsolete.iter().map(Obsolete::describe));
        Ok(work)
    }

    async fn describe(&self, addon: &Addon, installed: &Installed) -> Result<Change, Error> {
        let mut change = Change::of_addon(Action::Change, &addon.name);
        let version = addon
            .release
            .as_ref()
            .and_then(|it| it.chart.version.as_ref());
        if let Some((old, new)) = installed
            .version
            .as_ref()
            .zip(version)
            .filter(|(a, b)| a != b)
        {
            change.details.push(format!("chart: {old} -> {new}"));
        }
        for object in &addon.objects {
            // One may be refused only for want of another, which is applied before it.
            let edit = match Edit::of(&self.api, object).await {
                Ok(edit) => edit,
                Err(_) => Edit::unjudged(&self.api, object).await?,
            };
            let Some(edit) = edit else { continue };
            let how = if edit.is_new() { "added" } else { "changed" };
            change.details.push(format!("{}: {how}", edit.object));
            if edit.changes_credentials() {
                change.risk = Some(Risk::ChangesCredentials);
            }
        }
        if change.details.is_empty() {
            change.details.push(match installed.fingerprint {
                Some(_) => "its chart or values".to_owned(),
                None => "an earlier run left it unfinished".to_owned(),
            });
        }
        Ok(change)
    }

    /// Removes first, since two CNIs or two ingress controllers would be in each other's way.
    pub(super) async fn apply_addons(
        &self,
        work: &AddonWork,
        ledger: &mut Ledger,
    ) -> Result<(), Error> {
        for addon in &work.to_install {
            ledger.note_addon(addon, false);
        }
        for obsolete in &work.obsolete {
            self.remove_obsolete(obsolete, ledger).await?;
        }
        if work.to_install.is_empty() {
            return Ok(());
        }
        ledger.save(&self.api).await?;
        let installed = self
            .run
            .install_all(&work.to_install, &self.api, &self.kubeconfig);
        installed.await?;
        for addon in &work.to_install {
            ledger.note_addon(addon, true);
        }
        ledger.save(&self.api).await
    }

    async fn remove_obsolete(&self, obsolete: &Obsolete, ledger: &mut Ledger) -> Result<(), Error> {
        let is_it = |installed: &&mut Installed| installed.name == obsolete.addon;
        if let Some(installed) = ledger
            .addons
            .iter_mut()
            .find(is_it)
            .filter(|_| obsolete.is_dropped)
        {
            installed.fingerprint = None;
        }
        ledger.save(&self.api).await?;
        for part in obsolete.removable().rev() {
            self.remove_part(&obsolete.addon, part).await?;
            self.done(format!("{}: removed the {part}", obsolete.addon));
        }
        match ledger.addons.iter_mut().find(is_it) {
            Some(installed) if !obsolete.is_dropped => {
                installed
                    .parts
                    .retain(|part| !obsolete.parts.contains(part));
            }
            _ => ledger.addons.retain(|it| it.name != obsolete.addon),
        }
        ledger.save(&self.api).await
    }

    async fn remove_part(&self, addon: &str, part: &Part) -> Result<(), Error> {
        let (name, namespace) = match part {
            Part::Object(object) => return Ok(self.api.remove_applied(object).await.map(drop)?),
            Part::Release { name, namespace } => (name, namespace),
        };
        let report = self.run.progress.report(Step::Change);
        report(format!("Helm to uninstall {name}"));
        let (log, egress) = (
            self.run.directory.logs().join("helm.log"),
            self.run.egress(),
        );
        let removed = helm::uninstall(name, namespace, &self.kubeconfig, &log, egress, &report);
        removed.await.map_err(|error| Error::AddonRemoval {
            name: addon.to_owned(),
            source: error.into(),
        })
    }
}

fn obsolete(ledger: &Ledger, wanted: &[Addon]) -> Vec<Obsolete> {
    let in_use = Vec::from_iter(wanted.iter().flat_map(Part::all_of));
    let of = |installed: &Installed| {
        let mut parts = installed.parts.clone();
        parts.retain(|part| !in_use.iter().any(|used| used.is(part)));
        let is_dropped = wanted.iter().all(|addon| addon.name != installed.name);
        (is_dropped || !parts.is_empty()).then(|| Obsolete {
            addon: installed.name.clone(),
            is_dropped,
            parts,
        })
    };
    ledger.addons.iter().rev().filter_map(of).collect()
}

impl Obsolete {
    fn removable(&self) -> impl DoubleEndedIterator<Item = &Part> {
        self.parts.iter().filter(|part| !holds_data(part))
    }

    fn describe(&self) -> Change {
        let action = match self.is_dropped {
            true => Action::Remove,
            false => Action::Change,
        };
        let fate = |part: &Part| match holds_data(part) {
            true => format!("{part}: stays"),
            false => format!("{part}: removed"),
        };
        Change {
            details: self.parts.iter().map(fate).collect(),
            risk: self.removable().next().map(|_| Risk::RemovesAddon),
            ..Change::of_addon(action, &self.addon)
        }
    }
}

fn holds_data(part: &Part) -> bool {
    matches!(part, Part::Object(object) if HOLDERS_OF_DATA.contains(&object.kind.as_str()))
}
