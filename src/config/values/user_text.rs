//! The user's own text in a kubeadm spec, which the node may expand but must be able to read.

use crate::node_files::text::{fits_block, has_jinja};
use crate::tree::Tree;
use crate::{Fault, secret};

/// Encodes the files that would otherwise break the user data or be changed by it, and warns of
/// what cloud-init would fail on.
pub(super) fn protect(spec: &mut Tree, notes: &mut Vec<String>) -> Result<(), Fault> {
    let is_jinja = spec.text_at("format") != Some("ignition");
    for file in spec
        .get_mut("files")
        .into_iter()
        .flat_map(Tree::children_mut)
    {
        encode_if_needed(file, is_jinja)?;
    }
    if is_jinja {
        warn_of_broken_jinja(spec, notes);
    }
    Ok(())
}

fn encode_if_needed(file: &mut Tree, is_jinja: bool) -> Result<(), Fault> {
    let content = file.text_at("content").unwrap_or_default();
    if file.entry("encoding").is_some() || fits_block(content) {
        return Ok(());
    }
    if is_go_template(file) || (is_jinja && has_jinja(content)) {
        return Err(file.fault(
            "content with a template cannot start with a space or hold a control character; \
             if nothing is to be expanded, give it in base64, with `encoding: base64`",
        ));
    }
    let encoded = secret::encode(content);
    file.put("content", encoded);
    file.put("encoding", "base64");
    Ok(())
}

/// One such string, as `{{.Name}}` or `${#list}`, makes cloud-init drop all of the user data. This
/// is no error only because our Jinja is not cloud-init's, and sees one string at a time.
fn warn_of_broken_jinja(tree: &Tree, notes: &mut Vec<String>) {
    if let Some(text) = tree.scalar().and_then(|value| value.as_str())
        && has_jinja(text)
        && minijinja::Environment::new()
            .template_from_str(text)
            .is_err()
    {
        notes.push(tree.origin.warning(
            "cloud-init reads {{, {% and {# as Jinja, and would fail here; \
             put {% raw %} and {% endraw %} around plain text",
        ));
    }
    if !is_go_template(tree) {
        for child in tree.items().iter().chain(tree.entries().map(|(_, it)| it)) {
            warn_of_broken_jinja(child, notes);
        }
    }
}

/// Cluster API expands such a file itself.
fn is_go_template(file: &Tree) -> bool {
    file.text_at("contentFormat") == Some("Template")
}
