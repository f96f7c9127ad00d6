//! `cloud DIR [OBJECTS.yaml]`: runs a simulated OpenStack whose servers do nothing, until it is
//! killed. It offers what the objects name, writes `DIR/clouds.yaml`, and prints each call.

use std::error::Error;
use std::io::{self, Write};
use std::sync::Arc;
use std::{env, fs, path};

use rehearsal::cloud::{Cloud, IdleHosts, Offer, Options};
use serde_json::{Value, json};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args_os().skip(1);
    let dir = path::absolute(arguments.next().ok_or("usage: cloud DIR [OBJECTS.yaml]")?)?;
    let objects: Vec<Value> = match arguments.next() {
        Some(file) => serde_saphyr::from_multiple(&fs::read_to_string(file)?)?,
        None => Vec::new(),
    };
    let options = Options {
        offer: Offer::from_objects(&objects),
        ..Options::default()
    };
    let cloud = Cloud::start(options, Arc::new(IdleHosts)).await?;
    let mut calls = cloud.subscribe();

    let (ca_file, draft) = (dir.join("ca.pem"), dir.join("clouds.yaml.new"));
    fs::write(&ca_file, cloud.ca_pem())?;
    let clouds = format!("{}    cacert: {}\n", cloud.clouds_yaml(), json!(ca_file));
    fs::write(&draft, clouds)?;
    fs::rename(draft, dir.join("clouds.yaml"))?;

    while let Some(call) = calls.recv().await {
        writeln!(io::stdout(), "{}", json!(call))?;
    }
    Ok(())
}
