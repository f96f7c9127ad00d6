//! `check`: all that `up` would check, on its own.

use std::path::Path;

use capi::providers;
use config::demands::Place;
use config::{Plan, Request};
use openstack::Cloud;

use super::inspection::{self, Occasion};
use super::{Check, Finding, Report, Subject, objects};
use crate::openshift::{Installer, Release};
use crate::progress::Progress;
use crate::record::{Binding, Record, Stage};
use crate::supply::Supply;
use crate::{Error, Sink, Step, egress};

/// Writes nothing, in the cloud or in DIR. If a check fails, the error has the report.
pub async fn run(
    request: &Request,
    bundle: Option<&Path>,
    skip: &[String],
    sink: Sink,
) -> Result<Report, Error> {
    let progress = Progress::new(sink);
    let mut report = Report::default();
    match Plan::load(request) {
        Err(error) => report.add(mistakes(Check::Input, error)),
        Ok(plan) => {
            for note in &plan.notes {
                progress.done(Step::Plan, note);
            }
            if plan.openshift.is_some() && bundle.is_some() {
                return Err(crate::openshift::Error::Option("--bundle").into());
            }
            let supply = Supply::new(&plan.premises, bundle, &request.environment)?;
            let of_cloud = of_cloud(&request.dir, &plan, &supply, skip, &progress);
            let findings;
            (report, findings) = tokio::try_join!(of_cloud, of_objects(&plan))?;
            report.add(findings);
        }
    }
    Ok(report.conclude(&progress)?)
}

async fn of_objects(plan: &Plan) -> Result<Vec<Finding>, Error> {
    match plan.validate(&providers::crds()?) {
        Ok(()) => objects::webhooks(plan).await,
        Err(error) => Ok(mistakes(Check::Schema, error)),
    }
}

async fn of_cloud(
    dir: &Path,
    plan: &Plan,
    supply: &Supply,
    skip: &[String],
    progress: &Progress,
) -> Result<Report, Error> {
    let (record, occasion) = match Record::peek(dir).await {
        Ok(None) => (None, Occasion::Creation),
        Ok(Some(record)) => match record.stage {
            Stage::Deleting => return Err(Error::Deleting),
            Stage::Creating => (Some(record), Occasion::Resumption),
            _ => (Some(record), Occasion::Review),
        },
        // A running `up` wrote too fast for a whole reading, so its work is known by names alone.
        Err(Error::Store(store::Error::InUse { .. })) => (None, Occasion::Resumption),
        Err(error) => return Err(error),
    };
    let cloud = match log_in(plan, record.as_ref()).await {
        Ok(cloud) => cloud,
        Err(error) => {
            let mut report = Report::default();
            report.add([Finding::error(Check::Login, error.to_string())]);
            return Ok(report);
        }
    };
    let egress = &egress::of_site(&plan.premises, progress).await?;
    let named = match (&plan.openshift, &record) {
        (Some(_), Some(record))
            if record
                .openshift
                .as_ref()
                .is_some_and(|it| it.is_bootstrapped) =>
        {
            return Ok(Report::default());
        }
        (Some(openshift), Some(record)) => Some(openshift.installed_as(plan, &record.id, None)?),
        _ => None,
    };
    let subject = Subject {
        dir,
        plan: named.as_ref().unwrap_or(plan),
        cloud: &cloud,
        id: record.as_ref().map(|record| record.id.as_str()),
        skip,
        supply,
        is_sealed: record.as_ref().is_some_and(|record| record.is_sealed),
        egress,
    };
    let mut report = inspection::run(&subject, occasion, progress).await?;
    if report.passed() && occasion == Occasion::Creation {
        report.add(of_installer(&subject, progress).await?);
    }
    Ok(report)
}

/// OpenShift's installer has checks of its own. What it makes is thrown away.
async fn of_installer(
    subject: &Subject<'_>,
    progress: &Progress,
) -> Result<Option<Finding>, Error> {
    let Some(openshift) = &subject.plan.openshift else {
        return Ok(None);
    };
    let installer = Installer {
        openshift,
        credentials: &subject.plan.credentials,
        egress: subject.egress,
        progress,
    };
    match Release::obtain(&installer, subject.cloud, &std::env::temp_dir()).await {
        Err(Error::OpenShift(error)) => {
            Ok(Some(Finding::error(Check::Installer, error.to_string())))
        }
        obtained => obtained.map(|_| None),
    }
}

async fn log_in(plan: &Plan, record: Option<&Record>) -> Result<Cloud, Error> {
    let cloud = Cloud::connect(&plan.credentials).await?;
    if let Some(record) = record {
        record.binding.require(&Binding::of(plan, &cloud))?;
    }
    Ok(cloud)
}

fn mistakes(check: Check, error: config::Error) -> Vec<Finding> {
    let finding = |fault: config::Fault| Finding {
        place: Some(Place::from(&fault.origin)),
        ..Finding::error(check, fault.message)
    };
    match error {
        config::Error::Invalid(faults) => faults.into_iter().map(finding).collect(),
        config::Error::Credentials(_) => vec![Finding::error(Check::Login, error.to_string())],
        _ => vec![Finding::error(check, error.to_string())],
    }
}
