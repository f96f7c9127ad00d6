use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where a cluster's description comes from.
#[derive(clap::Args)]
pub(super) struct Input {
    /// The directory that holds cluster.yaml or install-config.yaml
    dir: PathBuf,
    #[command(flatten)]
    overrides: Overrides,
    /// The entry of clouds.yaml to use [default: $OS_CLOUD]
    #[arg(long, value_name = "NAME")]
    os_cloud: Option<String>,
}

/// What the command line says over the directory's files.
#[derive(Clone, clap::Args)]
pub(super) struct Overrides {
    /// More values, merged over cluster.yaml as Helm does; may be repeated
    #[arg(short = 'f', long = "values", value_name = "FILE")]
    values_files: Vec<PathBuf>,
    /// Set values over the files, in Helm's syntax: a.b=1,list[0].c=x; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    assignments: Vec<String>,
    /// Like --set, but every value is text
    #[arg(long = "set-string", value_name = "KEY=TEXT")]
    text_assignments: Vec<String>,
    /// The cluster's name [default: the directory's]
    #[arg(long)]
    name: Option<String>,
}

impl Overrides {
    pub(super) fn request(self, dir: PathBuf, cloud: Option<String>) -> config::Request {
        config::Request {
            dir,
            values_files: self.values_files,
            assignments: self.assignments,
            text_assignments: self.text_assignments,
            name: self.name,
            cloud,
            environment: environment(),
            credentials: None,
        }
    }
}

impl From<Input> for config::Request {
    fn from(input: Input) -> Self {
        input.overrides.request(input.dir, input.os_cloud)
    }
}

pub(super) fn environment() -> BTreeMap<String, String> {
    // `vars` would panic on a variable that is not UTF-8, even one that we never read.
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.collect()
}
