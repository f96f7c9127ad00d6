//! The credentials, and what they may do in the project.

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use openstack::{Cloud, Credentials, Service};

use super::finding::Findings;
use super::inspection::{Inspection, NO_BALANCER, Outcome};

/// Cluster API and kubeadm date their certificates this far back.
const TOLERATED_SKEW: SignedDuration = SignedDuration::from_mins(5);
const NOTABLE_SKEW: SignedDuration = SignedDuration::from_mins(1);
const EXPIRY_NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(super) async fn names(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let namesakes = inspection.cloud.namesakes(&inspection.names).await?;
    if !namesakes.is_empty() {
        let listed = namesakes.iter().map(|namesake| format!("\n  {namesake}"));
        let problem = format!(
            "the project already holds resources with this cluster's names, which the \
             controllers would take over:{}",
            String::from_iter(listed)
        );
        let fix = "if they are this cluster's, made from another checkout, pass --kubeconfig to \
                   `up`; otherwise give the cluster another name with --name, or remove them";
        found.error(problem).fix(fix);
    }
    Ok(())
}

pub(super) fn clock(inspection: &Inspection<'_>, found: &mut Findings) {
    let skew = Timestamp::now().duration_since(inspection.cloud.now());
    if skew.abs() > NOTABLE_SKEW {
        let minutes = (skew.abs().as_secs() + 30) / 60;
        let side = match skew.is_positive() {
            true => "ahead of",
            false => "behind",
        };
        found
            .error(format!(
                "this host's clock is {minutes} min {side} the cloud's; beyond 5 min, new \
                 certificates are not yet valid on the other side"
            ))
            .fix("set the clock, as with `timedatectl set-ntp true`")
            .warning_if(skew.abs() < TOLERATED_SKEW);
    }
}

pub(super) async fn credentials(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let (plan, cloud) = (inspection.subject.plan, inspection.cloud);
    let own = soundness(&plan.credentials, cloud, found).await;
    found.if_answered(own)?;
    let Some(credentials) = &plan.addon_credentials else {
        return Ok(());
    };
    let source = credentials.source();
    let project = |cloud: &Cloud| {
        let identity = cloud.identity();
        (identity.project_id.clone(), identity.region.clone())
    };
    match Cloud::connect(credentials).await {
        Ok(theirs) if project(&theirs) == project(cloud) => {
            soundness(credentials, &theirs, found).await?;
        }
        Ok(_) => {
            let problem = format!("{source}, for the add-ons, leads to another project or region");
            let fix = "use credentials for the cluster's own, where its servers are";
            found.error(problem).fix(fix);
        }
        // Their Keystone may be one that only the nodes can reach.
        Err(error) => {
            let problem = format!("the add-ons could not log in with {source}: {error}");
            found.error(problem).warning_if(!error.is_bad_input());
        }
    }
    Ok(())
}

async fn soundness(credentials: &Credentials, cloud: &Cloud, found: &mut Findings) -> Outcome {
    let source = credentials.source();
    if !credentials.verifies_tls() {
        found
            .warning(format!(
                "{source} turns off the verification of TLS, for the cluster's controllers too"
            ))
            .fix("name the cloud's CA with cacert instead");
    }
    let expiry = cloud.credential_expiry().await?;
    let is_near = |time: &Timestamp| time.duration_since(cloud.now()) < EXPIRY_NOTICE;
    if let Some(expiry) = expiry.filter(is_near) {
        found
            .warning(format!(
                "the application credential of {source} expires on {}; from then on the cluster \
                 cannot replace a machine, attach a volume or change a load balancer",
                expiry.strftime("%Y-%m-%d at %H:%M UTC")
            ))
            .fix("put one that lasts longer in its place, and run `capo-boot up`");
    }
    Ok(())
}

pub(super) async fn services(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let (cloud, demands) = (inspection.cloud, &inspection.demands);
    let pools = || demands.pools.iter();
    let ask = "ask the cloud's operator for access".to_owned();
    let mut needs = vec![
        (Service::Compute, None, ask.clone()),
        (Service::Network, None, ask.clone()),
    ];
    let mut images = pools().filter_map(|pool| pool.image.as_ref());
    if let Some(image) = images.find(|image| image.value.get("filter").is_some()) {
        let fix = format!("{ask}, or name the image by its ID");
        needs.push((Service::Image, Some(&image.place), fix));
    }
    if let Some(volume) = pools().find_map(|pool| pool.all_volumes().next()) {
        let fix = format!("{ask}, or use a flavor's own disk");
        needs.push((Service::Volume, Some(&volume.size_gib.place), fix));
    }
    if let Some(balancer) = &demands.infrastructure.balancer {
        let without = inspection.key("set apiServer.enableLoadBalancer: false", NO_BALANCER);
        let fix = format!("{ask} (often the role load-balancer_member), or {without}");
        needs.push((Service::LoadBalancer, Some(&balancer.place), fix));
    }

    let answers = join_all(needs.iter().map(|(service, ..)| cloud.knock(*service))).await;
    for ((service, place, fix), answer) in needs.into_iter().zip(answers) {
        let problem = match answer {
            Ok(()) => continue,
            Err(_) if !cloud.offers(service) => {
                format!("region {:?} has none", cloud.identity().region)
            }
            Err(error) if error.is_forbidden() => format!(
                "it answers 403 to these credentials, whose roles are {:?}",
                cloud.roles()
            ),
            Err(error) => return Err(error),
        };
        let finding = found.error(format!("the cluster needs {service}, but {problem}"));
        finding.fix(fix).place = place.cloned();
    }
    Ok(())
}

/// Clouds name their roles freely, so only those known to read alone tell anything.
pub(super) fn roles(inspection: &Inspection<'_>, found: &mut Findings) {
    let roles = inspection.cloud.roles();
    let only_reads = |role: &String| role.ends_with("reader") || role.ends_with("observer");
    if !roles.is_empty() && roles.iter().all(only_reads) {
        let source = inspection.subject.plan.credentials.source();
        found
            .error(format!(
                "{source} can only read in this project: its roles are {roles:?}"
            ))
            .fix("use credentials that have the role member");
    }
}
