//! Credentials in the directory that git tracks, or would add.

use std::path::Path;
use std::process::Stdio;

use config::demands::Place;
use regex::Regex;
use tokio::process::Command;

use super::finding::Findings;

/// A password in a clouds.yaml or an openrc, a Secret's clouds.yaml, or a kubeconfig's key. A value
/// that starts with `$` is a variable.
const SECRET: &str = r#"(?ix) ^[^\#]*
    (?: \b(?:os_)?(?:password|application_credential_secret) ["']? \s*[:=]\s* ["']? [^\s"'$\#]
      | \b(?:clouds\.yaml|client-key-data|tls\.key) ["']? :\s* ["']? [a-z0-9+/]{40} )"#;
/// Where capo-boot reads or writes credentials. The directory may be a large repository's root.
const PATHS: [&str; 4] = [":(glob)*", "manifests", "addons", "auth"];

pub(super) async fn check(dir: &Path, found: &mut Findings) {
    let mut git = Command::new("git");
    // A repository's own settings could otherwise have a program run.
    git.args(["-c", "core.fsmonitor=false", "ls-files", "-z"]);
    git.args(["--cached", "--others", "--exclude-standard", "--"]);
    let listed = git.args(PATHS).current_dir(dir).stdin(Stdio::null());
    // Without git, or outside a repository, nothing is listed.
    let (Ok(listed), Ok(secret)) = (listed.kill_on_drop(true).output().await, Regex::new(SECRET))
    else {
        return;
    };
    for name in String::from_utf8_lossy(&listed.stdout).split_terminator('\0') {
        let Ok(text) = machinery::yaml::read_file(&dir.join(name)) else {
            continue;
        };
        if let Some(index) = text.lines().position(|line| secret.is_match(line)) {
            let place = Place {
                line: Some(index + 1),
                ..Place::file(name)
            };
            let fix =
                "add the file to .gitignore; if it is tracked already, also `git rm --cached` it";
            found
                .warning("git would commit this credential")
                .at(&place)
                .fix(fix);
        }
    }
}
