//! `up --rehearse`: the ordinary workflow, pointed at a simulator and at a scratch directory.

mod addons;
mod report;
mod stall;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use config::{Installation, Plan, Request};
use openstack::Credentials;
use rehearsal::Simulator;
use rehearsal::cloud::{self, Offer};
use secrecy::ExposeSecret;
use workflow::{Event, Failure, Step, UpOptions};

use self::report::Kept;
use self::stall::Stall;
use super::{Error, Printer, signal, stand_in};

/// For reading DIR with no cloud, or before there is a simulator, which must know what to offer.
const NO_CLOUD_YET: &str = "
clouds:
  openstack:
    auth: {auth_url: 'https://127.0.0.1', application_credential_id: a, application_credential_secret: b}
    auth_type: v3applicationcredential
";

pub(super) async fn run(
    mut request: Request,
    options: UpOptions,
    keep: bool,
    printer: Printer,
) -> Result<(), Error> {
    let stop = signal::termination_or_hangup()?;
    request.credentials = Some(no_cloud()?);
    let offer = offer(&Plan::load(&request)?)?;

    let scratch = private_folder("capo-boot-rehearsal-")?;
    let simulator = Simulator::start(rehearsal::Options {
        cloud: cloud::Options {
            offer,
            ..cloud::Options::default()
        },
        scratch: scratch.path().join("cluster-logs"),
    })
    .await?;
    let rehearsal = Rehearsal {
        simulator: &simulator,
        scratch: scratch.path(),
        printer,
    };
    let result = rehearsal.run(request, options, keep, stop).await;
    simulator.shutdown().await;
    result
}

/// All that the plan names.
fn offer(plan: &Plan) -> Result<Offer, Error> {
    if let Some(openshift) = &plan.openshift {
        let config = machinery::yaml::from_str(openshift.copy.expose_secret());
        return Ok(Offer::from_install_config(
            &config.map_err(workflow::Error::from)?,
        ));
    }
    let objects = plan.objects(&Installation::placeholder())?.into_iter();
    Ok(Offer::from_objects(&Vec::from_iter(
        objects.map(|it| it.value),
    )))
}

struct Rehearsal<'a> {
    simulator: &'a Simulator,
    scratch: &'a Path,
    printer: Printer,
}

impl Rehearsal<'_> {
    async fn run(
        &self,
        mut request: Request,
        mut options: UpOptions,
        keep: bool,
        stop: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let cloud = self.simulator.cloud();
        request.credentials = Some(credentials(&cloud.clouds_yaml(), Some(cloud.ca_pem()))?);
        let mut plan = Plan::load(&request)?;
        let stood_in = addons::stand_in(&mut plan, &self.scratch.join("charts"))?;
        // The simulator offers an image of any name, and can only guess a flavor's size.
        let image = plan.machine_image.take();
        options.skip_checks.push("flavor".to_owned());
        if let Some(openshift) = &mut plan.openshift {
            openshift.stand_in(stand_in::link_in(self.scratch).map_err(Error::Scratch)?);
        }
        let options = UpOptions {
            state: self.scratch.join(plan.own_name()),
            egress: self.simulator.egress(),
            ..options
        };

        let stall = Stall::new(self.printer.sink());
        for line in report::opening(&stood_in, image.is_some(), plan.openshift.is_some()) {
            self.printer.sink()(Event::Done(Step::Plan, line));
        }
        let mut stop = std::pin::pin!(stop);
        let mut stalled_by = None;
        let interrupt = async {
            tokio::select! {
                () = &mut stop => {}
                cause = stall.cause(self.simulator) => stalled_by = Some(cause),
            }
        };
        let result = workflow::up(&plan, &options, stall.sink(), interrupt).await;
        let summary = match (result, stalled_by) {
            (Ok(summary), _) => summary,
            (Err(error), stalled_by) => {
                let error = stalled_by.map_or(error.into(), Error::Stalled);
                if error.failure() == Failure::Resumable {
                    self.save_logs(&options.state)?;
                }
                return Err(error);
            }
        };

        let kept = keep.then(|| Kept::write(self.simulator, &options.state, &summary));
        let kept = kept.transpose()?;
        report::print(
            self.printer,
            &summary,
            &cloud.usage(),
            &stood_in.charts,
            kept.as_ref(),
        )?;
        if keep {
            stop.await;
        }
        Ok(())
    }

    /// The rest of the scratch directory is removed, since it holds the user's Secrets.
    fn save_logs(&self, state: &Path) -> Result<(), Error> {
        let saved = private_folder("capo-boot-logs-")?.keep();
        let logs = [
            (state.join(".capo-boot/logs"), "local"),
            (self.scratch.join("cluster-logs"), "cluster"),
        ];
        for (folder, side) in logs.into_iter().filter(|(folder, _)| folder.exists()) {
            fs::rename(folder, saved.join(side)).map_err(Error::Scratch)?;
        }
        let warning = format!("the controllers' logs are kept in {}", saved.display());
        self.printer.sink()(Event::Warning(warning));
        Ok(())
    }
}

pub(super) fn no_cloud() -> Result<Credentials, config::Error> {
    credentials(NO_CLOUD_YET, None)
}

fn credentials(clouds_yaml: &str, ca_pem: Option<&str>) -> Result<Credentials, config::Error> {
    Ok(Credentials::from_secret(clouds_yaml, "openstack", ca_pem)?)
}

fn private_folder(prefix: &str) -> Result<tempfile::TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix(prefix)
        .permissions(fs::Permissions::from_mode(0o700));
    builder.tempdir().map_err(Error::Scratch)
}
