//! `up` for OpenShift. The local controllers make the bootstrap machine and the masters; Machine API
//! then owns all nodes, so our objects are thrown away and not pivoted.

mod bootstrap;
mod foundation;
mod signals;

use std::cell::Cell;

use capi::{ClusterRef, Controllers};
use config::Plan;
use config::openshift::{DnsRecord, Metadata, OpenShift};
use openstack::Cloud;
use openstack::openshift::Estate;
use serde::Serialize;
use serde_json::json;

use super::{Run, Summary};
use crate::directory::Auth;
use crate::local::LocalPlane;
use crate::openshift::{Error as Failed, Installer, KEY_PREFIX, Release, Ways};
use crate::record::{self, Record, Stage};
use crate::{Error, Step, access, check};

/// What `up` says of a complete installation.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    pub console: Option<String>,
    /// Holds the password of `kubeadmin`.
    pub password_file: Option<String>,
    pub dns_records: Vec<DnsRecord>,
}

/// A run whose plan has the infrastructure ID.
struct Install<'a> {
    run: Run<'a>,
    openshift: &'a OpenShift,
    estate: Estate<'a>,
}

impl<'a> Run<'a> {
    pub(super) fn refuse_options_for_openshift(&self) -> Result<(), Failed> {
        let options = self.options;
        let given = [
            ("--bundle", !options.supply.is_empty()),
            ("--kubeconfig", options.kubeconfig.is_some()),
            ("--no-pivot", !options.pivot),
            ("--repair", options.repair),
        ];
        let refused = given
            .into_iter()
            .find(|(_, is_given)| *is_given && self.plan.openshift.is_some());
        refused.map_or(Ok(()), |(option, _)| Err(Failed::Option(option)))
    }

    pub(super) async fn install_openshift(
        &self,
        openshift: &OpenShift,
        cloud: &Cloud,
        recorded: Option<Record>,
        slot: &mut Option<LocalPlane<'a>>,
    ) -> Result<Summary, Error> {
        if let Some(record) = &recorded {
            self.mind_edits(openshift, record)?;
        }
        let mut record = match recorded {
            Some(record) if record.stage > Stage::Creating => record,
            recorded => self.bootstrap(openshift, cloud, recorded, slot).await?,
        };
        if record.stage == Stage::HandedOver {
            self.may_have_written.set(true);
            LocalPlane::stop(slot).await?;
            self.store.wipe(apiserver::KEY_PREFIX).await?;
            self.store.wipe(KEY_PREFIX).await?;
            self.directory.remove_pki()?;
            self.progress.done(
                Step::Retire,
                "wiped the local objects; Machine API owns the nodes",
            );

            let ways = Ways::new(
                &self.directory.read(Auth::Kubeconfig)?,
                Some(openshift),
                self.egress(),
            )?;
            let console = signals::until_installed(&ways, &self.progress).await?;
            record.openshift.get_or_insert_default().console = console;
            let servers = cloud.servers_tagged(&record.id).await?.into_iter();
            record.servers = servers.map(|server| (server.name, server.id)).collect();
            record.advance(Stage::Retired, &self.store).await?;
        }
        let password = self.directory.path(Auth::Password);
        let installed = Installed {
            console: record.openshift.as_ref().and_then(|it| it.console.clone()),
            password_file: password.exists().then(|| password.display().to_string()),
            dns_records: openshift.dns_records(),
        };
        Ok(Summary {
            pivoted: false,
            openshift: Some(installed),
            ..self.summary(record, &Ways::url(&openshift.api_name()), None)
        })
    }

    /// All of the config is baked into the Ignition configs.
    fn mind_edits(&self, openshift: &OpenShift, record: &Record) -> Result<(), Failed> {
        let is_same = record
            .openshift
            .as_ref()
            .is_some_and(|it| it.digest == openshift.digest)
            && (!openshift.is_brought || openshift.infra_id == record.id);
        match (is_same, record.stage) {
            (true, _) => {}
            (false, Stage::Creating) => return Err(Failed::Edited(record.id.clone())),
            (false, _) => self.progress.warn(
                "the files were edited, which has no effect; change a running OpenShift with `oc`"
                    .to_owned(),
            ),
        }
        Ok(())
    }

    /// Ends with the bootstrap machine gone, and the record at [`Stage::HandedOver`].
    async fn bootstrap(
        &self,
        openshift: &OpenShift,
        cloud: &Cloud,
        mut recorded: Option<Record>,
        slot: &mut Option<LocalPlane<'a>>,
    ) -> Result<Record, Error> {
        let mut release = match recorded {
            Some(_) => Release::load(&self.store).await?,
            None => self.new_release(openshift, cloud).await?,
        };
        let id = &release.assets.metadata.infra_id.clone();
        let plan = openshift.installed_as(self.plan, id, Some(release.assets.clone()))?;
        let install = Install {
            run: self.following(&plan),
            openshift: plan.openshift.as_ref().unwrap_or(openshift),
            estate: Estate { cloud, id },
        };
        let (logs, warn) = (self.directory.logs(), self.progress.warnings());
        let controllers = Controllers::spawn(&logs, self.egress(), &warn);
        let local = slot.insert(self.open(Some(controllers)).await?);
        if let Some(record) = &mut recorded {
            install.resume(&local.api, record, &mut release).await?;
            self.may_have_written.set(true);
        }
        local.launch(&self.progress).await?;
        let api = local.api.reporting(self.progress.report(Step::Create));
        let work = async {
            let mut record = match recorded {
                Some(record) => record,
                None => install.begin(&api, &release).await?,
            };
            self.may_have_written.set(true);
            self.directory
                .write(Auth::Metadata, &json!(release.assets.metadata).to_string())?;
            install
                .through_bootstrap(&api, &mut record, &mut release)
                .await?;
            record.advance(Stage::HandedOver, &self.store).await?;
            Ok(record)
        };
        tokio::select! {
            record = Box::pin(work) => record,
            error = local.failure() => Err(error),
        }
    }

    async fn new_release(&self, openshift: &OpenShift, cloud: &Cloud) -> Result<Release, Error> {
        if !openshift.is_brought
            && let Some(found) = Metadata::in_directory(&self.options.state)?
        {
            return Err(Failed::AnotherCluster(found.infra_id).into());
        }
        check::before_up(&self.check_subject(cloud, None), &self.progress).await?;
        // A killed run's installer may still be writing there, and `down` tries again.
        let _ = self.directory.remove_scratch();
        let installer = Installer {
            openshift,
            credentials: &self.plan.credentials,
            egress: self.egress(),
            progress: &self.progress,
        };
        Release::obtain(&installer, cloud, &self.directory.scratch()).await
    }

    fn following<'b>(&'b self, plan: &'b Plan) -> Run<'b> {
        Run {
            cluster: ClusterRef {
                namespace: plan.namespace.clone(),
                name: plan.name.clone(),
            },
            plan,
            directory: self.directory,
            options: self.options,
            progress: self.progress.clone(),
            may_have_written: Cell::new(true),
            store: self.store.clone(),
            lease: access::lease(self.directory),
        }
    }
}

impl Install<'_> {
    async fn begin(&self, local: &capi::ApiClient, release: &Release) -> Result<Record, Error> {
        let (run, Estate { cloud, id }) = (&self.run, self.estate);
        let mut record = run.claim(local, cloud, id.to_owned()).await?;
        record.openshift = Some(record::OpenShift {
            digest: self.openshift.digest.clone(),
            has_users_auth: self.openshift.is_brought
                && run.directory.path(Auth::Kubeconfig).exists(),
            ..Default::default()
        });
        release.save(&run.store).await?;
        run.bind(record).await
    }

    /// For before the controllers carry on with what they were doing.
    async fn resume(
        &self,
        local: &capi::ApiClient,
        record: &mut Record,
        release: &mut Release,
    ) -> Result<(), Error> {
        let (run, Estate { cloud, id }) = (&self.run, self.estate);
        if !is_bootstrapped(record) {
            let api = match cloud.servers_tagged(id).await?.is_empty() {
                true => None,
                false => self.ways(release)?.try_all().await.ok(),
            };
            match api {
                None => release.refuse_if_stale(cloud, &run.progress)?,
                // The cluster carries on without us, and its machines are then not ours to mend.
                Some(api) if signals::has_bootstrapped(&api).await => {
                    self.write_auth(record, release).await?;
                    self.note_bootstrapped(record).await?;
                }
                Some(_) => {}
            }
        }
        if !is_bootstrapped(record) {
            check::before_up(&run.check_subject(cloud, Some(record)), &run.progress).await?;
        }
        run.renew_claim(local, cloud, record).await?;
        // The token that CAPO would boot the machine with may have run out.
        if !is_bootstrapped(record) && !release.tokens.is_empty() {
            self.write_shim(local, release).await?;
        }
        Ok(())
    }
}

fn is_bootstrapped(record: &Record) -> bool {
    record
        .openshift
        .as_ref()
        .is_some_and(|it| it.is_bootstrapped)
}
