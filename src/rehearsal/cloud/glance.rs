//! Glance: the images on offer, and uploads, of which only small ones are kept whole.

use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use super::fields::{Fields, entries, has_word};
use super::kind::Rules;
use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::{OFFERED, State};
use super::{Kind, Service, collection};

pub(super) const DATA_TYPE: &str = "application/octet-stream";
/// Holds an upload that is text, such as an Ignition config.
pub(super) const TEXT: &str = "_text";
const MOST_KEPT_BYTES: usize = 1 << 20;
const PATCH_TYPE: &str = "application/openstack-images-v2.1-json-patch";
const READ_ONLY: &str = "status size checksum os_hash_algo os_hash_value created_at updated_at";

pub(super) const IMAGE: Rules = Rules {
    service: Service::Image,
    path: "images",
    plural: "images",
    label: "Image",
    defaults: || {
        json!({
            "name": "", "tags": [], "status": "active", "visibility": "public",
            "disk_format": "qcow2", "container_format": "bare", "size": 1 << 30,
            "min_disk": 0, "min_ram": 0, "protected": false, "os_hidden": false,
        })
    },
    filters: "id name tag status visibility os_hidden",
    delete: Some(|state, image, _| {
        if image.flag("protected") || image.flag(OFFERED) {
            let message = format!("Image {} is protected and cannot be deleted.", image.id());
            return Err(Refusal::new(403, message));
        }
        state.remove(Kind::Image, image.id());
        Ok(())
    }),
    present: |_, image, _| {
        let project = image.unset("project_id");
        match image.flag(OFFERED) {
            true => image.set("owner", "operators"),
            false => image.set("owner", project),
        }
    },
    ..Rules::READ_ONLY
};

/// Reads an image's data, and gives the fields that describe it. `None` if it breaks off.
pub(super) async fn measure(mut data: Incoming) -> Option<Value> {
    let (mut size, mut hasher, mut kept) = (0, Sha512::new(), Vec::new());
    while let Some(frame) = data.frame().await {
        let piece = frame.ok()?.into_data().unwrap_or_default();
        size += piece.len();
        hasher.update(&piece);
        match size <= MOST_KEPT_BYTES {
            true => kept.extend_from_slice(&piece),
            false => kept.clear(),
        }
    }
    let digest = hex::encode(hasher.finalize());
    let text = String::from_utf8(kept).ok();
    Some(json!({"size": size, "os_hash_algo": "sha512", "os_hash_value": digest, TEXT: text}))
}

pub(super) fn serve(
    state: &mut State,
    request: &Request,
    route: &[&str],
    media_type: &str,
) -> Option<Answer<Reply>> {
    Some(match (request.method.as_str(), route, media_type) {
        ("POST", ["images"], _) => create(state, request),
        ("PUT", ["images", id, "file"], DATA_TYPE) => fill(state, request, id),
        ("PATCH", ["images", id], PATCH_TYPE) => patch(state, request, id),
        ("PUT", ["images", _, "file"], _) | ("PATCH", ["images", _], _) => {
            Err(Refusal::new(415, "Unsupported Content-Type"))
        }
        _ => return None,
    })
}

fn create(state: &mut State, request: &Request) -> Answer<Reply> {
    let mut image = json!({
        "status": "queued", "visibility": "shared", "size": null,
        "os_hash_algo": null, "os_hash_value": null,
    });
    for (key, value) in entries(&request.body) {
        check(key, value)?;
        image.set(key, value.clone());
    }
    let image = state.create_for(request, Kind::Image, image)?;
    let shown = collection::show(state, request, Kind::Image, &image);
    Ok(Reply::new(201, shown))
}

fn check(key: &str, value: &Value) -> Answer {
    if has_word(READ_ONLY, key) {
        return Err(Refusal::new(
            403,
            format!("Attribute '{key}' is read-only."),
        ));
    }
    let is_property = (IMAGE.defaults)().get(key).is_none();
    if is_property && !value.is_string() {
        return Err(Refusal::invalid(format!("{value} is not of type 'string'")));
    }
    Ok(())
}

/// The request's body is what [`measure`] gave.
fn fill(state: &mut State, request: &Request, id: &str) -> Answer<Reply> {
    let image = state.get(Kind::Image, id)?;
    let status = image.text("status");
    if status != "queued" {
        let message = format!("Image status transition from {status} to saving is not allowed");
        return Err(Refusal::conflict(message));
    }
    state.set(Kind::Image, id, request.body.clone());
    state.set(Kind::Image, id, json!({"status": "active"}));
    Ok(Reply::empty(204))
}

fn patch(state: &mut State, request: &Request, id: &str) -> Answer<Reply> {
    if state.get(Kind::Image, id)?.flag(OFFERED) {
        return Err(Refusal::new(
            403,
            "You are not authorized to complete modify_image action.",
        ));
    }
    for operation in request.body.as_array().into_iter().flatten() {
        if !has_word("add replace", operation.text("op")) {
            return Err(Refusal::not_simulated("this operation on an image"));
        }
        let key = operation.text("path").trim_start_matches('/');
        check(key, &operation["value"])?;
        state.set(Kind::Image, id, json!({key: operation["value"]}));
    }
    let image = state.get(Kind::Image, id)?;
    Ok(Reply::ok(collection::show(
        state,
        request,
        Kind::Image,
        &image,
    )))
}
