//! Builds the Go programs, renders the providers' components, and compresses both into `OUT_DIR`.

#![allow(
    clippy::print_stdout,
    reason = "this is how a build script talks to cargo"
)]

#[path = "build/go.rs"]
mod go;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow};
use sha2::{Digest, Sha256};

use go::Go;

const CAPI: &str = "sigs.k8s.io/cluster-api";
const CAPO: &str = "sigs.k8s.io/cluster-api-provider-openstack";
const HELM: &str = "helm.sh/helm/v4";

/// Level 19 is 5% smaller, and takes half as long again.
const RELEASE_COMPRESSION: i32 = 17;
const LIGHT_COMPRESSION: i32 = 1;

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            for line in format!("{error:#}").lines() {
                println!("cargo::error={line}");
            }
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    for module in ["capi", "capo", "host"] {
        println!("cargo::rerun-if-changed={module}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let go = Go::find()?;

    let capi = go.module_version("capi", CAPI)?;
    let capo = go.module_version("capo", CAPO)?;
    let helm = go.module_version("capi", HELM)?;
    set_variable("CAPI_VERSION", &capi);
    set_variable("CAPO_VERSION", &capo);
    set_variable("HELM_VERSION", &helm);

    let capi_stamps = [
        format!("{CAPI}/version.gitVersion={capi}"),
        format!("{HELM}/internal/version.version={helm}"),
    ];
    go.build("capi", &capi_stamps, &out.join("capi"))?;
    let capo_stamps = [format!("{CAPO}/version.gitVersion={capo}")];
    go.build("capo", &capo_stamps, &out.join("capo"))?;

    thread::scope(|scope| {
        let capi = scope.spawn(|| pack_program(&out, "capi"));
        let capo = pack_program(&out, "capo").and_then(|()| pack_components(&go, &out));
        capi.join()
            .map_err(|_| anyhow!("packing capi panicked"))??;
        capo
    })
}

fn pack_program(out: &Path, name: &str) -> Result<()> {
    let program = compress(&out.join(name))?;
    let digest = hex::encode(Sha256::digest(program));
    set_variable(&format!("{}_DIGEST", name.to_uppercase()), &digest);
    Ok(())
}

fn pack_components(go: &Go, out: &Path) -> Result<()> {
    for variable in go.run("capi", "./cmd/components", out)?.lines() {
        println!("cargo::rustc-env={variable}");
    }
    for entry in fs::read_dir(out)? {
        let path = entry?.path();
        if path.extension().is_some_and(|found| found == "json") {
            compress(&path)?;
        }
    }
    Ok(())
}

/// Writes `PATH.zst`, and returns the original bytes.
fn compress(path: &Path) -> Result<Vec<u8>> {
    let level = match go::is_release() {
        true => RELEASE_COMPRESSION,
        false => LIGHT_COMPRESSION,
    };
    let context = || format!("cannot compress {}", path.display());
    let original = fs::read(path).with_context(context)?;
    let compressed = zstd::bulk::compress(&original, level).with_context(context)?;
    fs::write(path.with_added_extension("zst"), compressed).with_context(context)?;
    Ok(original)
}

fn set_variable(name: &str, value: &str) {
    println!("cargo::rustc-env={name}={value}");
}
