//! What the checks have found, and how it reads.

use std::fmt;

use config::demands::Place;
use openstack::Service;
use openstack::offer::Named;
use serde::Serialize;

use super::Check;
use crate::Step;
use crate::progress::Progress;

/// How many of the cloud's alternatives the text shows. JSON has them all.
const SHOWN_OFFERS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub check: Check,
    pub severity: Severity,
    pub place: Option<Place>,
    pub problem: String,
    /// What the cloud has instead, best first.
    pub offered: Vec<String>,
    pub fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quota: Option<Shortfall>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Shortfall {
    pub service: Service,
    /// As the service names the quota.
    pub resource: String,
    pub needed: u64,
    pub used: u64,
    pub limit: u64,
}

impl Finding {
    pub(crate) fn error(check: Check, problem: impl Into<String>) -> Self {
        Self {
            check,
            severity: Severity::Error,
            place: None,
            problem: problem.into(),
            offered: Vec::new(),
            fix: None,
            quota: None,
        }
    }

    pub(crate) fn at(&mut self, place: &Place) -> &mut Self {
        self.place = Some(place.clone());
        self
    }

    pub(crate) fn offering(&mut self, offered: impl IntoIterator<Item = String>) -> &mut Self {
        self.offered = Vec::from_iter(offered);
        self
    }

    pub(crate) fn fix(&mut self, fix: impl Into<String>) -> &mut Self {
        self.fix = Some(fix.into());
        self
    }

    pub(super) fn warning_if(&mut self, is_harmless: bool) -> &mut Self {
        if is_harmless {
            self.severity = Severity::Warning;
        }
        self
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] ", self.check)?;
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.problem)?;
        if !self.offered.is_empty() {
            // A line break in a name must not pass for a line of ours.
            let shown = self.offered.iter().take(SHOWN_OFFERS);
            let shown = Vec::from_iter(shown.map(|offer| offer.escape_debug().to_string()));
            write!(f, "\n  offered: {}", shown.join(", "))?;
            if self.offered.len() > SHOWN_OFFERS {
                write!(f, " and {} more", self.offered.len() - SHOWN_OFFERS)?;
            }
        }
        (self.fix.iter()).try_for_each(|fix| write!(f, "\n  fix: {fix}"))
    }
}

/// Collects one check's findings.
pub(super) struct Findings {
    check: Check,
    pub(super) all: Vec<Finding>,
}

impl Findings {
    pub(super) fn of(check: Check) -> Self {
        let all = Vec::new();
        Self { check, all }
    }

    pub(super) fn error(&mut self, problem: impl Into<String>) -> &mut Finding {
        self.all.push_mut(Finding::error(self.check, problem))
    }

    pub(super) fn warning(&mut self, problem: impl Into<String>) -> &mut Finding {
        self.error(problem).warning_if(true)
    }

    /// A look-up that is forbidden, absent or broken proves nothing against the cluster, and must
    /// not hide the other findings. Only the checks of names and services ask what CAPO must too.
    pub(super) fn if_answered<T>(
        &mut self,
        lookup: Result<T, openstack::Error>,
    ) -> Result<Option<T>, openstack::Error> {
        use openstack::Error::{Catalog, Status};
        let error = match lookup {
            Ok(found) => return Ok(Some(found)),
            Err(error) => error,
        };
        let is_withheld = matches!(
            error,
            Status {
                status: 400..=405 | 501,
                ..
            } | Catalog(_)
        );
        if !is_withheld && matches!(self.check, Check::Name | Check::Service) {
            return Err(error);
        }
        self.warning(format!("not checked: {error}"));
        Ok(None)
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// Errors come first.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Check>,
}

impl Report {
    pub fn passed(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.of(severity).count()
    }

    fn of(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        (self.findings.iter()).filter(move |finding| finding.severity == severity)
    }

    /// Pools that share a key share its mistake, which is told once.
    pub(super) fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        let subject = |it: &Finding| (it.check, it.place.clone(), it.problem.clone());
        self.findings.extend(findings);
        (self.findings).sort_by_cached_key(|it| (subject(it), it.severity));
        self.findings.dedup_by_key(|it| subject(it));
        self.findings.sort_by_key(|it| it.severity);
    }

    /// Tells the warnings, and fails if there is an error.
    pub(super) fn conclude(self, progress: &Progress) -> Result<Self, Failed> {
        for warning in self.of(Severity::Warning) {
            progress.warn(warning.to_string());
        }
        if !self.passed() {
            return Err(Failed(self));
        }
        let skipped = Vec::from_iter(self.skipped.iter().map(|check| check.name()));
        let outcome = match skipped.is_empty() {
            true => "the checks passed".to_owned(),
            false => format!("the checks passed; skipped: {}", skipped.join(", ")),
        };
        progress.done(Step::Check, outcome);
        Ok(self)
    }
}

#[derive(Debug, thiserror::Error)]
pub struct Failed(pub Report);

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.count(Severity::Error) {
            1 => f.write_str("1 problem was found, and nothing was changed")?,
            count => write!(f, "{count} problems were found, and nothing was changed")?,
        }
        let errors = || self.0.of(Severity::Error);
        errors().try_for_each(|error| write!(f, "\n\n{error}"))?;
        errors()
            .find(|it| it.check.is_skippable())
            .map_or(Ok(()), |it| {
                let flag = format!("--skip-check {}", it.check);
                write!(
                    f,
                    "\n\nIf a check is wrong about your cloud, skip it by name: {flag}"
                )
            })
    }
}

/// The names, with those most like `wanted` first.
pub(crate) fn nearest(wanted: &str, names: impl IntoIterator<Item = String>) -> Vec<String> {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&wanted, &name.to_lowercase());
    let mut names = Vec::from_iter(names.into_iter().map(|name| (likeness(&name), name)));
    names.sort_by(|(a, first), (b, second)| b.total_cmp(a).then_with(|| first.cmp(second)));
    names.dedup();
    names.into_iter().map(|(_, name)| name).collect()
}

pub(crate) fn labelled(Named { id, name }: &Named) -> String {
    format!("{name} ({id})")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_look_up_stops_only_the_checks_that_the_cluster_depends_on() {
        let after = |check, status| {
            let mut found = Findings::of(check);
            let outcome = found.if_answered::<()>(Err(openstack::Error::Status {
                service: Service::LoadBalancer,
                request: "GET /".into(),
                status,
                message: None,
            }));
            outcome.ok().map(|_| found.all[0].severity)
        };
        assert_eq!(after(Check::Quota, 500), Some(Severity::Warning));
        assert_eq!(after(Check::Name, 403), Some(Severity::Warning));
        assert_eq!(after(Check::Name, 500), None);
        assert_eq!(after(Check::Service, 503), None);
    }
}
