//! The files and commands in a server's user data, which is cloud-config or Ignition.
//! No command is run.

use std::collections::BTreeMap;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use machinery::yaml;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::host::hostname;
use crate::cloud::Instance;
use crate::json::{items, text};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const MAX_UNPACKED_BYTES: u64 = 16 << 20;
const IGNITION_SCRIPT: &str = "/etc/kubeadm.sh";
const IGNITION_KUBEADM_CONFIG: &str = "/etc/kubeadm.yml";

/// None of these quotes the user data, which holds keys.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Error {
    #[error("it is neither cloud-config nor Ignition")]
    Format,
    #[error("its jinja template fails on line {0}: {1}")]
    Template(usize, minijinja::ErrorKind),
    #[error("it is not YAML ({0})")]
    Yaml(#[from] yaml::Error),
    #[error("the content of {0} cannot be decoded")]
    Content(String),
}

#[derive(Default)]
pub(crate) struct UserData {
    files: BTreeMap<String, Vec<u8>>,
    /// Shell commands, one after the other.
    pub script: String,
}

impl UserData {
    pub(crate) fn read(instance: &Instance) -> Result<Self, Error> {
        let bytes = match instance.user_data.starts_with(GZIP_MAGIC) {
            true => gunzip(&instance.user_data).ok_or(Error::Format)?,
            false => instance.user_data.clone(),
        };
        let mut source = String::from_utf8(bytes).map_err(|_| Error::Format)?;
        if let Some((first, template)) = source.split_once('\n')
            && first
                .replace(' ', "")
                .eq_ignore_ascii_case("##template:jinja")
        {
            source = render(template, instance)?;
        }
        if source.trim_start().starts_with("#cloud-config") {
            return Self::from_cloud_config(&yaml::from_str(&source)?);
        }
        match serde_json::from_str::<Value>(&source) {
            Ok(config) if config["ignition"].is_object() => Self::from_ignition(&config, instance),
            _ => Err(Error::Format),
        }
    }

    pub(crate) fn file(&self, path: &str) -> Option<&str> {
        str::from_utf8(self.files.get(path)?).ok()
    }

    fn from_cloud_config(config: &Value) -> Result<Self, Error> {
        let mut data = Self::default();
        for file in items(config, "/write_files") {
            let path = text(file, "/path");
            let content = decode(text(file, "/content"), text(file, "/encoding"));
            data.write(path, content, file["append"] == true)?;
        }
        for command in items(config, "/runcmd") {
            let words = command
                .as_array()
                .map_or(std::slice::from_ref(command), Vec::as_slice);
            data.script += &Vec::from_iter(words.iter().filter_map(Value::as_str)).join(" ");
            data.script.push('\n');
        }
        Ok(data)
    }

    fn from_ignition(config: &Value, instance: &Instance) -> Result<Self, Error> {
        let mut data = Self::default();
        for file in items(config, "/storage/files") {
            let source = text(file, "/contents/source");
            // A remote source cannot be fetched, and an absent one only creates the file.
            if let Some(url) = source.strip_prefix("data:") {
                let content = decode_data_url(url, text(file, "/contents/compression"));
                data.write(text(file, "/path"), content, file["append"] == true)?;
            }
        }
        data.script = data.file(IGNITION_SCRIPT).unwrap_or_default().to_owned();
        // Flatcar's metadata reaches kubeadm only through a command of the template's.
        if let Some(config) = data.file(IGNITION_KUBEADM_CONFIG)
            && data.script.contains("envsubst")
        {
            let config = config
                .replace("${COREOS_OPENSTACK_HOSTNAME}", &hostname(instance))
                .replace("${COREOS_OPENSTACK_INSTANCE_UUID}", &instance.id);
            data.write(IGNITION_KUBEADM_CONFIG, Some(config.into()), false)?;
        }
        Ok(data)
    }

    fn write(&mut self, path: &str, content: Option<Vec<u8>>, append: bool) -> Result<(), Error> {
        let content = content.ok_or_else(|| Error::Content(path.to_owned()))?;
        let file = self.files.entry(path.to_owned()).or_default();
        if !append {
            file.clear();
        }
        file.extend(content);
        Ok(())
    }
}

fn render(template: &str, instance: &Instance) -> Result<String, Error> {
    let mut jinja = minijinja::Environment::new();
    jinja.set_trim_blocks(true);
    jinja.set_keep_trailing_newline(true);
    jinja.set_formatter(|output, state, value| match value.is_undefined() {
        true => Ok(output.write_str("CI_MISSING_JINJA_VAR/")?),
        false => minijinja::escape_formatter(output, state, value),
    });
    jinja
        .render_str(template, variables(instance))
        .map_err(|error| Error::Template(error.line().unwrap_or_default() + 1, error.kind()))
}

fn variables(instance: &Instance) -> serde_json::Map<String, Value> {
    let fqdn = format!("{}.novalocal", hostname(instance));
    let v1 = json!({
        "instance_id": instance.id,
        "local_hostname": hostname(instance),
        "distro": "ubuntu",
        "availability_zone": instance.zone,
        "cloud_name": "openstack",
        "platform": "openstack",
    });
    let source = json!({
        "meta_data": {
            "uuid": instance.id,
            "instance_id": instance.id,
            "name": instance.name,
            "hostname": fqdn,
            "local_hostname": fqdn,
            "availability_zone": instance.zone,
        },
        "ec2_metadata": {"local_ipv4": instance.addresses.iter().find(|ip| ip.is_ipv4())},
    });
    let mut variables = v1.as_object().cloned().unwrap_or_default();
    variables.extend([("v1".into(), v1), ("ds".into(), source)]);
    variables
}

/// `encoding` is such as `gzip+base64`, and is undone from its end.
fn decode(content: &str, encoding: &str) -> Option<Vec<u8>> {
    let encoding = encoding.to_ascii_lowercase();
    let mut steps = encoding.rsplit('+');
    steps.try_fold(content.as_bytes().to_vec(), |bytes, step| match step {
        "" | "text/plain" => Some(bytes),
        "b64" | "base64" => unbase64(bytes),
        "gz" | "gzip" => gunzip(&bytes),
        _ => None,
    })
}

fn decode_data_url(url: &str, compression: &str) -> Option<Vec<u8>> {
    let (media_type, payload) = url.split_once(',')?;
    let mut bytes = Vec::from_iter(percent_decode_str(payload));
    if media_type.ends_with(";base64") {
        bytes = unbase64(bytes)?;
    }
    match compression {
        "" => Some(bytes),
        _ => gunzip(&bytes),
    }
}

fn unbase64(mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    BASE64_STANDARD.decode(bytes).ok()
}

fn gunzip(packed: &[u8]) -> Option<Vec<u8>> {
    let mut reader = GzDecoder::new(packed).take(MAX_UNPACKED_BYTES);
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).ok()?;
    (reader.limit() > 0).then_some(bytes)
}
