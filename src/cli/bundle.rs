use std::ffi::OsString;
use std::path::{Path, PathBuf};

use config::Plan;
use config::premises::{Mirror, Premises};
use serde_json::json;
use workflow::supply::{self, Platforms, Recipe, Supply};

use super::input::{self, Overrides};
use super::{Error, Printer, rehearse, signal};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Gather all that DIR needs from the internet into one file; needs no cloud
    Create(Create),
    /// Check every digest of a bundle, and that it covers DIR
    Verify {
        file: PathBuf,
        dir: Option<PathBuf>,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Copy a bundle's images and charts into a registry, skipping what is there
    Push {
        file: PathBuf,
        /// The directory whose capo-boot.yaml names the mirror
        #[arg(required_unless_present = "to")]
        dir: Option<PathBuf>,
        /// The registry, in place of DIR's mirror
        #[arg(long, value_name = "URL")]
        to: Option<url::Url>,
    },
}

#[derive(clap::Args)]
pub(super) struct Create {
    /// The directory that holds cluster.yaml
    dir: PathBuf,
    /// Where to write the bundle; -o FILE is the same
    #[arg(long)]
    file: PathBuf,
    /// The nodes' platform, or all
    #[arg(long, default_value = "linux/amd64")]
    platform: Platforms,
    /// Take every image from this registry, laid out as a mirror is
    #[arg(long, value_name = "URL")]
    from: Option<String>,
    /// A kubeadm of the cluster's version, to ask for its images [default: downloaded]
    #[arg(long, value_name = "FILE")]
    kubeadm: Option<PathBuf>,
    /// Include the machineImage of capo-boot.yaml
    #[arg(long)]
    machine_image: bool,
    #[command(flatten)]
    overrides: Overrides,
}

/// `-o` names every command's format, and for `bundle create` also its file.
pub(super) fn with_file_option(mut words: Vec<OsString>) -> Vec<OsString> {
    if words.windows(2).any(|pair| pair == ["bundle", "create"]) {
        for at in 1..words.len() {
            if ["-o", "--output"].iter().any(|it| words[at - 1] == *it)
                && words[at] != "json"
                && words[at] != "text"
            {
                words[at - 1] = "--file".into();
            }
        }
    }
    words
}

pub(super) async fn run(command: Command, printer: Printer) -> Result<(), Error> {
    signal::interruptible(async {
        match command {
            Command::Create(arguments) => create(arguments, printer).await,
            Command::Verify {
                file,
                dir,
                overrides,
            } => verify(&file, dir, overrides, printer).await,
            Command::Push { file, dir, to } => push(&file, dir, to, printer).await,
        }
    })
    .await
}

async fn create(arguments: Create, printer: Printer) -> Result<(), Error> {
    let plan = plan_without_a_cloud(arguments.dir, arguments.overrides)?;
    let recipe = Recipe {
        file: arguments.file,
        platforms: arguments.platform,
        from: arguments.from,
        kubeadm: arguments.kubeadm,
        with_machine_image: arguments.machine_image,
        environment: input::environment(),
    };
    let lock = supply::create(&plan, &recipe, printer.sink()).await?;
    let (images, charts) = (lock.images.len(), lock.charts.len());
    let text = format!(
        "Wrote {}, with {images} images and {charts} charts.\n",
        recipe.file.display()
    );
    printer.result(
        &text,
        &json!({"version": 1, "file": recipe.file.to_string_lossy(), "lock": lock}),
    )
}

async fn verify(
    file: &Path,
    dir: Option<PathBuf>,
    overrides: Overrides,
    printer: Printer,
) -> Result<(), Error> {
    let plan = dir
        .map(|dir| plan_without_a_cloud(dir, overrides))
        .transpose()?;
    let supply = Supply::new(&Premises::default(), Some(file), &input::environment())?;
    supply.verify(plan.as_ref(), printer.sink()).await?;
    let text = match plan {
        Some(_) => "The bundle is whole, and it covers the directory.\n",
        None => "The bundle is whole.\n",
    };
    printer.result(text, &json!({"version": 1, "file": file.to_string_lossy()}))
}

async fn push(
    file: &Path,
    dir: Option<PathBuf>,
    to: Option<url::Url>,
    printer: Printer,
) -> Result<(), Error> {
    let mut premises = match dir {
        Some(dir) => Premises::of_directory(&dir)?,
        None => Premises::default(),
    };
    if let Some(url) = to {
        premises.mirror = Some(Mirror {
            url,
            ca_pem: None,
            login: None,
        });
    }
    let supply = Supply::new(&premises, Some(file), &input::environment())?;
    let pushed = supply.push(printer.sink()).await?;
    let (copied, skipped) = (pushed.copied, pushed.skipped);
    printer.result(
        &format!("Copied {copied}, and skipped {skipped} that the registry had.\n"),
        &json!({"version": 1, "copied": copied, "skipped": skipped}),
    )
}

fn plan_without_a_cloud(dir: PathBuf, overrides: Overrides) -> Result<Plan, Error> {
    let mut request = overrides.request(dir, None);
    request.credentials = Some(rehearse::no_cloud()?);
    let plan = Plan::load(&request)?;
    match plan.openshift {
        Some(_) => Err(Error::NoBundleForOpenShift),
        None => Ok(plan),
    }
}
