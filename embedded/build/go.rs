//! Runs the Go toolchain on the modules of this crate.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

/// The programs mostly wait, and their code is most of our memory and of the download. Other
/// builds go without, so that they share Go's cache with the tests' tools.
const NO_INLINING: &str = "-gcflags=all=-l";

pub(crate) fn is_release() -> bool {
    env::var("PROFILE").is_ok_and(|profile| profile == "release")
}

/// A toolchain that is new enough for both modules.
pub(crate) struct Go {
    target_os: &'static str,
    target_architecture: &'static str,
}

impl Go {
    pub(crate) fn find() -> Result<Self> {
        let needed = include_str!("../capi/go.mod")
            .lines()
            .find_map(|line| line.strip_prefix("go "))
            .context("capi/go.mod names no Go version")?;
        let advice = format!(
            "Building capo-boot needs Go {needed} or later, to compile the Cluster API controllers.\n\
             Install it from https://go.dev/dl/ and put `go` on PATH."
        );
        // Asked within a module, a Go that is too old either fetches a newer toolchain or fails.
        for module in ["capi", "capo"] {
            if let Err(error) = output(&mut command(module, &["list", "-m"])) {
                bail!("{advice}\n{error:#}");
            }
        }
        let target_os = match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
            "linux" => "linux",
            "macos" => "darwin",
            other => bail!("capo-boot builds for Linux and macOS, not for {other}"),
        };
        let target_architecture = match env::var("CARGO_CFG_TARGET_ARCH")?.as_str() {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            other => bail!("capo-boot builds for x86_64 and aarch64, not for {other}"),
        };
        Ok(Self {
            target_os,
            target_architecture,
        })
    }

    /// The version of a dependency that a module selects.
    pub(crate) fn module_version(&self, module: &str, dependency: &str) -> Result<String> {
        let arguments = ["list", "-mod=readonly", "-m", "-f={{.Version}}", dependency];
        Ok(output(&mut command(module, &arguments))?.trim().to_owned())
    }

    /// Builds a module's program for cargo's target. Each stamp is `VARIABLE=VALUE`.
    pub(crate) fn build(&self, module: &str, stamps: &[String], program: &Path) -> Result<()> {
        let mut build = compiler(module, "build");
        build
            .env("GOOS", self.target_os)
            .env("GOARCH", self.target_architecture)
            .args(is_release().then_some(NO_INLINING))
            .arg(format!("-ldflags=-s -w -X {}", stamps.join(" -X ")))
            .arg("-o")
            .arg(program);
        output(&mut build).map(drop)
    }

    /// Runs a package on this machine, and returns what it prints.
    pub(crate) fn run(&self, module: &str, package: &str, argument: &Path) -> Result<String> {
        output(compiler(module, "run").arg(package).arg(argument))
    }
}

/// scripts/build-go-tools has the same flags, so that Go's cache serves both.
fn compiler(module: &str, verb: &str) -> Command {
    command(
        module,
        &[verb, "-mod=readonly", "-buildvcs=false", "-trimpath"],
    )
}

fn command(module: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("go");
    command
        .current_dir(module)
        .args(arguments)
        .env("CGO_ENABLED", "0")
        .env("GOWORK", "off")
        .env_remove("GOOS")
        .env_remove("GOARCH");
    command
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run `go`")?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}
