//! Runs the cloud's checks side by side, and holds what several of them look up.

use config::demands::{Demands, Param, Pool};
use futures::future::try_join_all;
use openstack::Names;
use openstack::offer::{Flavor, Holdings, Image, Named, Subnet};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::finding::{Findings, labelled};
use super::{Check, Report, Rollout, Subject};
use super::{
    account, addresses, balancer, external, flavors, git, images, machines, premises, quota,
    subnets,
};
use crate::Step;
use crate::progress::Progress;

/// What OpenShift calls the settings of CAPO that advice names.
const IN_INSTALL_CONFIG: [(&str, &str); 3] = [
    ("rootVolume.sizeGiB", "rootVolume.size"),
    (UPLOAD, "a URL in clusterOSImage"),
    (NO_BALANCER, "leave out openshift.loadBalancer"),
];
pub(super) const UPLOAD: &str = "machineImage in capo-boot.yaml";
pub(super) const NO_BALANCER: &str = "set apiServerLoadBalancer.enabled: false";

pub(super) type Outcome<T = ()> = Result<T, openstack::Error>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion<'a> {
    Creation,
    Resumption,
    /// Of a running cluster, which is about to change.
    Change(Rollout<'a>),
    /// Of a running cluster, without knowing what would change.
    Review,
}

impl Occasion<'_> {
    fn calls_for(self, check: Check) -> bool {
        match check {
            // They need no cloud, or come before there is a session with it.
            Check::Input | Check::Schema | Check::Webhook | Check::Login | Check::Installer => {
                false
            }
            Check::Name => self == Self::Creation,
            Check::Clock
            | Check::ExternalNetwork
            | Check::Subnet
            | Check::Cidr
            | Check::FloatingIp
            | Check::LoadBalancer => self.builds_infrastructure(),
            _ => true,
        }
    }

    pub(super) fn builds_infrastructure(self) -> bool {
        matches!(self, Self::Creation | Self::Resumption)
    }
}

pub(super) struct Inspection<'a> {
    pub(super) subject: &'a Subject<'a>,
    pub(super) cloud: &'a openstack::Cloud,
    pub(super) occasion: Occasion<'a>,
    pub(super) demands: Demands,
    pub(super) names: Names,
    pub(super) holdings: Holdings,
    pub(super) flavors: OnceCell<Vec<Flavor>>,
    /// For each pool, the images that fit its parameter.
    pub(super) images: OnceCell<Vec<Option<Vec<Image>>>>,
    pub(super) external_networks: OnceCell<Vec<Named>>,
    pub(super) subnets: OnceCell<(Vec<Subnet>, Vec<super::Finding>)>,
    pub(super) providers: OnceCell<Vec<String>>,
}

pub(super) async fn run(
    subject: &Subject<'_>,
    occasion: Occasion<'_>,
    progress: &Progress,
) -> Outcome<Report> {
    progress.waiting(Step::Check, "the checks".into());
    let Subject { plan, cloud, .. } = subject;
    let names = Names {
        namespace: plan.namespace.clone(),
        cluster: plan.name.clone(),
        server_prefixes: plan.server_prefixes(),
    };
    let inspection = Inspection {
        holdings: match occasion {
            Occasion::Creation => Holdings::default(),
            _ => cloud.holdings(&names, subject.id).await?,
        },
        demands: plan.demands(),
        subject,
        cloud,
        occasion,
        names,
        flavors: OnceCell::new(),
        images: OnceCell::new(),
        external_networks: OnceCell::new(),
        subnets: OnceCell::new(),
        providers: OnceCell::new(),
    };

    let due = Check::ALL
        .iter()
        .filter(|check| occasion.calls_for(**check));
    let (skipped, due): (Vec<Check>, Vec<Check>) =
        due.partition(|check| subject.skip.iter().any(|name| name == check.name()));
    let found = try_join_all(due.into_iter().map(|check| inspection.make(check))).await?;
    let mut report = Report {
        findings: Vec::new(),
        skipped,
    };
    let found = found.into_iter().chain([inspection.unforeseen()]);
    report.add(found.flat_map(|found| found.all));
    Ok(report)
}

impl Inspection<'_> {
    async fn make(&self, check: Check) -> Outcome<Findings> {
        let mut findings = Findings::of(check);
        let outcome = Box::pin(self.dispatch(check, &mut findings)).await;
        findings.if_answered(outcome)?;
        Ok(findings)
    }

    async fn dispatch(&self, check: Check, found: &mut Findings) -> Outcome {
        match check {
            Check::Input | Check::Schema | Check::Webhook | Check::Login | Check::Installer => {}
            Check::Name => account::names(self, found).await?,
            Check::Clock => account::clock(self, found),
            Check::Credentials => account::credentials(self, found).await?,
            Check::Service => account::services(self, found).await?,
            Check::Role => account::roles(self, found),
            Check::Version => machines::version(self, found),
            Check::Image => images::check(self, found).await?,
            Check::Flavor => flavors::check(self, found).await?,
            Check::KeyPair => machines::key_pair(self, found).await?,
            Check::Zone => machines::zones(self, found).await?,
            Check::VolumeType => machines::volume_types(self, found).await?,
            Check::ServerGroup => machines::server_groups(self, found).await?,
            Check::Port => machines::ports(self, found).await?,
            Check::UserData => machines::user_data(self, found),
            Check::ExternalNetwork => external::check(self, found).await?,
            Check::Subnet => subnets::check(self, found).await?,
            Check::Cidr => addresses::cidrs(self, found).await?,
            Check::FloatingIp => addresses::floating_ips(self, found).await?,
            Check::LoadBalancer => balancer::offer(self, found).await?,
            Check::AllowedCidrs => balancer::allowed_cidrs(self, found).await?,
            Check::Quota => quota::check(self, found).await?,
            Check::JumpHost => premises::jump_host(self.subject, found).await,
            Check::Mirror => premises::images(self.subject, found).await,
            Check::Downloads => premises::downloads(self.subject, found),
            Check::Git => git::check(self.subject.dir, found).await,
        }
        Ok(())
    }

    fn unforeseen(&self) -> Findings {
        let mut found = Findings::of(Check::Input);
        for patch in &self.demands.unforeseen {
            let problem = "not checked: what this patch of the ClusterClass sets";
            found.warning(problem).at(patch);
        }
        found
    }

    pub(super) fn is_replaced(&self, pool: &Pool) -> bool {
        matches!(self.occasion, Occasion::Change(rollout) if rollout.pools.contains(&pool.name))
    }

    /// Whether the pool has all its servers and keeps them, so that only later ones would suffer.
    pub(super) fn is_complete(&self, pool: &Pool) -> bool {
        // A change to a topology or its class does not tell which pools it reaches.
        let is_wide = |name: &String| {
            let mut pools = self.demands.pools.iter();
            *name == self.subject.plan.name || pools.all(|pool| pool.name != *name)
        };
        let is_kept = match self.occasion {
            Occasion::Creation | Occasion::Review => false,
            Occasion::Resumption => true,
            Occasion::Change(rollout) => {
                !self.is_replaced(pool) && !rollout.pools.iter().any(is_wide)
            }
        };
        is_kept && self.holdings.servers_of(&pool.name) >= pool.count.value
    }

    /// The most machines that the pool has outside a rollout. An autoscaler may have added some.
    pub(super) fn at_rest(&self, pool: &Pool) -> u64 {
        pool.count.value.max(self.holdings.servers_of(&pool.name))
    }

    /// The most machines that the pool will have at once.
    pub(super) fn peak(&self, pool: &Pool) -> u64 {
        let held = self.holdings.servers_of(&pool.name);
        let surge = u64::from(held > 0 && self.is_replaced(pool)) * pool.surge;
        self.at_rest(pool).saturating_add(surge)
    }

    /// The name of a setting in the user's kind of input.
    pub(super) fn key(&self, in_values: &'static str, in_manifests: &'static str) -> &'static str {
        let is_openshift = self.subject.plan.openshift.is_some();
        let in_install_config = IN_INSTALL_CONFIG
            .iter()
            .find(|(key, _)| is_openshift && *key == in_manifests);
        match self.demands.is_values {
            true => in_values,
            false => in_install_config.map_or(in_manifests, |(_, key)| key),
        }
    }
}

/// What one of CAPO's parameters asks for, to follow a noun: `named "x"`, `with the ID "y"`.
pub(super) fn described(param: &Value) -> String {
    let filter = &param["filter"];
    let is_only_name = filter.as_object().is_some_and(|filter| filter.len() == 1);
    match (param["id"].as_str(), filter["name"].as_str()) {
        (Some(id), _) => format!("with the ID {id:?}"),
        (None, Some(name)) if is_only_name => format!("named {name:?}"),
        _ => format!("that fits {filter}"),
    }
}

/// The ID or name in one of CAPO's parameters.
pub(super) fn wanted(param: &Value) -> &str {
    let wanted = param["id"].as_str().or(param["filter"]["name"].as_str());
    wanted.unwrap_or_default()
}

/// Reports a parameter unless it matches exactly one thing. `all` is awaited only if it matches none.
pub(super) async fn require_one<'f>(
    found: &'f mut Findings,
    (noun, param): (&str, &Param),
    matches: &[Named],
    all: impl Future<Output = Outcome<Vec<Named>>>,
) -> Option<&'f mut super::Finding> {
    let what = described(&param.value);
    let finding = match matches.len() {
        1 => return None,
        0 => {
            let all = all.await.unwrap_or_default();
            let offered = super::nearest(wanted(&param.value), all.iter().map(labelled));
            let is_name = |named: &Named| param.value["id"] == named.name;
            let fix = match (all.iter().find(|named| is_name(named)), all.is_empty()) {
                (Some(named), _) => format!("that is its name; write its ID, {}", named.id),
                (None, false) => "name one of these".to_owned(),
                (None, true) => format!("create the {noun} first"),
            };
            let finding = found.error(format!("the project has no {noun} {what}"));
            finding.offering(offered).fix(fix)
        }
        count => found
            .error(format!("there is more than one {noun} {what}: {count}"))
            .offering(matches.iter().map(labelled))
            .fix("name one by its ID"),
    };
    Some(finding.at(&param.place))
}
