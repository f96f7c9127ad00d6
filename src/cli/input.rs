use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where a cluster's description comes from.
#[derive(clap::Args)]
pub(super) struct Input {
    /// The directory that holds cluster.yaml
    dir: PathBuf,
    /// More values, merged over cluster.yaml as Helm does; may be repeated
    #[arg(short = 'f', long = "values", value_name = "FILE")]
    values_files: Vec<PathBuf>,
    /// The cluster's name [default: the directory's]
    #[arg(long)]
    name: Option<String>,
    /// The entry of clouds.yaml to use [default: $OS_CLOUD]
    #[arg(long, value_name = "NAME")]
    os_cloud: Option<String>,
}

impl From<Input> for config::Request {
    fn from(input: Input) -> Self {
        Self {
            dir: input.dir,
            values_files: input.values_files,
            name: input.name,
            cloud: input.os_cloud,
            environment: environment(),
            credentials: None,
        }
    }
}

pub(super) fn environment() -> BTreeMap<String, String> {
    // `vars` would panic on a variable that is not UTF-8, even one that we never read.
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.collect()
}
