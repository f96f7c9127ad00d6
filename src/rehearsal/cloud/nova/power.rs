//! A server's life after its build: stop, start, lock, console and delete.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::attachments;
use super::servers::{TASK, ZONE, vm_state};
use crate::cloud::fields::{Fields, entries, has_word};
use crate::cloud::message::Reply;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::{HostEvent, State, UNLISTED};
use crate::cloud::{Instance, Kind};

pub(super) fn act(state: &mut State, server: &Value, body: &Value) -> Answer<Reply> {
    let action = entries(body).next();
    let (action, options) = action.ok_or_else(|| Refusal::invalid("Malformed request body"))?;
    let id = server.id();
    match action.as_str() {
        "os-stop" => {
            check_state(server, "stop", "ACTIVE ERROR")?;
            begin(state, id, "powering-off", |state, id| {
                switch_off(state, id, "SHUTOFF")
            });
        }
        "os-start" => {
            check_state(server, "start", "SHUTOFF")?;
            begin(state, id, "powering-on", switch_on);
        }
        "restore" => {
            check_state(server, "restore", "SOFT_DELETED")?;
            begin(state, id, "restoring", switch_on);
        }
        "forceDelete" => delete(state, server, true)?,
        "lock" | "unlock" => state.set(Kind::Server, id, json!({"locked": action == "lock"})),
        "os-getConsoleOutput" => return console_output(state, id, options),
        _ => return Err(Refusal::not_simulated(&format!("the action {action}"))),
    }
    Ok(Reply::empty(202))
}

fn check_unlocked(server: &Value) -> Answer {
    if server.flag("locked") {
        return Err(Refusal::conflict(format!(
            "Instance {} is locked",
            server.id()
        )));
    }
    Ok(())
}

/// Refuses unless the server is idle, unlocked and in one of `statuses`.
pub(super) fn check_state(server: &Value, verb: &str, statuses: &str) -> Answer {
    check_unlocked(server)?;
    let obstacle = if !has_word(statuses, server.text("status")) {
        format!("vm_state {}", vm_state(server))
    } else if let Some(task) = server[TASK].as_str() {
        format!("task_state {task}")
    } else if !server.flag("_has_booted") {
        return Err(not_ready(server.id()));
    } else {
        return Ok(());
    };
    let id = server.id();
    Err(Refusal::conflict(format!(
        "Cannot '{verb}' instance {id} while it is in {obstacle}"
    )))
}

fn not_ready(id: &str) -> Refusal {
    Refusal::conflict(format!("Instance {id} is not ready"))
}

/// Starts a task, which ends with `finish` unless another has replaced it.
fn begin(state: &mut State, id: &str, task: &'static str, finish: fn(&mut State, &str)) {
    state.set(Kind::Server, id, json!({TASK: task}));
    let id = id.to_owned();
    state.after(state.options.pace.server, move |state| {
        if state
            .find(Kind::Server, &id)
            .is_some_and(|server| server[TASK] == task)
        {
            finish(state, &id);
        }
    });
}

pub(super) fn switch_on(state: &mut State, id: &str) {
    let running = json!({"status": "ACTIVE", TASK: null, "_has_booted": true, UNLISTED: false});
    state.set(Kind::Server, id, running);
    let Some(server) = state.find(Kind::Server, id) else {
        return;
    };
    let ports = attachments::ports(state, &server);
    let fixed = ports.iter().flat_map(|port| port.list("fixed_ips"));
    let flavor = state
        .find(Kind::Flavor, server.text("_flavor"))
        .unwrap_or_default();
    let instance = Instance {
        id: id.to_owned(),
        name: server.text("name").to_owned(),
        zone: server.text(ZONE).to_owned(),
        flavor: flavor.text("name").to_owned(),
        user_data: BASE64_STANDARD
            .decode(server.text("_user_data"))
            .unwrap_or_default(),
        addresses: fixed
            .filter_map(|fixed| fixed.text("ip_address").parse().ok())
            .collect(),
        never_joins: server.flag("_never_joins"),
        console: state.consoles.entry(id.to_owned()).or_default().clone(),
    };
    state.tell_hosts(HostEvent::Boot(instance));
}

fn switch_off(state: &mut State, id: &str, status: &str) {
    if state
        .find(Kind::Server, id)
        .is_some_and(|server| server["status"] == "ACTIVE")
    {
        let id = id.to_owned();
        state.tell_hosts(HostEvent::Halt { id, deleted: false });
    }
    let stopped = json!({"status": status, TASK: null, UNLISTED: status == "SOFT_DELETED"});
    state.set(Kind::Server, id, stopped);
}

/// A soft-deleted server is in no list, but keeps its ports and volumes.
pub(in crate::cloud) fn delete(state: &mut State, server: &Value, force: bool) -> Answer {
    check_unlocked(server)?;
    let is_soft = state.options.soft_delete
        && !force
        && server[TASK] != "deleting"
        && has_word("ACTIVE SHUTOFF", server.text("status"));
    if is_soft {
        begin(state, server.id(), "soft-deleting", |state, id| {
            switch_off(state, id, "SOFT_DELETED");
        });
    } else {
        begin(state, server.id(), "deleting", destroy);
    }
    Ok(())
}

fn destroy(state: &mut State, id: &str) {
    if let Some(server) = state.find(Kind::Server, id) {
        attachments::unplug(state, &server);
    }
    state.remove(Kind::Server, id);
    if state.consoles.remove(id).is_some() {
        let id = id.to_owned();
        state.tell_hosts(HostEvent::Halt { id, deleted: true });
    }
}

fn console_output(state: &State, id: &str, options: &Value) -> Answer<Reply> {
    let lines = state.consoles.get(id).ok_or_else(|| not_ready(id))?.lines();
    let wanted = options["length"]
        .as_u64()
        .and_then(|length| length.try_into().ok());
    let skipped = lines.len().saturating_sub(wanted.unwrap_or(usize::MAX));
    let output: String = lines
        .into_iter()
        .skip(skipped)
        .map(|line| line + "\n")
        .collect();
    Ok(Reply::ok(json!({"output": output})))
}
