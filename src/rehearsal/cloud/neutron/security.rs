//! Security groups and their rules. They are kept, not enforced.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::invalid_input;
use crate::cloud::collection::show;
use crate::cloud::fields::{Fields, entries, has_word};
use crate::cloud::kind::Rules;
use crate::cloud::message::Request;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::State;
use crate::cloud::{Kind, Service};

pub(in crate::cloud) const GROUP: Rules = Rules {
    service: Service::Network,
    path: "security-groups",
    singular: "security_group",
    plural: "security_groups",
    label: "Security group",
    defaults: || json!({"name": "", "stateful": true}),
    updatable: "name",
    create: Some(create_group),
    delete: Some(delete_group),
    present: |state, group, request| {
        let rules = state.having(Kind::SecurityGroupRule, "security_group_id", group.id());
        let shown = rules
            .iter()
            .map(|rule| show(state, request, Kind::SecurityGroupRule, rule));
        group.set("security_group_rules", Value::from_iter(shown));
    },
    ..Rules::READ_ONLY
};

pub(in crate::cloud) const RULE: Rules = Rules {
    service: Service::Network,
    path: "security-group-rules",
    singular: "security_group_rule",
    plural: "security_group_rules",
    label: "Security group rule",
    defaults: || {
        json!({
            "security_group_id": "", "direction": "", "ethertype": "IPv4", "protocol": null,
            "port_range_min": null, "port_range_max": null,
            "remote_group_id": null, "remote_ip_prefix": null,
        })
    },
    required: "security_group_id direction",
    create: Some(create_rule),
    delete: Some(|state, rule, _| {
        state.remove(Kind::SecurityGroupRule, rule.id());
        Ok(())
    }),
    ..Rules::READ_ONLY
};

fn create_group(state: &mut State, group: &mut Value, _: &Request) -> Answer {
    if group["name"] == "default"
        && state
            .first(Kind::SecurityGroup, "name", "default")
            .is_some()
    {
        let refusal = Refusal::conflict("Default security group already exists.");
        return Err(refusal.class("SecurityGroupDefaultAlreadyExists"));
    }
    for ethertype in ["IPv4", "IPv6"] {
        let rule = json!({
            "security_group_id": group.id(), "direction": "egress", "ethertype": ethertype,
            "_initial": true,
        });
        state.create(Kind::SecurityGroupRule, rule)?;
    }
    Ok(())
}

fn delete_group(state: &mut State, group: &Value, _: &Request) -> Answer {
    let id = group.id();
    if state
        .all(Kind::Port)
        .any(|port| port.texts("security_groups").any(|own| own == id))
    {
        let message = format!("Security Group {id} in use.");
        return Err(Refusal::conflict(message).class("SecurityGroupInUse"));
    }
    if group["name"] == "default" {
        let refusal = Refusal::conflict("Insufficient rights for removing default security group.");
        return Err(refusal.class("SecurityGroupCannotRemoveDefault"));
    }
    state.remove_having(Kind::SecurityGroupRule, "security_group_id", id);
    state.remove_having(Kind::SecurityGroupRule, "remote_group_id", id);
    state.remove(Kind::SecurityGroup, id);
    Ok(())
}

fn create_rule(state: &mut State, rule: &mut Value, _: &Request) -> Answer {
    // Its group is not stored yet.
    if rule.flag("_initial") {
        return Ok(());
    }
    let group = state.get(Kind::SecurityGroup, rule.text("security_group_id"))?;
    if let Some(remote) = rule["remote_group_id"].as_str() {
        state.get(Kind::SecurityGroup, remote)?;
    }
    check_rule(rule)?;
    if let Some(protocol) = rule["protocol"].as_str() {
        rule.set("protocol", protocol.to_lowercase());
    }
    let fields = (RULE.defaults)();
    let siblings = state.having(Kind::SecurityGroupRule, "security_group_id", group.id());
    let is_same = |other: &Value| entries(&fields).all(|(key, _)| other[key] == rule[key]);
    match siblings.iter().find(|sibling| is_same(sibling)) {
        Some(twin) => {
            let message = format!(
                "Security group rule already exists. Rule id is {}.",
                twin.id()
            );
            Err(Refusal::conflict(message).class("SecurityGroupRuleExists"))
        }
        None => Ok(()),
    }
}

fn check_rule(rule: &Value) -> Answer {
    let prefix = rule.text("remote_ip_prefix");
    let address = prefix.parse::<IpNet>().map(|range| range.addr());
    let address = address.or_else(|_| prefix.parse::<IpAddr>());
    let is_ipv4 = rule["ethertype"] == "IPv4";
    let ports = (
        rule["port_range_min"].as_u64(),
        rule["port_range_max"].as_u64(),
    );
    let is_range = matches!(ports, (Some(least @ 1..), Some(most @ ..=65535)) if least <= most);
    let has_ports = ports != (None, None);

    let reason = if !has_word("ingress egress", rule.text("direction")) {
        "direction is not in ['ingress', 'egress']"
    } else if !has_word("IPv4 IPv6", rule.text("ethertype")) {
        "ethertype is not in ['IPv4', 'IPv6']"
    } else if !prefix.is_empty() && !rule["remote_group_id"].is_null() {
        "Only remote_ip_prefix or remote_group_id may be provided"
    } else if !prefix.is_empty() && !address.is_ok_and(|address| address.is_ipv4() == is_ipv4) {
        "remote_ip_prefix is not a CIDR of the rule's ethertype"
    } else if has_ports && rule["protocol"].is_null() {
        "Must also specify protocol if port range is given"
    } else if has_ports && !is_range && has_word("tcp udp", rule.text("protocol")) {
        "For TCP/UDP protocols, port_range_min must be <= port_range_max"
    } else {
        return Ok(());
    };
    Err(invalid_input(reason))
}
