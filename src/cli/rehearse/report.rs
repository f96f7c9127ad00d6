//! What a rehearsal says about itself.

use std::fs;
use std::path::{Path, PathBuf};

use rehearsal::Simulator;
use rehearsal::cloud::Usage;
use serde_json::json;
use workflow::Summary;

use super::addons::StandIns;
use crate::cli::printer::shell_word;
use crate::cli::{Error, Printer};

const CANNOT_SHOW: &str = "\
A rehearsal cannot show whether your cloud accepts your credentials, has these
images, flavors and networks or the quota for them, whether the image boots, or
whether the add-ons run. `capo-boot check DIR` asks your cloud.
";

pub(super) fn opening(
    stood_in: &StandIns,
    has_machine_image: bool,
    is_openshift: bool,
) -> Vec<String> {
    let what_is_real = match is_openshift {
        true => "the controllers are real; the cloud, the installer and OpenShift are simulated",
        false => "the controllers and the pivot are real; the cloud and the nodes are simulated",
    };
    let mut lines = vec![format!("This is a rehearsal: {what_is_real}")];
    if !stood_in.charts.is_empty() {
        let charts = stood_in.charts.join(", ");
        lines.push(format!("Charts that are stood in for: {charts}"));
    }
    if !stood_in.kinds.is_empty() {
        let kinds = Vec::from_iter(stood_in.kinds.clone()).join(", ");
        lines.push(format!(
            "Objects left out, since no stand-in defines their kinds: {kinds}"
        ));
    }
    if has_machine_image {
        lines.push("machineImage is taken to be in Glance; nothing is downloaded".to_owned());
    }
    lines
}

/// The files through which a kept rehearsal is reached.
pub(super) struct Kept {
    directory: PathBuf,
    kubeconfig: PathBuf,
    clouds_yaml: PathBuf,
    proxy: String,
}

impl Kept {
    pub(super) fn write(
        simulator: &Simulator,
        directory: &Path,
        summary: &Summary,
    ) -> Result<Self, Error> {
        let kubeconfig = fs::read_to_string(&summary.kubeconfig).map_err(Error::Scratch)?;
        let kept = Self {
            directory: directory.to_owned(),
            kubeconfig: directory.join("kubeconfig"),
            clouds_yaml: directory.join("clouds.yaml"),
            proxy: simulator.proxy_url(),
        };
        let direct = simulator.direct_kubeconfig(&kubeconfig)?;
        fs::write(&kept.kubeconfig, direct).map_err(Error::Scratch)?;
        simulator
            .cloud()
            .write_clouds_yaml(&kept.clouds_yaml)
            .map_err(Error::Scratch)?;
        Ok(kept)
    }

    fn describe(&self) -> String {
        let [directory, kubeconfig, clouds_yaml] =
            [&self.directory, &self.kubeconfig, &self.clouds_yaml].map(|path| shell_word(path));
        format!(
            "\nThe simulation runs until you press Ctrl-C. In another shell:\n\n  \
             export KUBECONFIG={kubeconfig}\n  \
             export OS_CLIENT_CONFIG_FILE={clouds_yaml} OS_CLOUD=openstack\n  \
             export HTTPS_PROXY={} NO_PROXY=127.0.0.1\n  \
             kubectl get machines,nodes\n  \
             openstack server list\n  \
             capo-boot down {directory}\n",
            self.proxy
        )
    }
}

pub(super) fn print(
    printer: Printer,
    summary: &Summary,
    usage: &Usage,
    stood_in: &[String],
    kept: Option<&Kept>,
) -> Result<(), Error> {
    let mut text = format!(
        "The rehearsal of {} succeeded. Nothing real was created.\nA real run would create:\n\n",
        summary.name
    );
    let rows = [
        ("servers", usage.servers.to_string()),
        ("cores", usage.cores.to_string()),
        ("RAM", format!("{} GiB", usage.ram_mib as f64 / 1024.0)),
        (
            "volumes",
            format!("{} ({} GiB)", usage.volumes, usage.volume_gib),
        ),
        ("ports", usage.ports.to_string()),
        ("floating IPs", usage.floating_ips.to_string()),
        ("load balancers", usage.load_balancers.to_string()),
    ];
    for (resource, amount) in rows {
        text += &format!("  {resource:<15} {amount}\n");
    }
    text += "\nCores and RAM are read from the flavors' names";
    text += &match usage.guessed_flavors.is_empty() {
        true => ".\n".to_owned(),
        false => format!(", and guessed for {}.\n", usage.guessed_flavors.join(", ")),
    };
    text += CANNOT_SHOW;
    text += &kept.map(Kept::describe).unwrap_or_default();

    let kept = kept.map(|kept| {
        json!({
            "directory": kept.directory.to_string_lossy(),
            "kubeconfig": kept.kubeconfig.to_string_lossy(),
            "cloudsYaml": kept.clouds_yaml.to_string_lossy(),
            "proxy": kept.proxy,
        })
    });
    let rehearsal = json!({"wouldCreate": usage, "standInCharts": stood_in, "kept": kept});
    let mut json =
        json!({"version": 1, "event": "finished", "cluster": summary, "rehearsal": rehearsal});
    printer.account_for_time(&mut json);
    printer.result(&text, &json)
}
