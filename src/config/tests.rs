//! Directories in, plans out. Objects are checked against the CRDs that the binary carries.

mod addons;
mod class;
mod credentials;
mod machine_image;
mod manifests;
mod manual;
mod premises;
mod saved;
mod templates;
mod values;
mod variables;

use std::fs;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Error, Installation, Plan, Request};

const CLOUDS: &str = "\
clouds:
  home:
    auth_type: v3applicationcredential
    auth:
      auth_url: https://keystone.example.org
      application_credential_id: abc
      application_credential_secret: hunter2
    region_name: One
";

/// Lines 1 to 4.
const VALUES: &str = "\
kubernetesVersion: 1.34.3
machineImage: node
nodeGroupDefaults: {machineFlavor: big}
controlPlane: {machineFlavor: small}
";

static CRDS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let providers = embedded::PROVIDERS.iter();
    providers
        .flat_map(|provider| provider.crds().unwrap())
        .collect()
});

struct Case {
    request: Request,
    _root: TempDir,
}

impl Case {
    /// A directory named `demo`, with credentials.
    fn new(cluster: &str) -> Self {
        Self::named("demo", cluster)
    }

    fn named(name: &str, cluster: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let request = Request {
            dir: root.path().join(name),
            ..Request::default()
        };
        let case = Self {
            request,
            _root: root,
        };
        case.file("cluster.yaml", cluster)
            .file("clouds.yaml", CLOUDS)
            .file("secure.yaml", "")
    }

    /// `VALUES`, with more in the `-f` file `more.yaml`.
    fn values(more: &str) -> Self {
        Self::new(VALUES).values_file("more.yaml", more)
    }

    /// CAPO's own template.
    fn stock() -> Self {
        Self::stock_with("", "")
    }

    fn stock_with(old: &str, new: &str) -> Self {
        assert!(embedded::stock_template().contains(old));
        let template = embedded::stock_template().replacen(old, new, 1);
        [
            ("KUBERNETES_VERSION", "v1.34.3"),
            ("CONTROL_PLANE_MACHINE_COUNT", "1"),
            ("WORKER_MACHINE_COUNT", "2"),
            ("OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR", "small"),
            ("OPENSTACK_NODE_MACHINE_FLAVOR", "big"),
            ("OPENSTACK_DNS_NAMESERVERS", "192.0.2.53"),
            ("OPENSTACK_EXTERNAL_NETWORK_ID", NETWORK),
            ("OPENSTACK_FAILURE_DOMAIN", "nova"),
            ("OPENSTACK_IMAGE_NAME", "node"),
            ("OPENSTACK_SSH_KEY_NAME", "key"),
        ]
        .iter()
        .fold(Self::new(&template), |case, (name, value)| {
            case.variable(name, value)
        })
    }

    fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.request.dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn values_file(mut self, name: &str, text: &str) -> Self {
        self.request.values_files.push(self.request.dir.join(name));
        self.file(name, text)
    }

    fn variable(mut self, name: &str, value: &str) -> Self {
        self.request.environment.insert(name.into(), value.into());
        self
    }

    fn load(&self) -> Result<Plan, Error> {
        let plan = Plan::load(&self.request)?;
        plan.validate(&CRDS)?;
        Ok(plan)
    }

    #[track_caller]
    fn plan(&self) -> Plan {
        self.load().map_err(|error| error.to_string()).unwrap()
    }

    #[track_caller]
    fn objects(&self) -> Objects {
        let objects = self.plan().objects(&installation()).unwrap();
        Objects(objects.into_iter().map(|object| object.value).collect())
    }

    #[track_caller]
    fn error(&self) -> String {
        let message = self.load().unwrap_err().to_string();
        assert!(!message.contains("hunter2"), "{message}");
        message.replace(&format!("{}/", self.request.dir.display()), "")
    }

    #[track_caller]
    fn fails_with(&self, words: &str) {
        let message = self.error();
        assert!(message.contains(words), "{message:?} lacks {words:?}");
    }

    #[track_caller]
    fn notes(&self, words: &str) {
        let notes = self.plan().notes.join("\n");
        assert!(notes.contains(words), "{notes:?} lacks {words:?}");
    }
}

const NETWORK: &str = "33333333-aaaa-4bbb-8ccc-000000000003";

fn installation() -> Installation {
    Installation {
        id: "the-id".into(),
        api_floating_ip: Some("192.0.2.1".into()),
        bastion_floating_ip: Some("192.0.2.2".into()),
        ..Installation::placeholder()
    }
}

#[derive(Debug, PartialEq)]
struct Objects(Vec<Value>);

impl Objects {
    /// The one object of a kind whose name starts with `name`.
    #[track_caller]
    fn get(&self, kind: &str, name: &str) -> &Value {
        let is_named = |object: &Value| {
            object["metadata"]["name"]
                .as_str()
                .unwrap()
                .starts_with(name)
        };
        let found: Vec<_> = self
            .0
            .iter()
            .filter(|object| object["kind"] == kind && is_named(object))
            .collect();
        assert_eq!(found.len(), 1, "{kind} {name}");
        found[0]
    }

    #[track_caller]
    fn spec(&self, kind: &str, name: &str) -> &Value {
        &self.get(kind, name)["spec"]
    }

    fn kinds(&self) -> Vec<&str> {
        self.0
            .iter()
            .map(|object| object["kind"].as_str().unwrap())
            .collect()
    }
}

fn decoded(secret: &Value, key: &str) -> String {
    let bytes = BASE64_STANDARD.decode(secret["data"][key].as_str().unwrap());
    String::from_utf8(bytes.unwrap()).unwrap()
}
