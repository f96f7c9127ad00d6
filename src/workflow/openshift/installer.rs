//! Runs the user's `openshift-install`, on copies of their files.

use std::path::Path;
use std::process::Stdio;
use std::{fs, io};

use capi::Egress;
use config::openshift::{Assets, FILE, OpenShift};
use openstack::Credentials;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::Error as Failed;
use crate::progress::Progress;
use crate::watch::Redactor;
use crate::{Error, Step};

/// Its exit code for a config that it refuses.
const BAD_CONFIG: i32 = 3;
const LINES_QUOTED: usize = 10;

pub(crate) struct Installer<'a> {
    pub(crate) openshift: &'a OpenShift,
    pub(crate) credentials: &'a Credentials,
    pub(crate) egress: &'a Egress,
    pub(crate) progress: &'a Progress,
}

impl Installer<'_> {
    /// `folder` is empty and private, and holds secrets afterwards.
    pub(super) async fn make_assets(&self, folder: &Path) -> Result<Assets, Error> {
        let work = folder.join("cluster");
        self.write_input(folder, &work).map_err(Error::Scratch)?;
        self.run(folder, &["create", "manifests", "--dir", "cluster"])
            .await?;
        for (path, text) in &self.openshift.manifests {
            fs::write(work.join(path), text).map_err(Error::Scratch)?;
        }
        self.run(folder, &["create", "ignition-configs", "--dir", "cluster"])
            .await?;
        Ok(Assets::read(&work).map_err(|error| Failed::Incomplete(error.to_string()))?)
    }

    /// Says where the release's images are.
    pub(super) async fn stream(&self, folder: &Path) -> Result<String, Error> {
        self.run(folder, &["coreos", "print-stream-json"]).await
    }

    fn cloud(&self) -> &str {
        self.openshift
            .cloud()
            .unwrap_or(self.credentials.cloud_name())
    }

    /// It reads credentials only from a clouds.yaml, and gives the cluster what it finds there.
    fn write_input(&self, folder: &Path, work: &Path) -> io::Result<()> {
        fs::create_dir(work)?;
        fs::write(work.join(FILE), self.openshift.copy.expose_secret())?;
        let mut clouds = self
            .credentials
            .clouds_yaml(self.cloud())
            .expose_secret()
            .to_owned();
        if let Some(pem) = self.credentials.ca_pem() {
            let path = folder.join("ca.pem");
            fs::write(&path, pem)?;
            clouds += &format!("    cacert: {}\n", Value::from(path.to_string_lossy()));
        }
        fs::write(folder.join("clouds.yaml"), clouds)?;
        // Otherwise one in the user's home would be merged in.
        fs::write(folder.join("secure.yaml"), "clouds: {}\n")
    }

    /// Returns its standard output.
    async fn run(&self, folder: &Path, arguments: &[&str]) -> Result<String, Error> {
        let name = Vec::from_iter(arguments.iter().take(2).copied()).join(" ");
        self.progress
            .waiting(Step::Plan, format!("openshift-install {name}"));
        let (program, log) = (&self.openshift.installer, folder.join("log"));
        // It runs in another folder, and a bare name is looked up on PATH.
        let path = match program.components().count() {
            1 => program.clone(),
            _ => std::path::absolute(program).map_err(Error::Scratch)?,
        };
        fs::write(&log, "").map_err(Error::Scratch)?;
        let mut command = capi::child_command(&path, &log, self.egress)?;
        command
            .args(arguments)
            .current_dir(folder)
            .stdin(Stdio::null());
        command
            .env("OS_CLIENT_CONFIG_FILE", folder.join("clouds.yaml"))
            .env("OS_CLOUD", self.cloud());
        let unrunnable = |reason| Failed::NoInstaller {
            program: program.clone(),
            reason,
        };
        // `output` would replace the log with a pipe.
        let output = command
            .spawn()
            .map_err(unrunnable)?
            .wait_with_output()
            .await
            .map_err(unrunnable)?;

        let said = self.scrubbed(&fs::read(&log).map_err(Error::Scratch)?);
        if !output.status.success() {
            let last = said.iter().skip(said.len().saturating_sub(LINES_QUOTED));
            return Err(Error::OpenShift(Failed::Installer {
                command: name,
                said: last.flat_map(|line| ["\n| ", line]).collect(),
                blames_config: output.status.code() == Some(BAD_CONFIG),
            }));
        }
        for warning in said
            .iter()
            .filter_map(|line| line.strip_prefix("level=warning msg="))
        {
            self.progress.warn(format!("openshift-install: {warning}"));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Its complaints about a value quote that value.
    fn scrubbed(&self, log: &[u8]) -> Vec<String> {
        let mut redactor = Redactor::default();
        redactor.learn_credentials(self.credentials);
        redactor.learn_openshift(self.openshift);
        let log = redactor.scrubber().text(&String::from_utf8_lossy(log));
        log.lines().map(str::to_owned).collect()
    }
}
