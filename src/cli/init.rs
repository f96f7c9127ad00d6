mod terminal;

use std::path::{Path, PathBuf};

use config::Request;
use openstack::{Identity, Search};
use serde_json::json;
use workflow::init::{self, Interviewer, Offer, Wishes};

use self::terminal::Terminal;
use super::printer::shell_word;
use super::{Error, Printer, check, input, signal};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The directory to write cluster.yaml into. Its name will be the cluster's
    dir: PathBuf,
    /// The entry of clouds.yaml to use [default: $OS_CLOUD]
    #[arg(long, value_name = "NAME")]
    os_cloud: Option<String>,
    /// A Glance image with kubeadm [default: that of the newest Kubernetes]
    #[arg(long, value_name = "NAME|ID")]
    image: Option<String>,
    /// That of the image [default: what its name or properties say]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<String>,
    /// [default: the smallest with 2 vCPUs and 4 GiB]
    #[arg(long, value_name = "NAME|ID")]
    control_plane_flavor: Option<String>,
    /// [default: the smallest with 2 vCPUs and 4 GiB]
    #[arg(long, value_name = "NAME|ID")]
    worker_flavor: Option<String>,
    /// How many control-plane machines [default: 3, if the quota allows]
    #[arg(long, value_name = "COUNT")]
    control_planes: Option<u64>,
    /// How many workers [default: 2, if the quota allows]
    #[arg(long, value_name = "COUNT")]
    workers: Option<u64>,
    /// A Nova key pair for SSH, or `none` [default: the only one]
    #[arg(long, value_name = "NAME")]
    key_pair: Option<String>,
    /// The network of floating IPs [default: the only one]
    #[arg(long, value_name = "NAME|ID")]
    external_network: Option<String>,
    /// Ask nothing, and take the defaults
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    skips: check::Skips,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let request = Request {
        dir: arguments.dir,
        cloud: arguments.os_cloud,
        environment: input::environment(),
        ..Request::default()
    };
    let wishes = Wishes {
        image: arguments.image,
        kubernetes_version: arguments.kubernetes_version,
        control_plane_flavor: arguments.control_plane_flavor,
        worker_flavor: arguments.worker_flavor,
        control_planes: arguments.control_planes,
        workers: arguments.workers,
        key_pair: arguments.key_pair,
        external_network: arguments.external_network,
    };
    let terminal = Terminal::attached().filter(|_| !arguments.yes);
    let skip = &arguments.skips.names;
    let writing = write(&request, wishes, terminal.clone(), skip, printer);
    let written = signal::interruptible(writing).await;
    terminal.inspect(Terminal::restore);
    let path = written?;

    let cloud = request.cloud.as_deref().map(Path::new);
    let cloud = cloud.map(|name| format!(" --os-cloud {}", shell_word(name)));
    let text = format!(
        "Wrote {}. Create the cluster with:\n  capo-boot up {}{}\n",
        path.display(),
        shell_word(&request.dir),
        cloud.unwrap_or_default()
    );
    printer.result(
        &text,
        &json!({"version": 1, "file": path.to_string_lossy()}),
    )
}

async fn write(
    request: &Request,
    wishes: Wishes,
    terminal: Option<Terminal>,
    skip: &[String],
    printer: Printer,
) -> Result<PathBuf, workflow::Error> {
    let search = Search {
        dir: &request.dir,
        cloud: request.cloud.as_deref(),
        environment: &request.environment,
    };
    let offer = Offer::survey(&search).await?;
    let Identity {
        project_name,
        region,
        ..
    } = &offer.identity;
    printer.note(&format!(
        "In the project {project_name:?}, region {region:?}"
    ));
    let decide = move || offer.decide(&wishes, terminal.as_ref().map(|it| it as &dyn Interviewer));
    let starter = tokio::task::spawn_blocking(decide).await;
    let starter = starter.map_err(|_| workflow::Error::Interrupted)??;
    init::write(request, &starter, skip, printer.sink()).await
}
