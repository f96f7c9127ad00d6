//! Arguments, and the way from a command's result to an exit code.

mod bundle;
mod changes;
mod check;
mod completions;
mod down;
mod error;
mod examples;
mod gather;
mod init;
mod input;
mod kubeconfig;
mod list;
mod man;
mod printer;
mod rehearse;
mod render;
mod serve;
mod signal;
mod stand_in;
mod status;
mod summary;
mod up;
mod version;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::error::Error;
use self::printer::Printer;

/// Creates a self-managing Cluster API cluster on OpenStack, with no management cluster.
#[derive(Parser)]
#[command(
    name = "capo-boot",
    version,
    after_help = examples::ALL
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: printer::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Write a starting cluster.yaml from what the cloud offers
    #[command(after_help = examples::INIT)]
    Init(init::Arguments),
    /// Check DIR against the cloud, and create nothing
    #[command(after_help = examples::CHECK)]
    Check(check::Arguments),
    /// Create the cluster that DIR describes, or carry on with it
    #[command(after_help = examples::UP)]
    Up(up::Arguments),
    /// Show the cluster's objects and conditions, and when its certificates expire
    #[command(after_help = examples::STATUS)]
    Status(status::Arguments),
    /// Print the admin kubeconfig, or merge it into your own
    #[command(after_help = examples::KUBECONFIG)]
    Kubeconfig(kubeconfig::Arguments),
    /// Write an archive of objects, events, logs and consoles, without secrets
    #[command(after_help = examples::GATHER)]
    Gather(gather::Arguments),
    /// Remove everything that the cluster owns, except its data volumes
    #[command(after_help = examples::DOWN)]
    Down(down::Arguments),
    /// Show the installations in the project
    #[command(after_help = examples::LIST)]
    List(list::Arguments),
    /// Print the Cluster API objects that DIR describes, offline
    #[command(after_help = examples::RENDER)]
    Render(render::Arguments),
    /// Make, check and push the one file that an air-gapped site needs
    #[command(subcommand, after_help = examples::BUNDLE)]
    Bundle(bundle::Command),
    /// Run only the local control plane, until SIGINT or SIGTERM
    #[command(after_help = examples::SERVE)]
    Serve(serve::Arguments),
    /// Print a shell's script for completing commands and options
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Arguments),
    /// Print the versions of capo-boot and of what it embeds
    Version,
    /// Write the manual pages into a directory
    #[command(hide = true)]
    Man(man::Arguments),
}

pub(crate) fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args_os());
    if let Some(code) = stand_in::run_if_called(&words) {
        return code;
    }
    let cli = Cli::parse_from(bundle::with_file_option(words));
    let is_stream = matches!(cli.command, Command::Up(_) | Command::Down(_));
    let printer = Printer::new(cli.output, is_stream);
    let result = run(cli.command, printer);
    printer.close();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            printer.error(&error);
            error.exit_code().into()
        }
    }
}

fn run(command: Command, printer: Printer) -> Result<(), Error> {
    let runtime = tokio::runtime::Runtime::new().map_err(Error::Runtime)?;
    let result = runtime.block_on(async {
        match command {
            Command::Init(arguments) => init::run(arguments, printer).await,
            Command::Check(arguments) => check::run(arguments, printer).await,
            Command::Up(arguments) => up::run(arguments, printer).await,
            Command::Down(arguments) => down::run(arguments, printer).await,
            Command::List(arguments) => list::run(arguments, printer).await,
            Command::Render(arguments) => render::run(arguments, printer).await,
            Command::Bundle(command) => bundle::run(command, printer).await,
            Command::Serve(arguments) => serve::run(arguments, printer).await,
            Command::Status(arguments) => status::run(arguments, printer).await,
            Command::Kubeconfig(arguments) => kubeconfig::run(&arguments, printer),
            Command::Gather(arguments) => gather::run(arguments, printer).await,
            Command::Completions(arguments) => completions::run(&arguments, printer),
            Command::Version => version::run(printer),
            Command::Man(arguments) => man::run(&arguments),
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_timeout(std::time::Duration::from_millis(500));
    result
}
