//! Charts that stand in for the catalogue's when those are not at hand.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// How the names of the releases begin that nodes wait for, and what stands in for each.
const ROLES: [(&str, &str); 2] = [
    ("cni-", include_str!("charts/cni.yaml")),
    ("ccm-", include_str!("charts/cloud_controller.yaml")),
];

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
    for (role, workload) in ROLES {
        if release_name.starts_with(role) {
            fs::write(templates.join("workload.yaml"), workload)?;
        }
    }
    Ok(chart)
}

/// `first` are the releases that go in before any node is Ready. If none is named like a CNI or a
/// cloud controller, a stand-in under `dir` that has no role may be the user's own, and plays it.
pub fn cover_missing_roles(dir: &Path, first: &[String]) -> io::Result<()> {
    let has_role = |name: &str| ROLES.iter().any(|(role, _)| name.starts_with(role));
    let mut charts = first
        .iter()
        .filter(|name| !has_role(name))
        .map(|name| dir.join(name));
    let Some(chart) = charts.find(|chart| chart.join("Chart.yaml").is_file()) else {
        return Ok(());
    };
    fs::write(
        chart.join("values.yaml"),
        "tolerations: [{operator: Exists}]\n",
    )?;
    for (role, workload) in ROLES {
        if !first.iter().any(|name| name.starts_with(role)) {
            fs::write(
                chart.join(format!("templates/{role}workload.yaml")),
                workload,
            )?;
        }
    }
    Ok(())
}
