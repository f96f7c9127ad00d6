//! `docs/first-cluster.md`, line by line.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use rehearsal::cloud::Kind;
use serde_json::json;

use super::page::Page;
use crate::support::{Dir, Running, Site, small_values};

/// `line` in a shell whose current directory is `home`.
fn shell(line: &str, home: &Path, site: &Site) -> Command {
    let programs = Path::new(env!("CARGO_BIN_EXE_capo-boot")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home/.cache");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("exec {line}")]);
    command.current_dir(home).stdin(Stdio::null()).env_clear();
    command.env("PATH", path).env("HOME", home);
    command.env("XDG_CACHE_HOME", cache);
    command.env("HTTPS_PROXY", site.simulator.proxy_url());
    command
}

#[tokio::test]
async fn the_first_cluster_comes_and_goes_as_written() {
    // Only the stand-ins for the add-ons' charts stay in the directory.
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let image = json!({"name": "ubuntu-kube-v1.34.3"});
    site.cloud().provide(Kind::Image, image).unwrap();
    let (demo, home) = (dir.path(), dir.path().with_file_name(""));
    fs::remove_file(demo.join("cluster.yaml")).unwrap();
    fs::create_dir(home.join("Downloads")).unwrap();
    fs::rename(demo.join("clouds.yaml"), home.join("Downloads/clouds.yaml")).unwrap();

    let mut nodes = None;
    for line in Page::read("docs/first-cluster.md").shell_lines() {
        // These tests may not need kubectl, so our client asks in its place.
        if let Some(arguments) = line.strip_prefix("kubectl ") {
            assert!(arguments.starts_with("--kubeconfig demo/auth/kubeconfig get nodes"));
            let cluster = site.cluster(&dir).await.unwrap();
            nodes = Some(cluster.all("v1", "Node").await.len());
        } else {
            let finished = Running::start(shell(line, &home, &site)).finish().await;
            assert_eq!(finished.code, Some(0), "{line}\n{}", finished.stderr);
        }
    }
    assert_eq!(nodes, Some(2));
    assert_eq!(site.cloud().inventory(), []);
    assert!(!demo.join("auth").exists());
}
