//! Charts that stand in for the catalogue's when those are not at hand.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// Writes a chart for that release under `dir`, and returns its directory. Simulated nodes take
/// the ones for a CNI and for the cloud controller as such. Any other installs nothing.
pub fn stand_in_chart(dir: &Path, release_name: &str) -> io::Result<PathBuf> {
    let chart = dir.join(release_name);
    let templates = chart.join("templates");
    fs::create_dir_all(&templates)?;
    fs::write(
        chart.join("Chart.yaml"),
        "apiVersion: v2\nname: stand-in\nversion: 0.0.0\n",
    )?;
    let workload = match release_name.split_once('-') {
        Some(("cni", _)) => include_str!("charts/cni.yaml"),
        Some(("ccm", _)) => include_str!("charts/cloud_controller.yaml"),
        _ => return Ok(chart),
    };
    fs::write(templates.join("workload.yaml"), workload)?;
    Ok(chart)
}
