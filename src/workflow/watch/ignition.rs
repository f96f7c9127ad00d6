//! What the console of an OpenShift machine says about its first boot.

use super::StallKind;
use super::console::{Console, tail};
use super::finding::{Finding, Outlook};

const FATAL: [&str; 4] = [
    "Ignition failed",
    "emergency mode",
    "Kernel panic",
    "No bootable device",
];

pub(super) fn finding(console: &Console) -> Option<Finding> {
    let Console { machine, log, .. } = console;
    let lines = |signs: &[&str]| {
        let telling = log
            .lines()
            .filter(|line| signs.iter().any(|sign| line.contains(sign)));
        tail(&Vec::from_iter(telling).join("\n"))
    };
    let (fetches, failures) = (lines(&["GET error", "GET result"]), lines(&FATAL));
    let unfetched = fetches
        .last()
        .filter(|line| !line.contains("GET result: OK"));
    let (patience, next) = match machine.ends_with("-bootstrap") {
        true => (
            60,
            "the machines' network must reach the metadata service and that URL, with DNS, and trust \
             its certificate; after an edit to cacert or capo-boot.yaml the next `up` replaces the \
             machine, and one to install-config.yaml, such as externalDNS, needs `down` first",
        ),
        // It asks the bootstrap machine, which first has to pull the release.
        false => (
            900,
            "port 22623 of the API's address must lead to the bootstrap machine, and that must be \
             able to pull the release",
        ),
    };
    let (outlook, cause, next) = match (failures.is_empty(), unfetched) {
        (true, None) => return None,
        (true, Some(_)) => (
            Outlook::after(patience),
            "cannot fetch its Ignition config",
            next,
        ),
        (false, _) => (
            Outlook::Final,
            "has failed to boot",
            "correct what its console names; the next `up` replaces it, with a new token",
        ),
    };
    let evidence = unfetched.cloned().into_iter().chain(failures).collect();
    let cause = format!("{machine} {cause}");
    Some(Finding {
        machine: Some((*machine).to_owned()),
        ..Finding::new(StallKind::Boot, outlook, cause, evidence, next)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_fetch_counts_and_a_master_may_wait_longer() {
        let outlook = |machine, log| {
            finding(&Console {
                machine,
                image: "",
                log,
            })
            .map(|it| it.outlook)
        };
        let refused = "ignition[700]: GET error: dial tcp: connection refused\n";
        assert_eq!(outlook("a-bootstrap", refused), Some(Outlook::after(60)));
        assert_eq!(outlook("a-master-0", refused), Some(Outlook::after(900)));
        assert_eq!(
            outlook("a-master-0", "GET error: x\nGET result: OK\nlogin:"),
            None
        );
        let failed = "GET result: Unauthorized\nIgnition failed: failed to fetch resource";
        assert_eq!(outlook("a-bootstrap", failed), Some(Outlook::Final));
    }
}
