//! The manners of `up`'s output, on a run that ends early: Octavia cannot make the load balancer.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use regex::Regex;
use rehearsal::cloud::Faults;
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{assert_stall, events};
use crate::support::{Dir, Running, Site, capo_boot, small_values};

/// What `up` writes to a terminal.
async fn on_a_terminal(site: &Site, dir: &Dir, variables: &[(&str, &str)]) -> String {
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&ours).and_then(|()| unlockpt(&ours)).unwrap();
    let path = ptsname(&ours, Vec::new()).unwrap();
    let theirs = File::options().write(true).open(path.to_str().unwrap());
    let mut command = site.command(dir, &["up"]);
    command.env("TERM", "xterm").envs(variables.iter().copied());
    let mut child = command.stderr(theirs.unwrap()).spawn().unwrap();
    drop(command);
    let reading = tokio::task::spawn_blocking(move || {
        let mut written = Vec::new();
        // It ends in an error once the other side is closed.
        let _ = File::from(ours).read_to_end(&mut written);
        assert_eq!(child.wait().unwrap().code(), Some(1));
        String::from_utf8(written).unwrap()
    });
    reading.await.unwrap()
}

#[tokio::test]
async fn a_load_balancer_in_error_ends_the_run_in_every_kind_of_output() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    site.cloud().set_faults(Faults {
        broken_octavia: true,
        ..Faults::default()
    });
    let run = async |arguments| Running::start(site.command(&dir, arguments)).finish().await;

    let logged = run(&["up", "-o", "json"]).await;
    let logged = logged.assert(1, &["applied", "error: Octavia has", "the state is kept"]);
    assert!(!logged.stderr.contains('\x1b'));
    assert!(!logged.stderr.contains("waiting for the controllers"));
    let stream = events(&logged);
    let is_stamped = |it: &serde_json::Value| it["version"] == 1 && it["elapsed"].is_number();
    assert!(stream.iter().all(is_stamped));
    assert!(stream.iter().any(|event| event["event"] == "waiting"));
    let last = logged.json();
    assert_eq!(
        (&last["event"], &last["exitCode"]),
        (&"error".into(), &1.into())
    );
    let words = ["state ERROR", "-kubeapi", "loadbalancer delete --cascade"];
    assert_stall(&last["stall"], "loadBalancer", words);

    let quiet = run(&["up", "--quiet"]).await.assert(1, &["error: Octavia"]);
    assert!(!quiet.stderr.contains("applied") && quiet.stdout.is_empty());

    let (colour, redraw) = (Regex::new(r"\x1b\[[\d;]*m"), Regex::new(r"\x1b\[\d+A"));
    let (colour, redraw) = (colour.unwrap(), redraw.unwrap());
    let shown = on_a_terminal(&site, &dir, &[]).await;
    assert!(
        colour.is_match(&shown) && redraw.is_match(&shown),
        "{shown}"
    );
    let shown = on_a_terminal(&site, &dir, &[("NO_COLOR", "1")]).await;
    assert!(
        !colour.is_match(&shown) && redraw.is_match(&shown),
        "{shown}"
    );

    // With nobody reading either stream, the work is still done.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut unread = site.command(&dir, &["down", "--yes", "-o", "json"]);
    unread.stdout(writer.try_clone().unwrap()).stderr(writer);
    let status = tokio::process::Command::from(unread).status().await;
    assert_eq!(status.unwrap().code(), Some(0));
    assert_eq!(site.cloud().inventory(), []);
}

#[test]
fn a_directory_without_a_cluster_is_refused_and_left_alone() {
    let dir = Dir::with(&[("cluster.yaml", "")]);
    for command in ["status", "gather", "kubeconfig"] {
        assert_eq!(dir.run(&[command]).status.code(), Some(2));
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
}

#[test]
fn each_visible_command_has_a_manual_page() {
    let folder = tempfile::tempdir().unwrap();
    let status = capo_boot().arg("man").arg(folder.path()).status();
    assert!(status.unwrap().success());
    let page = |name: &str| std::fs::read_to_string(folder.path().join(name));
    assert!(page("capo-boot.1").unwrap().contains("Exit codes"));
    assert!(page("capo-boot-up.1").unwrap().contains(r"no\-pivot"));
    assert!(page("capo-boot-bundle-push.1").is_ok());
    assert!(page("capo-boot-man.1").is_err());
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        let mut command = capo_boot();
        command.args(["completions", shell]).stderr(Stdio::null());
        let script = String::from_utf8(command.output().unwrap().stdout).unwrap();
        assert!(script.contains("gather") && script.contains("no-pivot"));
    }
}
