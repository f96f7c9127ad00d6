//! The only place that prints. Data goes to standard output, and all else to standard error.

mod lines;
mod screen;
mod session;
mod stream;
mod timeline;
mod view;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::Duration;
use workflow::inert;

use serde_json::Value;
use workflow::Sink;

use self::session::Session;
use super::Error;

const TICK: Duration = Duration::from_millis(125);

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "yaml")]
    Text,
    Json,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Options {
    /// The format of standard output. Progress always goes to standard error
    #[arg(
        short = 'o',
        long = "output",
        global = true,
        value_enum,
        default_value_t,
        value_name = "FORMAT"
    )]
    format: Format,
    /// Show no progress: only warnings, stalls, errors and the result
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Show every wait as a line, in place of the live view
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Printer {
    format: Format,
    session: &'static Mutex<Session>,
}

impl Printer {
    /// A process has one. With `is_stream`, JSON output is a line for each event.
    pub(super) fn new(options: Options, is_stream: bool) -> Self {
        let session = Session::new(options, is_stream && options.format == Format::Json);
        Self {
            format: options.format,
            session: Box::leak(Box::new(Mutex::new(session))),
        }
    }

    /// Prints a command's result in the chosen format. JSON takes one line.
    pub(super) fn result(self, text: &str, json: &Value) -> Result<(), Error> {
        self.verbatim(&inert::text(text), json)
    }

    /// A result that holds only the user's own text, which must stay as it is.
    pub(super) fn verbatim(self, text: &str, json: &Value) -> Result<(), Error> {
        let mut session = self.session();
        let written = match self.format {
            Format::Text => session.text_result(text),
            Format::Json => session.json_result(json),
        };
        match written {
            // The reader has all that it wants, as with `| head`.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(Error::Output),
        }
    }

    /// For the person at the terminal, whatever the format. It takes the live view down until the
    /// next event.
    pub(super) fn note(self, text: &str) {
        self.session().note(text);
    }

    /// Shows where the time went, and adds it to the JSON result.
    pub(super) fn account_for_time(self, json: &mut Value) {
        self.session().account_for_time(json);
    }

    /// Fails unless the user types yes. Progress is held back meanwhile.
    pub(super) async fn confirm(self, question: &str) -> Result<(), Error> {
        struct Asking(Printer);
        impl Drop for Asking {
            fn drop(&mut self) {
                self.0.session().end_question();
            }
        }

        if !io::stdin().is_terminal() {
            return Err(Error::NobodyToAsk);
        }
        self.session()
            .ask(&format!("{question} Type yes to go on:"));
        let _asking = Asking(self);
        let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
        match answer {
            Ok(Some(Ok(line))) if matches!(line.trim().to_lowercase().as_str(), "y" | "yes") => {
                Ok(())
            }
            _ => Err(Error::Declined),
        }
    }

    pub(super) fn sink(self) -> Sink {
        static TICKING: Once = Once::new();
        TICKING.call_once(|| {
            thread::spawn(move || {
                loop {
                    thread::sleep(TICK);
                    self.session().tick();
                }
            });
        });
        Arc::new(move |event| self.session().event(&event))
    }

    pub(super) fn error(self, error: &Error) {
        self.session().error(error);
    }

    /// Takes the live view down for good.
    pub(super) fn close(self) {
        self.session().close();
    }

    fn session(self) -> MutexGuard<'static, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A path as one word of a command that the user can paste.
pub(super) fn shell_word(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).unwrap_or_default().into_owned()
}
