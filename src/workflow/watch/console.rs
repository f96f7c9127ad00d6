//! What a console log says about a server that has not become a node.

use std::sync::LazyLock;

use regex::Regex;

use super::StallKind;
use super::finding::{Finding, Outlook};

const QUOTED_LINES: usize = 4;
const ANOTHER_IMAGE: &str = "name an image that is built for Cluster API, with kubeadm, the \
                             kubelet and containerd, as image-builder's are; then run `up` again";

/// A known way for a boot to fail. In `cause`, `{machine}` and `{image}` are filled in.
struct Sign {
    pattern: &'static str,
    kind: StallKind,
    cause: &'static str,
    next: &'static str,
    fate: Fate,
}

#[derive(PartialEq)]
enum Fate {
    Dead,
    /// A user's own commands may still put it right.
    DeadOnceCloudInitEnds,
    Recoverable,
}

/// The more telling come first: kubeadm's last words follow any of its failures.
const SIGNS: [Sign; 10] = [
    Sign {
        pattern: r"kubeadm: (command )?not found|kubeadm: No such file",
        kind: StallKind::Boot,
        cause: "the image {image} has no kubeadm, so {machine} cannot become a node",
        next: ANOTHER_IMAGE,
        fate: Fate::DeadOnceCloudInitEnds,
    },
    Sign {
        pattern: r"Kernel panic - not syncing|No bootable device|You are in emergency mode",
        kind: StallKind::Boot,
        cause: "the image {image} does not boot on {machine}",
        next: "check the image's disk format and its hw_firmware_type, and the size of the disk",
        fate: Fate::Dead,
    },
    Sign {
        pattern: r"Datasource DataSourceNone|Used fallback datasource",
        kind: StallKind::Boot,
        cause: "{machine} got no user data, because it could not reach the metadata service",
        next: "turn on the machines' config drive, or give their subnet DHCP and a router",
        fate: Fate::DeadOnceCloudInitEnds,
    },
    Sign {
        pattern: r"\[ERROR ImagePull\]|failed to pull (and unpack )?image",
        kind: StallKind::ImagePull,
        cause: "kubeadm on {machine} cannot pull Kubernetes' images",
        next: "give the nodes DNS and a way to the registry, or use an image of this very \
               Kubernetes version, which has them already",
        fate: Fate::DeadOnceCloudInitEnds,
    },
    Sign {
        pattern: r"\[ERROR (NumCPU|Mem)\]|No space left on device",
        kind: StallKind::Boot,
        cause: "{machine} is too small for kubeadm",
        next: "choose a flavor with 2 cores, 2 GiB of RAM and 20 GiB of disk or more",
        fate: Fate::DeadOnceCloudInitEnds,
    },
    Sign {
        pattern: r"\[ERROR KubeletVersion\]|this version of kubeadm only supports",
        kind: StallKind::Boot,
        cause: "the image {image} of {machine} is for another version of Kubernetes",
        next: "make the cluster's Kubernetes version that of the image, or name another image",
        fate: Fate::DeadOnceCloudInitEnds,
    },
    Sign {
        pattern: r"could not find a JWS signature|token id .* is invalid",
        kind: StallKind::Boot,
        cause: "the cluster does not know the join token of {machine}",
        next: "wait: `up` replaces a machine whose token has expired",
        fate: Fate::Recoverable,
    },
    Sign {
        pattern: r"couldn't validate the identity of the API Server",
        kind: StallKind::Unreachable,
        cause: "{machine} cannot reach the cluster's API address",
        next: "nodes must reach that address from inside: check the router, allowedCIDRs, the \
               security groups, and that their proxy leaves it out",
        fate: Fate::DeadOnceCloudInitEnds,
    },
    Sign {
        pattern: r"\[ERROR [\w-]+\]|error execution phase",
        kind: StallKind::Boot,
        cause: "kubeadm failed on {machine}, which has the image {image}",
        next: "correct what kubeadm names, and run `up` again; `capo-boot gather` saves the \
               whole console",
        fate: Fate::DeadOnceCloudInitEnds,
    },
    Sign {
        pattern: r"Failed to run module scripts.user|Failed loading yaml blob",
        kind: StallKind::Boot,
        cause: "the boot commands failed on {machine}, which has the image {image}",
        next: "correct the commands and files of its kubeadmConfigSpec, and run `up` again",
        fate: Fate::DeadOnceCloudInitEnds,
    },
];

static PATTERNS: LazyLock<[Regex; SIGNS.len()]> =
    LazyLock::new(|| SIGNS.map(|sign| super::redactor::pattern(sign.pattern)));
static CLOUD_INIT_ENDED: LazyLock<Regex> =
    LazyLock::new(|| super::redactor::pattern(r"(?i-u)cloud-init (v\. )?[!-~]+ finished"));

pub(super) struct Console<'a> {
    pub(super) machine: &'a str,
    pub(super) image: &'a str,
    pub(super) log: &'a str,
}

impl Console<'_> {
    pub(super) fn kubeadm_succeeded(&self) -> bool {
        self.log.contains("has initialized successfully")
            || self.log.contains("This node has joined the cluster")
    }

    /// `None` once kubeadm has done its part.
    pub(super) fn finding(&self) -> Option<Finding> {
        if self.kubeadm_succeeded() {
            return None;
        }
        let has_ended = CLOUD_INIT_ENDED.is_match(self.log);
        let mut signs = SIGNS.iter().zip(PATTERNS.iter());
        let mut finding = match signs.find(|(_, pattern)| pattern.is_match(self.log)) {
            Some((sign, pattern)) => self.of_sign(sign, pattern, has_ended),
            None => self.of_silence(has_ended),
        };
        finding.machine = Some(self.machine.to_owned());
        Some(finding)
    }

    fn of_sign(&self, sign: &Sign, pattern: &Regex, has_ended: bool) -> Finding {
        let outlook = match sign.fate {
            Fate::Dead => Outlook::Final,
            Fate::DeadOnceCloudInitEnds if has_ended => Outlook::Final,
            _ => Outlook::Faulty,
        };
        let lines = Vec::from_iter(self.lines());
        let found = lines.iter().enumerate();
        let found = found.filter(|(_, line)| pattern.is_match(line));
        let mut quoted = Vec::from_iter(found.map(|(number, _)| number).take(QUOTED_LINES));
        // cloud-init only says that a script failed. Why is in the lines before.
        if let [only] = quoted[..]
            && sign.pattern.contains("scripts.user")
        {
            quoted = Vec::from_iter(only.saturating_sub(QUOTED_LINES)..=only);
        }
        let evidence = quoted.into_iter().filter_map(|number| lines.get(number));
        let cause = sign.cause.replace("{machine}", self.machine);
        let cause = cause.replace("{image}", self.image);
        let evidence = evidence.map(|line| (*line).to_owned()).collect();
        Finding::new(sign.kind, outlook, cause, evidence, sign.next)
    }

    fn of_silence(&self, has_ended: bool) -> Finding {
        let Self { machine, image, .. } = self;
        let (outlook, cause) = match has_ended {
            true => (
                Outlook::after(60),
                format!("cloud-init has ended on {machine}, with no word from kubeadm"),
            ),
            false => (
                Outlook::after(300),
                format!("{machine} is running, but has not become a node"),
            ),
        };
        let next = format!(
            "check that the image {image} has cloud-init and kubeadm; `capo-boot gather` saves \
             the whole console"
        );
        Finding::new(StallKind::Boot, outlook, cause, tail(self.log), &next)
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.log.lines().map(str::trim).filter(|it| !it.is_empty())
    }
}

/// The last few lines that say anything.
pub(super) fn tail(log: &str) -> Vec<String> {
    let lines = log.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut last = Vec::from_iter(lines.rev().take(QUOTED_LINES).map(str::to_owned));
    last.reverse();
    last
}

#[cfg(test)]
mod tests;
