//! Decides what of a command's events is shown, and where.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use console::Style;
use serde_json::{Value, json};
use workflow::{Event, MachineStage, Step};

use super::lines::{self, plain};
use super::screen::Screen;
use super::timeline::{Move, Timeline, label};
use super::{Options, stream, view};
use crate::cli::Error;
use workflow::inert;

/// After this long without a line, a log says what is awaited.
const SILENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Quiet,
    Live,
    Plain,
    Verbose,
}

pub(super) struct Session {
    mode: Mode,
    started: Instant,
    timeline: Timeline,
    screen: Screen,
    /// Whether events go to standard output. They stop with the last one.
    is_streaming: bool,
    is_view_wanted: bool,
    is_closed: bool,
    /// The lines that wait for a question to be answered.
    held: Option<Vec<String>>,
    /// What `-q` has kept back, and a question would need.
    unshown_notes: Vec<String>,
    told_waits: BTreeMap<Step, String>,
    last_line: Instant,
}

impl Session {
    pub(super) fn new(options: Options, is_streaming: bool) -> Self {
        let screen = Screen::new();
        Self {
            mode: match options {
                Options { quiet: true, .. } => Mode::Quiet,
                Options { verbose: true, .. } => Mode::Verbose,
                _ if screen.can_redraw() => Mode::Live,
                _ => Mode::Plain,
            },
            started: Instant::now(),
            timeline: Timeline::default(),
            screen,
            is_streaming,
            is_view_wanted: false,
            is_closed: false,
            held: None,
            unshown_notes: Vec::new(),
            told_waits: BTreeMap::new(),
            last_line: Instant::now(),
        }
    }

    pub(super) fn event(&mut self, event: &Event) {
        let now = self.started.elapsed();
        let moves = self.timeline.add(event, now);
        if self.is_streaming {
            for event in stream::of_event(event, &moves, now) {
                // The work goes on without a reader, and the result reports any other failure.
                let _ = self.output_json(&event);
            }
        }
        self.is_view_wanted = true;
        let lines = self.describe(event, &moves);
        if !lines.is_empty() {
            self.tell(lines);
        }
    }

    fn describe(&self, event: &Event, moves: &[Move]) -> Vec<String> {
        let warning = plain().yellow().bold();
        match (event, self.mode) {
            (Event::Warning(text), _) => self.line("warning", warning, text),
            (Event::Stalled(stall), _) => self.line("stalled", warning, &lines::of_stall(stall)),
            (Event::Moving, _) => self.line("moving", plain().green(), "that stall is over"),
            (_, Mode::Quiet) => Vec::new(),
            (Event::Done(step, what), _) => self.line(&label(*step), plain().bold(), what),
            (Event::Waiting(step, awaited), Mode::Verbose) => self.wait_line(*step, awaited),
            (Event::Waiting(..), _) | (Event::Machines(_), Mode::Live) => Vec::new(),
            (Event::Machines(_), mode) => {
                let is_news = |it: &&Move| !it.is_old && it.stage != Some(MachineStage::Pending);
                let told = moves
                    .iter()
                    .filter(|it| mode == Mode::Verbose || is_news(it));
                told.flat_map(|it| self.line("machine", plain(), &lines::of_move(it)))
                    .collect()
            }
        }
    }

    pub(super) fn tick(&mut self) {
        let mut lines = Vec::new();
        if self.mode == Mode::Plain && self.is_view_wanted && self.last_line.elapsed() > SILENCE {
            for phase in &self.timeline.phases {
                if let Some(awaited) = &phase.awaited
                    && self.told_waits.insert(phase.step, awaited.clone()).as_ref() != Some(awaited)
                {
                    lines.extend(self.wait_line(phase.step, awaited));
                }
            }
        }
        self.tell(lines);
    }

    pub(super) fn note(&mut self, text: &str) {
        self.is_view_wanted = false;
        let text = inert::text(text.trim_end());
        match self.mode {
            Mode::Quiet => self.unshown_notes.push(text),
            _ => self.tell(vec![text]),
        }
    }

    pub(super) fn ask(&mut self, question: &str) {
        self.is_view_wanted = false;
        let mut lines = std::mem::take(&mut self.unshown_notes);
        lines.push(inert::text(question));
        self.tell(lines);
        self.held = Some(Vec::new());
    }

    pub(super) fn end_question(&mut self) {
        let held = self.held.take().unwrap_or_default();
        self.tell(held);
    }

    pub(super) fn account_for_time(&mut self, result: &mut Value) {
        let now = self.started.elapsed();
        self.timeline.end(now);
        result["phases"] = stream::of_phases(&self.timeline, now);
        if self.mode != Mode::Quiet && now.as_secs() > 1 {
            self.tell(lines::of_time(&self.timeline, now));
        }
    }

    pub(super) fn text_result(&mut self, text: &str) -> io::Result<()> {
        self.is_view_wanted = false;
        self.output(text)
    }

    pub(super) fn json_result(&mut self, result: &Value) -> io::Result<()> {
        self.is_view_wanted = false;
        if !(self.is_streaming && result["event"].is_string()) {
            return self.output_json(result);
        }
        self.is_streaming = result["event"] != "finished";
        self.output_json(&stream::stamped(result.clone(), self.started.elapsed()))
    }

    pub(super) fn error(&mut self, error: &Error) {
        self.close();
        let (message, mut hints) = (error.message(), error.hints());
        // It may have been told half an hour and many lines ago.
        let open = self.timeline.stall.take().filter(|_| error.is_giving_up());
        if let Some(stall) = &open {
            hints.insert(0, format!("{}; {}", stall.cause, stall.next));
        }
        if std::mem::take(&mut self.is_streaming) {
            let event = json!({
                "event": "error",
                "message": message,
                "hints": hints,
                "exitCode": error.exit_code(),
                "stall": error.stall().or(open),
                "findings": error.findings(),
            });
            let _ = self.output_json(&stream::stamped(event, self.started.elapsed()));
        }
        self.tell(lines::of_error(&message, &hints));
    }

    pub(super) fn close(&mut self) {
        self.is_closed = true;
        self.end_question();
    }

    fn wait_line(&self, step: Step, awaited: &str) -> Vec<String> {
        self.line(&label(step), plain(), &format!("waiting for {awaited}"))
    }

    fn line(&self, label: &str, style: Style, text: &str) -> Vec<String> {
        let columns = (self.mode == Mode::Live).then(|| self.screen.columns());
        lines::stamped(self.started.elapsed(), (label, style), text, columns)
    }

    fn tell(&mut self, lines: Vec<String>) {
        if let Some(held) = &mut self.held {
            return held.extend(lines);
        }
        if !lines.is_empty() {
            self.last_line = Instant::now();
        }
        let (screen, now) = (&self.screen, self.started.elapsed());
        let view = match self.mode == Mode::Live && self.is_view_wanted && !self.is_closed {
            true => view::draw(&self.timeline, now, screen.columns(), screen.rows()),
            false => Vec::new(),
        };
        self.screen.write(&lines, view);
    }

    fn output_json(&mut self, value: &Value) -> io::Result<()> {
        self.output(&(inert::json(&value.to_string()) + "\n"))
    }

    /// The view is erased first, since both streams may end at one terminal.
    fn output(&mut self, text: &str) -> io::Result<()> {
        self.screen.write(&[], Vec::new());
        let mut stdout = io::stdout().lock();
        stdout.write_all(text.as_bytes())?;
        stdout.flush()
    }
}
