use embedded::{HELM_VERSION, PROVIDERS};
use serde_json::json;

use super::{Error, Printer};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn run(printer: Printer) -> Result<(), Error> {
    let mut text = format!("capo-boot {VERSION}\n");
    for provider in &PROVIDERS {
        text += &format!("{} {}\n", provider.name, provider.version);
    }
    text += &format!("helm {HELM_VERSION}\n");
    let providers = PROVIDERS.each_ref().map(|provider| {
        json!({"name": provider.name, "version": provider.version, "image": provider.image})
    });
    let json = json!({"version": VERSION, "providers": providers, "helm": HELM_VERSION});
    printer.result(&text, &json)
}
