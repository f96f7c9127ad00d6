//! The events of `-o json`. docs/output.md describes them.

use std::time::Duration;

use serde_json::{Value, json};
use workflow::Event;

use super::timeline::{Move, Timeline, label};

const FORMAT: u32 = 1;

pub(super) fn of_event(event: &Event, moves: &[Move], now: Duration) -> Vec<Value> {
    let events = match event {
        Event::Done(step, what) => {
            vec![json!({"event": "done", "phase": label(*step), "message": what})]
        }
        Event::Waiting(step, awaited) => {
            vec![json!({"event": "waiting", "phase": label(*step), "message": awaited})]
        }
        Event::Warning(warning) => vec![json!({"event": "warning", "message": warning})],
        Event::Machines(_) => moves.iter().map(of_move).collect(),
        Event::Stalled(stall) => vec![json!({"event": "stalled", "stall": stall})],
        Event::Moving => vec![json!({"event": "moving"})],
    };
    events.into_iter().map(|it| stamped(it, now)).collect()
}

fn of_move(change: &Move) -> Value {
    let stage = change.stage.map_or(json!("gone"), |stage| json!(stage));
    json!({"event": "machine", "name": change.name, "stage": stage})
}

pub(super) fn of_phases(timeline: &Timeline, now: Duration) -> Value {
    let phases = timeline.phases.iter().map(|phase| {
        let (began, ended) = (seconds(phase.began), seconds(phase.ended(now)));
        json!({"phase": label(phase.step), "began": began, "ended": ended})
    });
    phases.collect()
}

pub(super) fn stamped(mut event: Value, now: Duration) -> Value {
    event["version"] = FORMAT.into();
    event["elapsed"] = seconds(now).into();
    event
}

fn seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}
