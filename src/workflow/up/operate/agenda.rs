//! All that differs between DIR and the cluster.

use capi::change::Present;
use capi::providers::{self, Renewal, Standing, Stranger};
use config::Site;

use super::Operation;
use super::addons::AddonWork;
use super::objects::ObjectWork;
use crate::change::{Action, Change, Refused};
use crate::ledger::Ledger;
use crate::supply::SupplyError;
use crate::up::equip;
use crate::{Error, check};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::up) enum Extent {
    Everything,
    /// Those that waited for the hand-over, when this very run has applied all else.
    Addons,
    /// What the controllers and new nodes need to work at all: the credentials, the groups'
    /// machines, the CNI and the cloud controller.
    Repair,
}

pub(super) struct Agenda {
    pub(super) present: Present,
    pub(super) renewals: Vec<Renewal>,
    pub(super) older_providers: Vec<Stranger>,
    /// Whether a bundle's images have yet to reach the nodes.
    pub(super) has_delivery: bool,
    pub(super) objects: ObjectWork,
    pub(super) addons: AddonWork,
    /// All of it, for the user. There is nothing to write if this is empty.
    pub(super) changes: Vec<Change>,
}

impl Operation<'_> {
    pub(super) async fn compare(
        &self,
        present: Present,
        ledger: &Ledger,
        extent: Extent,
    ) -> Result<Agenda, Error> {
        let mut changes = Vec::new();
        let mut older_providers = Vec::new();
        let mut renewals = Vec::new();
        let mut has_delivery = false;
        match extent {
            Extent::Everything => {
                older_providers = self.older_providers(extent).await?;
                older_providers.extend(providers::misfits(&self.api, &self.fit(&present)).await?);
                if let Some(delivery) = self.run.delivery(&self.site(&present))? {
                    has_delivery = !delivery.is_finished(&self.api).await?;
                    let change = Change::new(Action::Add, "Bundle", &delivery.id);
                    changes.extend(has_delivery.then_some(change));
                }
                renewals = providers::renewals(&self.api).await?;
                changes.extend(older_providers.iter().map(upgrade));
                changes.extend(renewals.iter().map(renewal));
            }
            Extent::Repair => {
                older_providers = self.older_providers(extent).await?;
                let repair = Change::new(Action::Change, "Cluster", &self.run.cluster.name);
                let how = "its providers are stopped, and ours run until it is whole";
                changes.push(repair.with_detail(how.to_owned()));
            }
            Extent::Addons => {}
        }
        let (objects, addons) = tokio::try_join!(
            self.compare_objects(&present, ledger, extent),
            self.compare_addons(&present, ledger, extent),
        )?;
        changes.extend(objects.changes.iter().chain(&addons.changes).cloned());
        Ok(Agenda {
            present,
            renewals,
            older_providers,
            has_delivery,
            objects,
            addons,
            changes,
        })
    }

    /// As far as the cluster tells of it.
    pub(super) fn site(&self, present: &Present) -> Site {
        equip::located(Site::default(), &self.record, &present.infrastructure)
    }

    pub(super) fn fit(&self, present: &Present) -> providers::Fit {
        equip::fit(self.run.plan.pod_edits(&self.site(present), true))
    }

    async fn older_providers(&self, extent: Extent) -> Result<Vec<Stranger>, Error> {
        let strangers = providers::strangers(&self.api).await?.into_iter();
        let (older, others): (Vec<_>, Vec<_>) =
            strangers.partition(|stranger| stranger.standing == Standing::Older);
        for other in others {
            let (provider, found) = (other.provider.name, other.version);
            let ours = other.provider.version;
            if extent == Extent::Repair {
                return Err(Refused::OtherProviders {
                    provider,
                    found,
                    ours,
                }
                .into());
            }
            let standing = match other.standing {
                Standing::TooOld => "too far behind for one upgrade to",
                _ => "newer than",
            };
            self.warn_once(format!(
                "the cluster keeps {provider} {found}, which is {standing} this capo-boot's {ours}"
            ));
        }
        Ok(older)
    }

    /// Asks the cloud whether it has what the changes need.
    pub(super) async fn check(&self, agenda: &Agenda) -> Result<(), Error> {
        let may_need_images =
            !(agenda.addons.to_install.is_empty() && agenda.older_providers.is_empty());
        if self.record.is_sealed && may_need_images && self.run.options.supply.is_empty() {
            return Err(SupplyError::NoBundle.into());
        }
        let rolling = agenda
            .objects
            .edits
            .iter()
            .filter(|it| it.replaces_machines(&agenda.present));
        let rolling = Vec::from_iter(rolling.map(|edit| edit.object.name.clone()));
        let subject = self.run.check_subject(self.cloud, Some(&self.record));
        let rollout = check::Rollout {
            pools: &rolling,
            is_in_turn: agenda
                .objects
                .edits
                .iter()
                .any(|it| !it.is_new() && it.sets_workers_version()),
        };
        check::before_change(&subject, rollout, &self.run.progress).await
    }
}

fn upgrade(older: &Stranger) -> Change {
    let versions = match older.version == older.provider.version {
        true => "its image, proxy or CAs".to_owned(),
        false => format!("{} -> {}", older.version, older.provider.version),
    };
    Change::new(Action::Change, "Provider", older.provider.name).with_detail(versions)
}

fn renewal(due: &Renewal) -> Change {
    let reason = format!(
        "its webhooks' certificate ends on {}",
        due.expiry.strftime("%F")
    );
    Change::new(Action::Change, "Certificate", due.provider()).with_detail(reason)
}
