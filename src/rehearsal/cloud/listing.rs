//! Lists: filters and pages.

use regex::Regex;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::collection::{complete, without_private_fields};
use super::fields::{Fields, entries, has_word};
use super::kind::Rules;
use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::{State, UNLISTED};
use super::{Kind, Service};

const TAG_FILTERS: &str = "tags tags-any not-tags not-tags-any";
const NOVA_TAGS_MICROVERSION: u32 = 26;

type Test<'a> = Box<dyn Fn(&Value) -> bool + 'a>;

/// With `brief`, the kinds that have a `detail` list show only IDs and names.
pub(super) fn list(
    state: &State,
    request: &Request,
    kind: Kind,
    parent: Option<(&str, &str)>,
    brief: bool,
) -> Answer<Reply> {
    let rules = kind.rules();
    let tests = filters(request, kind)?;
    let mut items: Vec<&Value> = state.all(kind).map(AsRef::as_ref).collect();
    if matches!(kind, Kind::Server | Kind::Image) || rules.service == Service::Volume {
        items.reverse();
    }
    let start = match request.parameter("marker") {
        Some(marker) => {
            let position = items.iter().position(|item| item.id() == marker);
            position.ok_or_else(|| unknown_marker(rules, marker))? + 1
        }
        None => 0,
    };
    let limit = page_size(state, request, rules)?;
    let page: Vec<Value> = items
        .into_iter()
        .skip(start)
        .filter(|item| !item.flag(UNLISTED) && parent.is_none_or(|(key, id)| item[key] == id))
        .map(|item| complete(state, request, kind, item))
        .filter(|item| tests.iter().all(|test| test(item)))
        .take(limit)
        .collect();

    let mut body = json!({});
    // Like the real services, a full page has a link even if nothing follows.
    if let Some(last) = page.last().filter(|_| page.len() == limit) {
        let query = next_query(request, last.id(), limit);
        if kind == Kind::Image {
            body.set("next", format!("/v2/images?{query}"));
        } else {
            let href = format!("{}{}?{query}", state.origin, request.path);
            let links = json!([{"rel": "next", "href": href}]);
            body.set(&format!("{}_links", rules.plural), links);
        }
    }
    let mut wanted = values_of(request, "fields");
    if brief && rules.paged && kind != Kind::VolumeType && kind != Kind::Snapshot {
        wanted = vec!["id", "name", "links"];
    }
    let shown = page.into_iter().map(|item| {
        let mut item = without_private_fields(item);
        if let Some(fields) = item.as_object_mut().filter(|_| !wanted.is_empty()) {
            fields.retain(|key, _| wanted.contains(&key.as_str()));
        }
        match kind {
            Kind::KeyPair => json!({"keypair": item}),
            _ => item,
        }
    });
    body.set(rules.plural, Vec::from_iter(shown));
    Ok(Reply::ok(body))
}

fn values_of<'a>(request: &'a Request, name: &str) -> Vec<&'a str> {
    let named = request.query.iter().filter(|(key, _)| key == name);
    named.map(|(_, value)| value.as_str()).collect()
}

fn unknown_marker(rules: &Rules, marker: &str) -> Refusal {
    match rules.service {
        Service::Network | Service::Volume => rules.not_found(marker),
        _ => Refusal::invalid(format!("marker [{marker}] not found")),
    }
}

fn page_size(state: &State, request: &Request, rules: &Rules) -> Answer<usize> {
    let most = match rules.paged {
        true => state.options.page_size.max(1),
        false => usize::MAX,
    };
    match request.parameter("limit").map(str::parse::<usize>) {
        None | Some(Ok(0)) => Ok(most),
        Some(Ok(limit)) => Ok(limit.min(most)),
        Some(Err(_)) => Err(Refusal::invalid("Limit must be an integer 0 or greater.")),
    }
}

fn next_query(request: &Request, marker: &str, limit: usize) -> String {
    let pairs = request.query.iter();
    form_urlencoded::Serializer::new(String::new())
        .extend_pairs(pairs.filter(|(key, _)| key != "marker" && key != "limit"))
        .append_pair("limit", &limit.to_string())
        .append_pair("marker", marker)
        .finish()
}

fn filters(request: &Request, kind: Kind) -> Answer<Vec<Test<'_>>> {
    let rules = kind.rules();
    let is_open = matches!(rules.service, Service::Network | Service::LoadBalancer);
    let defaults = (rules.defaults)();
    let is_field = |key: &str| {
        has_word("id project_id tenant_id description", key)
            || has_word(TAG_FILTERS, key)
            || defaults.get(key).is_some()
    };
    let mut tests = Vec::new();
    for (key, _) in &request.query {
        if (rules.paged && has_word("limit marker", key)) || (is_open && key == "fields") {
            continue;
        }
        if !(has_word(rules.filters, key) || (is_open && is_field(key))) {
            return Err(Refusal::invalid(match rules.service {
                Service::Network => format!("['{key}'] is invalid attribute for filtering"),
                Service::LoadBalancer => {
                    "One or more arguments are either duplicate or invalid".to_owned()
                }
                Service::Compute => format!("'{key}' does not match any of the regexes: '^_'"),
                _ => format!("Invalid filters {key} are found in query options."),
            }));
        }
        tests.push(filter(request, kind, key)?);
    }
    Ok(tests)
}

fn filter<'a>(request: &'a Request, kind: Kind, key: &'a str) -> Answer<Test<'a>> {
    let values = values_of(request, key);
    let first = values.first().copied().unwrap_or_default();
    let is_tag_filter = has_word(TAG_FILTERS, key);
    Ok(match (kind, key) {
        // Nova really ignores them there, and lists every server.
        (Kind::Server, _) if is_tag_filter && request.microversion < NOVA_TAGS_MICROVERSION => {
            Box::new(|_| true)
        }
        _ if is_tag_filter => by_tags(key, values),
        (Kind::Image, "tag") => by_tags("tags", values),
        (Kind::Server, "name") => {
            let pattern = Regex::new(first).map_err(|_| {
                Refusal::invalid("Invalid input for query parameters name. It is not a 'regex'")
            })?;
            Box::new(move |item| pattern.is_match(item.text("name")))
        }
        (Kind::Server, "status") => Box::new(move |item| {
            let status = item.text("status");
            values
                .iter()
                .any(|value| value.eq_ignore_ascii_case(status))
        }),
        (Kind::Port, "fixed_ips") => by_fixed_ip(&values)?,
        (Kind::Flavor, "is_public") => Box::new(|_| true),
        (_, "all_tenants" | "deleted") if first.eq_ignore_ascii_case("false") => Box::new(|_| true),
        (_, "all_tenants" | "deleted") => {
            let message = format!("Policy doesn't allow {key} to be used.");
            return Err(Refusal::new(403, message));
        }
        (_, "metadata") => {
            // Clients write it as Python does.
            let wanted: Value = serde_json::from_str(&first.replace('\'', "\""))
                .map_err(|_| Refusal::invalid("Invalid metadata filter."))?;
            Box::new(move |item| entries(&wanted).all(|(k, value)| item["metadata"][k] == *value))
        }
        _ => {
            let values = match first.strip_prefix("in:").filter(|_| kind == Kind::Image) {
                Some(choices) => choices.split(',').collect(),
                None => values,
            };
            let private = format!("_{key}");
            Box::new(move |item| {
                let field = item.get(key).unwrap_or(&item[&private]);
                values.iter().any(|value| is_written_as(field, value))
            })
        }
    })
}

fn is_written_as(field: &Value, text: &str) -> bool {
    match field {
        Value::String(value) => value == text,
        Value::Bool(value) => text.eq_ignore_ascii_case(&value.to_string()),
        Value::Number(value) => value.to_string() == text,
        Value::Array(values) => values.iter().any(|value| is_written_as(value, text)),
        Value::Null | Value::Object(_) => false,
    }
}

fn by_tags<'a>(key: &'a str, values: Vec<&'a str>) -> Test<'a> {
    Box::new(move |item| {
        let mut wanted = values.iter().flat_map(|value| value.split(','));
        let has = |tag: &str| item.texts("tags").any(|own| own == tag);
        let found = match key.ends_with("-any") {
            true => wanted.any(has),
            false => wanted.all(has),
        };
        found != key.starts_with("not-")
    })
}

/// Conditions such as `ip_address=10.0.0.3`. Those on the same field are alternatives.
fn by_fixed_ip<'a>(values: &[&'a str]) -> Answer<Test<'a>> {
    let parse = |value: &&'a str| {
        let condition = value.split_once('=');
        let known = condition.filter(|(key, _)| has_word("ip_address subnet_id", key));
        known.ok_or_else(|| Refusal::not_simulated(&format!("the filter fixed_ips={value}")))
    };
    let conditions = values.iter().map(parse).collect::<Answer<Vec<_>>>()?;
    Ok(Box::new(move |port| {
        port.list("fixed_ips").iter().any(|fixed| {
            let holds =
                |(field, _): &(&str, &str)| conditions.contains(&(field, fixed.text(field)));
            conditions.iter().all(holds)
        })
    }))
}
