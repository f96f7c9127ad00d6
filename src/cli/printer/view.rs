//! The live view: the phases, and each machine on its way to Ready.

use std::time::Duration;

use console::{measure_text_width, truncate_str};
use workflow::MachineStage;

use super::lines::plain;
use super::timeline::{Machine, Timeline, clock, label};
use workflow::inert;

const SPINNER: [&str; 8] = ["⠋", "⠙", "⠹", "⠸", "⠴", "⠦", "⠧", "⠇"];
const COLUMNS: [(&str, MachineStage); 4] = [
    ("server", MachineStage::Server),
    ("booted", MachineStage::Booted),
    ("joined", MachineStage::Joined),
    ("Ready", MachineStage::Ready),
];
/// What a machine's row needs beside its name: with a column for each stage, and with marks alone.
const WIDE_CELLS: usize = 41;
const NARROW_CELLS: usize = 17;
const LEAST_NAME: usize = 24;
/// The lines above should stay in sight, however tall the terminal.
const MOST_MACHINE_ROWS: usize = 20;

struct View<'a> {
    timeline: &'a Timeline,
    now: Duration,
    /// The last column stays free, since some terminals wrap on reaching it.
    width: usize,
}

/// Empty while nothing is awaited. It leaves a row for the cursor, or it could not be erased.
pub(super) fn draw(timeline: &Timeline, now: Duration, columns: usize, rows: usize) -> Vec<String> {
    let view = View {
        timeline,
        now,
        width: columns.saturating_sub(1),
    };
    let running = view.running();
    if running.is_empty() {
        return Vec::new();
    }
    let height = rows.saturating_sub(1);
    let mut lines = Vec::new();
    if height > 2 * running.len() + 4 {
        lines.push(String::new());
        lines.extend(view.finished());
    }
    lines.extend(running);
    lines.extend(view.machines(height.saturating_sub(lines.len())));
    lines.truncate(height);
    let cut = |line: &String| truncate_str(line, view.width, "…").into_owned();
    lines.iter().map(cut).collect()
}

impl View<'_> {
    fn spinner(&self) -> String {
        let frame = SPINNER[self.now.subsec_millis() as usize * SPINNER.len() / 1000];
        plain().cyan().apply_to(frame).to_string()
    }

    fn finished(&self) -> Option<String> {
        let phases = self.timeline.phases.iter();
        let finished = phases.filter(|phase| phase.awaited.is_none()).map(|phase| {
            let lasted = plain().dim().apply_to(clock(phase.lasted(self.now)));
            format!("{} {} {lasted}", tick(), label(phase.step))
        });
        Some(Vec::from_iter(finished).join("  ")).filter(|line| !line.is_empty())
    }

    fn running(&self) -> Vec<String> {
        let running = self.timeline.phases.iter().filter_map(|phase| {
            Some(format!(
                "{} {:<9} {:>5}  waiting for {}",
                self.spinner(),
                plain().bold().apply_to(label(phase.step)),
                clock(phase.lasted(self.now)),
                inert::line(phase.awaited.as_ref()?)
            ))
        });
        let stall = self.timeline.stall.iter().map(|stall| {
            let line = format!("! stalled: {}", inert::line(&stall.cause));
            plain().yellow().apply_to(line).to_string()
        });
        running.chain(stall).collect()
    }

    fn machines(&self, height: usize) -> Vec<String> {
        let mut machines = Vec::from_iter(&self.timeline.machines);
        if machines.is_empty() || height < 3 {
            return Vec::from_iter((!machines.is_empty()).then(|| self.tally()));
        }
        let room = MOST_MACHINE_ROWS.min(height - 2);
        let is_cut = machines.len() > room;
        if is_cut {
            // Those that have been at it longest are the ones to watch.
            machines.sort_by_key(|(_, it)| (it.stage == MachineStage::Ready, it.appeared));
            machines.truncate(room - 1);
        }
        let is_wide = self.width >= WIDE_CELLS + LEAST_NAME;
        let cells = if is_wide { WIDE_CELLS } else { NARROW_CELLS };
        let longest = machines.iter().map(|(name, _)| measure_text_width(name));
        let name_width = longest.max().unwrap_or(0).max("machine".len());
        let name_width = name_width.min(self.width.saturating_sub(cells));

        let mut lines = vec![String::new()];
        if is_wide {
            let titles = COLUMNS.map(|(title, _)| format!("  {title:<6}")).concat();
            let header = format!("  {:<name_width$}{titles}   time", "machine");
            lines.push(plain().dim().apply_to(header).to_string());
        }
        for (name, machine) in machines {
            let name = ending(&inert::line(name), name_width);
            let stages = self.stages(machine, is_wide);
            let lasted = clock(machine.lasted(self.now));
            lines.push(format!("  {name:<name_width$}{stages} {lasted:>6}"));
        }
        lines.extend(is_cut.then(|| self.tally()));
        lines
    }

    fn stages(&self, machine: &Machine, is_wide: bool) -> String {
        if machine.stage == MachineStage::Deleting {
            return match is_wide {
                true => format!("  {:<30}", "being deleted"),
                false => " leaving".to_owned(),
            };
        }
        let mut is_next = true;
        let marks = COLUMNS.map(|(_, stage)| {
            let mark = if machine.stage >= stage {
                tick()
            } else if std::mem::take(&mut is_next) {
                self.spinner()
            } else {
                plain().dim().apply_to("·").to_string()
            };
            match is_wide {
                true => format!("    {mark}   "),
                false => format!(" {mark}"),
            }
        });
        marks.concat()
    }

    fn tally(&self) -> String {
        let machines = self.timeline.machines.values();
        let staying = machines.filter(|machine| machine.stage != MachineStage::Deleting);
        let count = |stage| staying.clone().filter(|it| it.stage >= stage).count();
        format!(
            "  {} of {} Ready; {} joined, {} booted",
            count(MachineStage::Ready),
            count(MachineStage::Pending),
            count(MachineStage::Joined),
            count(MachineStage::Booted),
        )
    }
}

fn tick() -> String {
    plain().green().apply_to("✓").to_string()
}

/// Machines' names differ at their ends.
fn ending(name: &str, width: usize) -> String {
    match name.chars().count().checked_sub(width) {
        None | Some(0) => name.to_owned(),
        Some(excess) => format!("…{}", String::from_iter(name.chars().skip(excess + 1))),
    }
}

#[cfg(test)]
mod tests {
    use console::strip_ansi_codes;
    use workflow::{Event, Step};

    use super::*;

    const NOW: Duration = Duration::from_secs(75);

    fn timeline(machines: usize) -> Timeline {
        let stages = [
            MachineStage::Ready,
            MachineStage::Booted,
            MachineStage::Pending,
            MachineStage::Deleting,
        ];
        let machines = (0..machines).map(|n| (format!("demo-md-0-bcdfg-{n:05}"), stages[n % 4]));
        let mut timeline = Timeline::default();
        for (second, event) in [
            (0, Event::Waiting(Step::Start, "the controllers".into())),
            (2, Event::Waiting(Step::Create, "a\nb\x1b[2J".repeat(40))),
            (5, Event::Machines(machines.collect())),
        ] {
            timeline.add(&event, Duration::from_secs(second));
        }
        timeline
    }

    fn shown(timeline: &Timeline, columns: usize, rows: usize) -> String {
        strip_ansi_codes(&draw(timeline, NOW, columns, rows).join("\n")).into_owned()
    }

    #[test]
    fn each_machine_shows_how_far_it_is() {
        let expected = r"
✓ start 0:02
⠋ create     1:13  waiting for a b\u{1b}[2Ja b\u{1b}[2Ja b\u{1b}[2Ja b\u{1b}[2…

  machine                server  booted  joined  Ready    time
  demo-md-0-bcdfg-00000    ✓       ✓       ✓       ✓      0:00
  demo-md-0-bcdfg-00001    ✓       ✓       ⠋       ·      1:10
  demo-md-0-bcdfg-00002    ⠋       ·       ·       ·      1:10
  demo-md-0-bcdfg-00003  being deleted                    1:10";
        assert_eq!(shown(&timeline(4), 80, 24), expected);
        assert!(shown(&timeline(4), 30, 24).contains("\n  …bcdfg-00001 ✓ ✓ ⠋ ·   1:10\n"));
    }

    #[test]
    fn a_hundred_machines_fit_any_terminal() {
        let timeline = timeline(100);
        for columns in [0, 1, 10, 40, 66, 80, 160] {
            for rows in [0, 1, 2, 3, 5, 8, 24, 200] {
                let lines = draw(&timeline, NOW, columns, rows);
                assert!(lines.len() < rows.max(1), "{columns}x{rows}");
                let widest = lines.iter().map(|line| measure_text_width(line)).max();
                assert!(widest < Some(columns.max(2)), "{columns}x{rows}");
            }
        }
        for rows in [3, 8, 24] {
            let view = shown(&timeline, 80, rows);
            assert!(view.ends_with("25 of 75 Ready; 25 joined, 50 booted"));
            assert!(!view.contains("00000"), "the Ready ones give way");
        }
    }

    #[test]
    fn nothing_is_drawn_while_nothing_is_awaited() {
        let mut timeline = timeline(1);
        timeline.add(&Event::Done(Step::Create, String::new()), NOW);
        assert_eq!(shown(&timeline, 80, 24), "");
    }
}
