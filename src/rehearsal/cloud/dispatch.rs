//! The way of every call: fault, authentication, microversion, route and record.

use http::Method;
use http::request::Parts;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::keystone::PROJECT_ID;
use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::State;
use super::{Call, Fault, Service, collection, glance, keystone, neutron, nova, quota};

const TOKEN_HEADER: &str = "x-auth-token";
const VERSION_HEADER: &str = "openstack-api-version";
const NOVA_VERSION_HEADER: &str = "x-openstack-nova-api-version";

/// `body` is `None` if it was too large to read.
pub(super) fn handle(
    state: &mut State,
    head: &Parts,
    body: Option<&[u8]>,
) -> (Reply, Option<Fault>) {
    let query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    let mut request = Request {
        method: head.method.clone(),
        path: head.uri.path().to_owned(),
        query: query.into_owned().collect(),
        subject_token: header(head, "x-subject-token").unwrap_or_default().into(),
        ..Request::default()
    };
    let Some((service, path)) = find_service(state, head.uri.path()) else {
        return (request.no_route().reply(Service::Identity), None);
    };
    request.service = service;

    let mut call = Call {
        service,
        method: head.method.to_string(),
        path: path.to_owned(),
        query_keys: request.query.iter().map(|(key, _)| key.clone()).collect(),
        status: 0,
        user_agent: header(head, "user-agent").unwrap_or_default().to_owned(),
        fault: None,
    };
    let token = header(head, TOKEN_HEADER);
    let fault = state.dice.for_call(&call, token.is_some());
    if let (Some(Fault::ExpiredToken), Some(token)) = (fault, token) {
        state.accounts.revoke(token);
    }
    let reply = match fault {
        Some(Fault::Error(status)) => Refusal::new(status, "An injected failure.").reply(service),
        Some(Fault::RateLimit) => Refusal::new(429, "An injected rate limit.")
            .reply(service)
            .with_header("retry-after", "1"),
        _ => state
            .atomically(|state| serve(state, &mut request, head, path, body))
            .unwrap_or_else(|refusal| refusal.reply(service)),
    };
    state.settle();
    (call.status, call.fault) = (reply.status, fault);
    state.log.record(call);
    (reply, fault)
}

fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

fn find_service<'a>(state: &State, path: &'a str) -> Option<(Service, &'a str)> {
    state.services().find_map(|service| {
        match path.strip_prefix('/')?.strip_prefix(service.prefix())? {
            "" => Some((service, "/")),
            rest => rest.starts_with('/').then_some((service, rest)),
        }
    })
}

fn serve(
    state: &mut State,
    request: &mut Request,
    head: &Parts,
    path: &str,
    body: Option<&[u8]>,
) -> Answer<Reply> {
    let service = request.service;
    request.body = match body {
        None => return Err(Refusal::new(413, "Request is too large.")),
        Some([]) => Value::Null,
        Some(bytes) => {
            serde_json::from_slice(bytes).map_err(|_| Refusal::invalid("Malformed request body"))?
        }
    };
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    let segments: Vec<_> = segments
        .map(|segment| percent_decode_str(segment).decode_utf8_lossy())
        .collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();

    let is_read = request.method == Method::GET;
    let route = match (service, segments.as_slice()) {
        (_, []) if is_read => return Ok(service.versions(&state.origin)),
        (Service::LoadBalancer, ["v2", route @ ..])
        | (Service::Volume, ["v3", PROJECT_ID, route @ ..]) => route,
        (_, [version, route @ ..]) if *version == service.version() => route,
        _ => return Err(request.no_route()),
    };
    if route.is_empty() && is_read {
        return service.own_version(&state.origin, request);
    }
    if (service, &request.method, route) == (Service::Identity, &Method::POST, &["auth", "tokens"])
    {
        return keystone::log_in(state, request);
    }
    if !header(head, TOKEN_HEADER).is_some_and(|token| state.accounts.is_valid(token)) {
        return Err(Refusal::unauthorized());
    }
    if state.options.closed.contains(&service) {
        return Err(Refusal::new(403, "Policy does not allow this request."));
    }

    let legacy = header(head, NOVA_VERSION_HEADER).filter(|_| service == Service::Compute);
    let asked = header(head, VERSION_HEADER).filter(|text| text.starts_with(service.prefix()));
    request.microversion = service.negotiate(asked.or(legacy))?;
    let reply = follow(state, request, head, route)?;
    Ok(match service.microversions() {
        Some((major, ..)) => {
            let version = format!("{} {major}.{}", service.prefix(), request.microversion);
            reply.with_header(VERSION_HEADER, version)
        }
        None => reply,
    })
}

fn follow(state: &mut State, request: &Request, head: &Parts, route: &[&str]) -> Answer<Reply> {
    if let Some(reply) = quota::report(state, request, route) {
        return Ok(reply);
    }
    let particular = match request.service {
        Service::Identity => keystone::serve(state, request, route),
        Service::Compute => nova::serve(state, request, route),
        Service::Network => neutron::serve(state, request, route),
        Service::Image => {
            let media_type = header(head, "content-type").unwrap_or_default();
            glance::serve(state, request, route, media_type)
        }
        _ => None,
    };
    particular.unwrap_or_else(|| collection::serve(state, request, route))
}
