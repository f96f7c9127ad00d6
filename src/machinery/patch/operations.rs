//! JSON patch (RFC 6902), as lenient as kube-apiserver's.

use json_patch::jsonptr::Pointer;
use json_patch::{AddOperation, PatchOperation};
use serde::Deserialize;
use serde_json::Value;

use super::PatchError;

pub const MAX_OPERATIONS: usize = 10_000;
/// How much the operations of one patch may copy, or move further down.
const MAX_COPIED_BYTES: usize = 3 << 20;
/// How deep an operation may nest a value. JSON that is much deeper cannot be read back.
pub const MAX_DEPTH: usize = 100;

/// Applies a JSON patch. A key that is missing may be replaced, and tests equal to null.
pub fn json(target: &mut Value, operations: &Value) -> Result<(), PatchError> {
    let operations = operations
        .as_array()
        .filter(|operations| operations.iter().all(Value::is_object))
        .ok_or_else(|| PatchError::Malformed("a JSON patch must be a list of maps".to_owned()))?;
    if operations.len() > MAX_OPERATIONS {
        return Err(PatchError::TooLarge(format!(
            "The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}, got {}",
            operations.len()
        )));
    }
    let mut patched = target.clone();
    let mut copied = 0;
    for (index, operation) in operations.iter().enumerate() {
        // The parser's own message could quote a secret.
        let malformed = |_| {
            PatchError::Failed(format!(
                "operation {index} needs a known op, a path that starts with /, \
                 and its value or from"
            ))
        };
        let operation = count_from_start(&patched, operation);
        let operation = PatchOperation::deserialize(operation).map_err(malformed)?;
        check_limits(&patched, &operation, &mut copied)?;
        let operation = match operation {
            PatchOperation::Test(test) if test.value.is_null() && lacks(&patched, &test.path) => {
                continue;
            }
            PatchOperation::Replace(replace) if lacks(&patched, &replace.path) => {
                PatchOperation::Add(AddOperation {
                    path: replace.path,
                    value: replace.value,
                })
            }
            other => other,
        };
        json_patch::patch_unsafe(&mut patched, &[operation]).map_err(|error| {
            let (path, kind) = (error.path, error.kind);
            PatchError::Failed(format!("operation {index} failed at {path}: {kind}"))
        })?;
    }
    *target = patched;
    Ok(())
}

/// A negative index counts from the end of its list.
fn count_from_start(document: &Value, operation: &Value) -> Value {
    let mut resolved = operation.clone();
    for name in ["path", "from"] {
        let Some(path) = operation[name].as_str().filter(|path| path.contains("/-")) else {
            continue;
        };
        let inserts =
            name == "path" && matches!(operation["op"].as_str(), Some("add" | "move" | "copy"));
        let mut place = Some(document);
        let mut segments = Vec::from_iter(path.split('/').map(str::to_owned));
        let last = segments.len() - 1;
        for (position, segment) in segments.iter_mut().enumerate().skip(1) {
            if let Some(Value::Array(items)) = place
                && let Ok(offset @ ..0) = segment.parse::<isize>()
                && let Some(index) = (items.len() + usize::from(inserts && position == last))
                    .checked_add_signed(offset)
            {
                *segment = index.to_string();
            }
            place = place.and_then(|parent| parent.pointer(&format!("/{segment}")));
        }
        resolved[name] = segments.join("/").into();
    }
    resolved
}

/// Whether the path names a missing key of an object that exists.
fn lacks(document: &Value, path: &Pointer) -> bool {
    let parent = path.parent().and_then(|up| document.pointer(up.as_str()));
    parent.is_some_and(Value::is_object) && document.pointer(path.as_str()).is_none()
}

fn check_limits(
    document: &Value,
    operation: &PatchOperation,
    copied: &mut usize,
) -> Result<(), PatchError> {
    let mut take = |from: &Pointer| {
        let source = document.pointer(from.as_str());
        *copied += source.map_or(0, |source| source.to_string().len());
        source
    };
    let placed = match operation {
        PatchOperation::Add(add) => Some(&add.value),
        PatchOperation::Replace(replace) => Some(&replace.value),
        PatchOperation::Copy(copy) => take(&copy.from),
        PatchOperation::Move(moved) if moved.path.count() > moved.from.count() => take(&moved.from),
        _ => None,
    };
    if *copied > MAX_COPIED_BYTES {
        let limit = format!("a JSON patch may copy at most {MAX_COPIED_BYTES} bytes");
        return Err(PatchError::TooLarge(limit));
    }
    if placed.is_some_and(|value| operation.path().count() + depth(value) > MAX_DEPTH) {
        let limit = format!("a JSON patch may nest values at most {MAX_DEPTH} deep");
        return Err(PatchError::TooLarge(limit));
    }
    Ok(())
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
