//! The user's own text in a kubeadm spec, which the node may expand but must be able to read.

use crate::node_files::text::{fits_block, has_jinja};
use crate::tree::Tree;
use crate::{Fault, secret};

/// What cloud-init's instance data and Jinja itself offer to a template.
const VARIABLES: &str = "availability_zone base64_encoded_keys cloud_id cloud_name \
    combined_cloud_config cycler dict distro distro_release distro_version ds features \
    instance_id joiner kernel_release local_hostname machine merged_cfg merged_system_cfg \
    namespace platform public_ssh_keys python_version range region sensitive_keys subplatform \
    sys_info system_info system_platform v1 variant";
const ADVICE: &str = "put {% raw %} and {% endraw %} around plain text";

/// What cloud-init would make of a text.
#[derive(PartialEq)]
enum Jinja {
    Plain,
    Template,
    /// It would write `CI_MISSING_JINJA_VAR/` before the name.
    UnknownVariable(String),
    /// Such as `{{.Name}}` or `${#list}`. It would drop all of the user data.
    Broken,
}

impl Jinja {
    fn of(text: &str) -> Self {
        if !has_jinja(text) {
            return Self::Plain;
        }
        // Nobody means a comment there: it is a script with `${#list}` and a later `#}`.
        if !text.contains("{{") && !text.contains("{%") && text.contains("${#") {
            return Self::Broken;
        }
        let environment = minijinja::Environment::new();
        let Ok(template) = environment.template_from_str(text) else {
            return Self::Broken;
        };
        let names = template.undeclared_variables(false).into_iter();
        let unknown = names.filter(|name| VARIABLES.split(' ').all(|known| known != name));
        unknown.min().map_or(Self::Template, Self::UnknownVariable)
    }
}

/// Encodes the files that would otherwise break the user data or be changed by it, and warns of
/// what else cloud-init would misread.
pub(super) fn protect(spec: &mut Tree, notes: &mut Vec<String>) -> Result<(), Fault> {
    let is_jinja = spec.text_at("format") != Some("ignition");
    let files = spec.get_mut("files").into_iter();
    for file in files.flat_map(Tree::children_mut) {
        encode_if_needed(file, is_jinja, notes)?;
        if !is_jinja {
            spell_out_mode(file);
        }
    }
    if is_jinja {
        warn_of_misreading(spec, notes);
    }
    Ok(())
}

fn encode_if_needed(file: &mut Tree, is_jinja: bool, notes: &mut Vec<String>) -> Result<(), Fault> {
    let (Some(content), None) = (file.text_at("content"), file.entry("encoding")) else {
        return Ok(());
    };
    let jinja = match is_jinja {
        true => Jinja::of(content),
        false => Jinja::Plain,
    };
    if is_go_template(file) || !matches!(jinja, Jinja::Plain | Jinja::Broken) {
        return match fits_block(content) {
            true => Ok(()),
            false => Err(file.fault(
                "content with a template cannot start with a space or hold a control character; \
                 if nothing is to be expanded, give it in base64, with `encoding: base64`",
            )),
        };
    }
    // A block ends with exactly one line break.
    let survives = fits_block(content) && !content.ends_with("\n\n");
    if jinja == Jinja::Broken {
        let message = "is not valid Jinja, so it is written as it is, with nothing expanded";
        notes.extend(file.get("content").map(|it| it.origin.warning(message)));
    } else if survives {
        return Ok(());
    }
    let encoded = secret::encode(content);
    file.put("content", encoded);
    file.put("encoding", "base64");
    Ok(())
}

/// The bootstrap controller makes no Ignition from a file without a mode, and says so only in its
/// log. It reads one without a leading zero as decimal.
fn spell_out_mode(file: &mut Tree) {
    let mode = match file.text_at("permissions") {
        Some(digits) if !digits.starts_with('0') => format!("0{digits}"),
        None if file.get("permissions").is_none() => "0644".to_owned(),
        _ => return,
    };
    file.put("permissions", mode);
}

/// These are no errors only because our Jinja is not cloud-init's, and sees one string at a time.
fn warn_of_misreading(tree: &Tree, notes: &mut Vec<String>) {
    let text = tree.scalar().and_then(|value| value.as_str());
    let trouble = match Jinja::of(text.unwrap_or_default()) {
        Jinja::Plain | Jinja::Template => None,
        Jinja::UnknownVariable(name) => Some(format!("has no variable {name}")),
        Jinja::Broken => Some("would fail here".to_owned()),
    };
    notes.extend(trouble.map(|trouble| {
        let reading = "cloud-init reads {{, {% and {# as Jinja";
        let message = format!("{reading}, and {trouble}; {ADVICE}");
        tree.origin.warning(message)
    }));
    if !is_go_template(tree) {
        for child in tree.items().iter().chain(tree.entries().map(|(_, it)| it)) {
            warn_of_misreading(child, notes);
        }
    }
}

/// Cluster API expands such a file itself.
fn is_go_template(file: &Tree) -> bool {
    file.text_at("contentFormat") == Some("Template")
}
