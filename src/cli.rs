//! Arguments, and the way from a command's result to an exit code.

mod changes;
mod check;
mod down;
mod error;
mod init;
mod input;
mod list;
mod printer;
mod rehearse;
mod render;
mod serve;
mod signal;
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
    after_help = "Exit codes: 0 done; 1 failed, and the same command resumes; \
                  2 bad input, and nothing was changed; 130 interrupted."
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
    Init(init::Arguments),
    /// Check DIR against the cloud, and create nothing
    Check(check::Arguments),
    /// Create the cluster that DIR describes, or carry on with it
    Up(up::Arguments),
    /// Remove everything that the cluster owns, except its data volumes
    Down(down::Arguments),
    /// Show the installations in the project
    List(list::Arguments),
    /// Print the Cluster API objects that DIR describes, offline
    Render(render::Arguments),
    /// Run only the local control plane, until SIGINT or SIGTERM
    Serve(serve::Arguments),
    /// Print the versions of capo-boot and of what it embeds
    Version,
}

pub(crate) fn main() -> ExitCode {
    let cli = Cli::parse();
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
            Command::Serve(arguments) => serve::run(arguments, printer).await,
            Command::Version => version::run(printer),
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_timeout(std::time::Duration::from_millis(500));
    result
}
