//! The only place that prints. Data goes to standard output, and all else to standard error.

use std::error::Error as _;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;
use workflow::{Event, Sink, Step};

use super::Error;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    #[value(alias = "yaml")]
    Text,
    Json,
}

#[derive(Clone, Copy)]
pub(super) struct Printer {
    format: Format,
    started: Instant,
}

impl Printer {
    pub(super) fn new(format: Format) -> Self {
        Self {
            format,
            started: Instant::now(),
        }
    }

    /// Prints a command's result in the chosen format. JSON takes one line.
    pub(super) fn result(self, text: &str, json: &Value) -> Result<(), Error> {
        let mut stdout = io::stdout().lock();
        let written = match self.format {
            Format::Text => write!(stdout, "{text}"),
            Format::Json => writeln!(stdout, "{json}"),
        };
        match written.and_then(|()| stdout.flush()) {
            // The reader has all that it wants, as with `| head`.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(Error::Output),
        }
    }

    /// For the person at the terminal, whatever the format.
    pub(super) fn note(self, text: &str) {
        tell(text.trim_end());
    }

    pub(super) fn sink(self) -> Sink {
        Arc::new(move |event| {
            let (label, text) = match event {
                Event::Done(step, what) => (label(step), what),
                Event::Waiting(step, awaited) => (label(step), format!("waiting for {awaited}")),
                Event::Warning(warning) => ("warning", warning),
            };
            let seconds = self.started.elapsed().as_secs();
            let (minutes, seconds) = (seconds / 60, seconds % 60);
            tell(&format!("{minutes:>2}:{seconds:02} {label:<9} {text}"));
        })
    }

    pub(super) fn error(self, error: &Error) {
        let mut message = format!("error: {error}");
        for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
            message += &format!(": {cause}");
        }
        tell(&message);
        if let Some(hint) = error.hint() {
            tell(&format!("hint: {hint}"));
        }
    }
}

/// A path as one word of a command that the user can paste.
pub(super) fn shell_word(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).unwrap_or_default().into_owned()
}

fn label(step: Step) -> &'static str {
    match step {
        Step::Plan => "plan",
        Step::Check => "check",
        Step::Change => "change",
        Step::Repair => "repair",
        Step::Start => "start",
        Step::Create => "create",
        Step::Equip => "equip",
        Step::Providers => "providers",
        Step::Pivot => "pivot",
        Step::Retire => "retire",
        Step::Delete => "delete",
        Step::Detach => "detach",
    }
}

/// Messages quote the cloud and the cluster, so their terminal escapes are removed.
fn tell(line: &str) {
    // With standard error closed there is nobody to tell, and the work should go on.
    let _ = writeln!(io::stderr(), "{}", anstream::adapter::strip_str(line));
}
