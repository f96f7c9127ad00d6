//! Whether a restricted site has what the cluster needs, and lets it have that.

use bundle::Mirror;
use config::Site;
use config::premises::images;
use futures::{StreamExt, stream};

use super::Subject;
use super::finding::Findings;
use crate::Error;
use crate::supply::Needs;

const REQUESTS_AT_ONCE: usize = 8;

pub(super) async fn jump_host(subject: &Subject<'_>, found: &mut Findings) {
    if let Some(tunnel) = &subject.egress.tunnel
        && let Err(said) = tunnel.try_login().await
    {
        let fix = "see that `ssh HOST` works without a question, as once its host key is known";
        found
            .error(format!("capo-boot.yaml: jumpHost: {said}"))
            .fix(fix);
    }
}

pub(super) fn downloads(subject: &Subject<'_>, found: &mut Findings) {
    let (supply, plan) = (subject.supply, subject.plan);
    if (supply.is_empty() && !subject.is_sealed) || plan.premises.route.proxy.is_some() {
        return;
    }
    for download in plan.downloads() {
        let problem = "this has each node download something, which no bundle or mirror supplies";
        let fix = "build it into the machine image; or, if the site has a server for it, pass \
                   --skip-check downloads";
        let finding = found.error(problem).at(&download.place).fix(fix);
        finding.warning_if(!download.is_certain);
    }
}

pub(super) async fn images(subject: &Subject<'_>, found: &mut Findings) {
    let (supply, plan) = (subject.supply, subject.plan);
    let outcome = match (&supply.bundle, &supply.mirror) {
        (Some(bundle), _) => supply
            .lacking_in(bundle, plan, subject.egress)
            .await
            .map(|lacking| {
                for what in lacking {
                    found
                        .error(format!("the bundle lacks {what}"))
                        .fix("make a new one from this directory");
                }
            }),
        (None, Some(mirror)) => in_mirror(subject, mirror, found).await,
        (None, None) => Ok(()),
    };
    if let Err(error) = outcome {
        found.error(error.to_string());
    }
    if supply.for_nodes().is_some() {
        for (image, _) in plan.premises.images.on_nodes() {
            let problem = format!(
                "capo-boot.yaml: images: a node would pull the replacement of {image} as it boots"
            );
            found
                .error(problem)
                .fix("build it into the machine image, or use a mirror");
        }
    }
}

async fn in_mirror(
    subject: &Subject<'_>,
    mirror: &Mirror,
    found: &mut Findings,
) -> Result<(), Error> {
    let plan = subject.plan;
    let kubeadm = images::of_kubernetes(plan.kubernetes_version.as_deref().unwrap_or_default());
    let addons = plan.addons(&Site::placeholder())?;
    let needs = Needs::of(plan, &addons, &kubeadm, subject.supply, subject.egress).await;
    let asked =
        stream::iter(&needs.images).map(async |image| (image, mirror.has_image(image).await));
    let fix = "pass --bundle, or run `capo-boot bundle push`";
    for (image, is_there) in asked.buffered(REQUESTS_AT_ONCE).collect::<Vec<_>>().await {
        if !is_there? {
            found
                .error(format!("the mirror lacks the image {image}"))
                .fix(fix);
        }
    }
    for failure in needs.failures {
        found.error(failure.to_string()).fix(fix);
    }
    for key in needs.idle_replacements {
        found.warning(format!("capo-boot.yaml: images: nothing uses {key}"));
    }
    Ok(())
}
