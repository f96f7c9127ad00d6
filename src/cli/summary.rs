//! What `up` says at its end.

use std::path::Path;

use serde_json::json;
use workflow::{Installed, Summary};

use super::printer::shell_word;
use super::{Error, Printer};

pub(super) fn print(printer: Printer, summary: &Summary) -> Result<(), Error> {
    let mut json = json!({"version": 1, "event": "finished", "cluster": summary});
    printer.account_for_time(&mut json);
    printer.result(&describe(summary), &json)
}

fn describe(summary: &Summary) -> String {
    let Summary { name, endpoint, .. } = summary;
    if let Some(installed) = &summary.openshift {
        return describe_openshift(summary, installed);
    }
    if let Some(changes) = &summary.changes {
        let made = match changes.len() {
            0 => "Nothing had to change".to_owned(),
            1 => "Made 1 change".to_owned(),
            count => format!("Made {count} changes"),
        };
        return format!("{made}. Cluster {name} is ready at {endpoint}.\n");
    }
    let state = match summary.pivoted {
        true => {
            "It manages itself. Keep auth/recovery.yaml safe: it holds the cluster's root keys."
        }
        false => {
            "Nothing manages it while capo-boot is not running.\n\
             `up` without --no-pivot hands it over."
        }
    };
    let kubeconfig = shell_word(&summary.kubeconfig);
    // It is DIR/auth/kubeconfig.
    let dir = shell_word(
        summary
            .kubeconfig
            .ancestors()
            .nth(2)
            .unwrap_or(Path::new(".")),
    );
    format!(
        "Cluster {name} is ready at {endpoint}.\n{state}\n\n  \
         kubectl --kubeconfig {kubeconfig} get nodes\n  \
         capo-boot kubeconfig --merge {dir}\n  \
         capo-boot status {dir}\n"
    )
}

fn describe_openshift(summary: &Summary, installed: &Installed) -> String {
    let Summary { name, endpoint, .. } = summary;
    let mut text = format!("OpenShift {name} is installed at {endpoint}.\n");
    if let Some(console) = &installed.console {
        text += &format!("Its console is {console}.\n");
    }
    if let Some(file) = &installed.password_file {
        text += &format!(
            "The password of kubeadmin is in {}.\n",
            shell_word(file.as_ref())
        );
    }
    text += "\nIt needs these DNS records:\n\n";
    for record in &installed.dns_records {
        text += &format!("  {} A {}\n", record.name, record.address);
    }
    text + &format!(
        "\n  oc --kubeconfig {} get nodes\n",
        shell_word(&summary.kubeconfig)
    )
}
