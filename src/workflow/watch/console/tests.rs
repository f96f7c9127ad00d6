use super::*;

const ENDED: &str = "Cloud-init v. 24.4-0ubuntu1 finished at Mon, 05 Jan 2026 10:00:00 +0000.";
const SCRIPT_FAILED: &str = "cc_scripts_user.py[WARNING]: Failed to run module scripts_user";

fn read(lines: &[&str]) -> Option<Finding> {
    let console = Console {
        machine: "demo-a",
        image: "ubuntu",
        log: &lines.join("\r\n"),
    };
    console.finding()
}

#[test]
fn each_known_failure_is_named_with_its_line() {
    for (line, cause) in [
        (
            "runcmd: 3: kubeadm: not found",
            "image ubuntu has no kubeadm",
        ),
        ("line 3: kubeadm: command not found", "has no kubeadm"),
        ("Kernel panic - not syncing: VFS", "ubuntu does not boot"),
        ("No bootable device.", "does not boot on demo-a"),
        ("[WARNING]: Used fallback datasource", "metadata service"),
        ("[ERROR ImagePull]: failed to pull image a", "cannot pull"),
        ("[ERROR NumCPU]: 1 is less than 2", "too small"),
        ("[ERROR KubeletVersion]: higher", "another version"),
        (
            "error execution phase preflight: couldn't validate the identity of the API Server",
            "demo-a cannot reach",
        ),
        (
            "error: error execution phase wait-control-plane",
            "kubeadm failed",
        ),
    ] {
        let finding = read(&["booting", line, SCRIPT_FAILED, ENDED]).unwrap();
        assert!(finding.stall.cause.contains(cause), "{finding:?}");
        assert_eq!(finding.stall.evidence, [line]);
        assert_eq!(finding.outlook, Outlook::Final, "{line}");
    }
}

#[test]
fn a_failed_script_is_quoted_with_what_came_before() {
    let lines = ["E: Unable to locate package", SCRIPT_FAILED, ENDED];
    assert_eq!(read(&lines).unwrap().stall.evidence, lines[..2]);
}

#[test]
fn only_what_nothing_can_mend_is_final() {
    let outlook = |lines: &[&str]| read(lines).map(|finding| finding.outlook);
    let missing = "kubeadm: not found";
    let busy = "cloud-init[812]: the download has finished";
    assert_eq!(outlook(&[missing, busy]), Some(Outlook::Faulty));
    let joined = "This node has joined the cluster:";
    assert_eq!(outlook(&[missing, joined, SCRIPT_FAILED, ENDED]), None);
    let token = "couldn't validate the identity of the API Server: could not find a JWS signature";
    assert_eq!(outlook(&[token, ENDED]), Some(Outlook::Faulty));
    assert_eq!(outlook(&[ENDED]), Some(Outlook::after(60)));
    assert_eq!(outlook(&[]), Some(Outlook::after(300)));
}
