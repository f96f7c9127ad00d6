//! Shows what `up` would change in a running cluster, and asks where that could cost something.

use serde_json::json;
use workflow::{Action, Change, Review, Risk};

use super::{Error, Printer};

pub(super) fn review(printer: Printer, has_consent: bool) -> Review {
    Box::new(move |changes| {
        Box::pin(async move {
            printer.note(&describe(&changes));
            if !has_consent && changes.iter().any(|change| change.risk.is_some()) {
                printer
                    .confirm("The changes marked ! need your consent.")
                    .await?;
            }
            Ok(())
        })
    })
}

pub(super) fn print(printer: Printer, changes: &[Change]) -> Result<(), Error> {
    let json = json!({"version": 1, "event": "planned", "changes": changes});
    printer.result(&describe(changes), &json)
}

fn describe(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "No changes: the cluster is as the files describe it.\n".to_owned();
    }
    let mut text = "Changes:\n".to_owned();
    for change in changes {
        let sign = match change.action {
            Action::Add => '+',
            Action::Change => '~',
            Action::Remove => '-',
        };
        text += &format!("  {sign} {} {}\n", change.kind, change.name);
        for detail in &change.details {
            text += &format!("      {detail}\n");
        }
        if let Some(risk) = change.risk {
            text += &format!("      ! {}\n", cost(risk));
        }
    }
    text
}

fn cost(risk: Risk) -> &'static str {
    match risk {
        Risk::RemovesMachines => "removes machines",
        Risk::ReplacesMachines => "replaces machines",
        Risk::RemovesAddon => "removes an add-on, or a part of one",
        Risk::ChangesCredentials => "changes the cloud credentials",
    }
}
