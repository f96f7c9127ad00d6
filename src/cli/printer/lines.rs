//! The lines that stay on standard error.

use std::time::Duration;

use console::{Style, measure_text_width};
use workflow::MachineStage;
use workflow::watch::Stall;

use super::timeline::{Move, Timeline, clock, label};
use workflow::inert;

/// The width of the time and the label.
const MARGIN: usize = 16;
/// Any less room than this, and the terminal's own wrapping reads better.
const LEAST_ROOM: usize = 40;
const BAR_CELLS: f64 = 40.0;

pub(super) fn plain() -> Style {
    Style::new().for_stderr()
}

/// Only the first line begins at the edge, so a line break in `text` forges no event.
pub(super) fn stamped(
    now: Duration,
    (label, style): (&str, Style),
    text: &str,
    columns: Option<usize>,
) -> Vec<String> {
    let room = columns.map(|columns| columns.saturating_sub(MARGIN + 1));
    let room = room.filter(|&room| room >= LEAST_ROOM);
    let text = inert::text(text);
    let mut lines = text.lines().flat_map(|line| wrapped(line, room));
    let first = format!(
        "{:>5} {:<9} {}",
        plain().dim().apply_to(clock(now)),
        style.apply_to(label),
        lines.next().unwrap_or_default()
    );
    let rest = lines.map(|line| format!("{:MARGIN$}{line}", ""));
    std::iter::once(first).chain(rest).collect()
}

fn wrapped(line: &str, room: Option<usize>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in line.split(' ') {
        let fits = |last: &&mut String| {
            room.is_none_or(|room| measure_text_width(last) + measure_text_width(word) < room)
        };
        match lines.last_mut().filter(fits) {
            Some(last) => last.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

pub(super) fn of_move(change: &Move) -> String {
    let news = match change.stage {
        Some(MachineStage::Pending) => "is asked for",
        Some(MachineStage::Server) => "has a server",
        Some(MachineStage::Booted) => "has booted",
        Some(MachineStage::Joined) => "has joined",
        Some(MachineStage::Ready) => "is Ready",
        Some(MachineStage::Deleting) => "is being deleted",
        None => "is gone",
    };
    format!("{} {news}", change.name)
}

pub(super) fn of_stall(stall: &Stall) -> String {
    format!("{stall}\nnext: {}", stall.next)
}

pub(super) fn of_error(message: &str, hints: &[String]) -> Vec<String> {
    let labelled = |label, style: Style, text: &str| {
        let text = inert::text(text);
        format!("{} {text}", style.bold().apply_to(label))
    };
    let hints = hints.iter();
    std::iter::once(labelled("error:", plain().red(), message))
        .chain(hints.map(|hint| labelled("hint:", plain().cyan(), hint)))
        .collect()
}

/// A bar for each phase, which shows those that ran side by side.
pub(super) fn of_time(timeline: &Timeline, now: Duration) -> Vec<String> {
    let cell = |time: Duration| (time.div_duration_f64(now) * BAR_CELLS).round() as usize;
    let mut lines = vec![String::new(), format!("It took {}:", clock(now))];
    for phase in &timeline.phases {
        if phase.lasted(now).as_secs() > 0 {
            let (from, to) = (cell(phase.began), cell(phase.ended(now)));
            let bar = "=".repeat(to.saturating_sub(from).max(1));
            lines.push(format!(
                "  {:<9} {:>5}  {:from$}{}",
                label(phase.step),
                clock(phase.lasted(now)),
                "",
                plain().cyan().apply_to(bar)
            ));
        }
    }
    lines.extend(slowest_machine(timeline, now));
    lines.push(String::new());
    lines
}

fn slowest_machine(timeline: &Timeline, now: Duration) -> Option<String> {
    let machines = timeline.machines.iter();
    let (_, slowest) = machines.max_by_key(|(_, machine)| machine.lasted(now))?;
    // A quick machine may be past a stage before it is seen there.
    let reached = |stage| slowest.reached.range(stage..).next().map(|(_, time)| *time);
    let between = |from: Duration, to: Duration| clock(to.saturating_sub(from));
    let (booted, joined) = (
        reached(MachineStage::Booted)?,
        reached(MachineStage::Joined)?,
    );
    (!slowest.lasted(now).is_zero()).then_some(format!(
        "The slowest machine took {} to boot, {} to join and {} to get Ready.",
        between(slowest.appeared, booted),
        between(booted, joined),
        between(joined, reached(MachineStage::Ready)?),
    ))
}

#[cfg(test)]
mod tests {
    use console::strip_ansi_codes;
    use workflow::{Event, Machines, Step};

    use super::*;

    fn shown(lines: &[String]) -> String {
        strip_ansi_codes(&lines.join("\n")).into_owned()
    }

    #[test]
    fn later_lines_are_indented_and_long_ones_wrapped() {
        let text = format!("{}end\n 0:01 pivot     forged", "word ".repeat(9));
        let lines = stamped(Duration::from_secs(67), ("plan", plain()), &text, Some(60));
        let expected = " 1:07 plan      word word word word word word word word
                word end
                 0:01 pivot     forged";
        assert_eq!(shown(&lines), expected);
    }

    #[test]
    fn the_account_shows_phases_side_by_side() {
        let machine = |stage| Event::Machines(Machines::from([("a".to_owned(), stage)]));
        let mut timeline = Timeline::default();
        for (second, event) in [
            (0, Event::Done(Step::Plan, String::new())),
            (0, Event::Waiting(Step::Create, String::new())),
            (5, machine(MachineStage::Pending)),
            (10, Event::Waiting(Step::Equip, String::new())),
            (12, machine(MachineStage::Booted)),
            (20, Event::Done(Step::Equip, String::new())),
            (30, machine(MachineStage::Ready)),
            (30, Event::Done(Step::Create, String::new())),
            (40, Event::Done(Step::Pivot, String::new())),
        ] {
            timeline.add(&event, Duration::from_secs(second));
        }
        let expected = "
It took 0:40:
  create     0:30  ==============================
  equip      0:10            ==========
  pivot      0:10                                ==========
The slowest machine took 0:07 to boot, 0:18 to join and 0:00 to get Ready.
";
        let lines = of_time(&timeline, Duration::from_secs(40));
        assert_eq!(shown(&lines), expected);
    }
}
