//! Kubernetes' rules for names, with kube-apiserver's messages.

/// A kind of name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameRule {
    /// RFC 1123 label: namespaces.
    DnsLabel,
    /// RFC 1035 label, which starts with a letter: the plural and versions of a CRD.
    Dns1035Label,
    /// RFC 1123 subdomain: most objects.
    DnsSubdomain,
    /// Anything that can be one segment of a URL's path.
    PathSegment,
    /// A name with an optional DNS prefix: label keys, annotation keys and finalizers.
    Qualified,
    LabelValue,
}

const EMPTY: &str = "must be non-empty";
const LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric \
    characters or '-', and must start and end with an alphanumeric character (e.g. 'my-name',  or \
    '123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const LABEL_1035: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or \
    '-', start with an alphabetic character, and end with an alphanumeric character (e.g. \
    'my-name',  or 'abc-123', regex used for validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";
const SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric \
    characters, '-' or '.', and must start and end with an alphanumeric character (e.g. \
    'example.com', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const NAME_PART: &str = "must consist of alphanumeric characters, '-', '_' or '.', and must start \
    and end with an alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', regex \
    used for validation is '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";
const VALUE: &str = "a valid label must be an empty string or consist of alphanumeric characters, \
    '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or \
    'my_value',  or '12345', regex used for validation is \
    '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";

impl NameRule {
    /// What is wrong with the name: nothing, if it is valid.
    pub fn check(self, name: &str) -> Vec<String> {
        match self {
            Self::DnsLabel if name.contains('.') && name.split('.').all(is_label) => {
                faults(name, 63, false, "must not contain dots")
            }
            Self::DnsLabel => faults(name, 63, is_label(name), LABEL),
            Self::Dns1035Label => {
                let starts_well = name.starts_with(|c: char| c.is_ascii_lowercase());
                faults(name, 63, starts_well && is_label(name), LABEL_1035)
            }
            Self::DnsSubdomain => faults(name, 253, name.split('.').all(is_label), SUBDOMAIN),
            Self::LabelValue => faults(name, 63, name.is_empty() || is_word(name), VALUE),
            Self::Qualified => qualified(name),
            Self::PathSegment if matches!(name, "." | "..") => vec![format!("may not be '{name}'")],
            Self::PathSegment => ['/', '%']
                .into_iter()
                .filter(|banned| name.contains(*banned))
                .map(|banned| format!("may not contain '{banned}'"))
                .collect(),
        }
    }
}

fn qualified(full_name: &str) -> Vec<String> {
    let (prefix_faults, name) = match full_name.split_once('/') {
        None => (Vec::new(), full_name),
        Some((_, name)) if name.contains('/') => {
            return vec![format!(
                "a qualified name {NAME_PART} with an optional DNS subdomain prefix and '/' \
                 (e.g. 'example.com/MyName')"
            )];
        }
        Some(("", name)) => (vec![EMPTY.to_owned()], name),
        Some((prefix, name)) => (NameRule::DnsSubdomain.check(prefix), name),
    };
    let empty = name.is_empty().then(|| EMPTY.to_owned());
    let name_faults = empty
        .into_iter()
        .chain(faults(name, 63, is_word(name), NAME_PART));
    let of_prefix = prefix_faults
        .iter()
        .map(|fault| format!("prefix part {fault}"));
    of_prefix
        .chain(name_faults.map(|fault| format!("name part {fault}")))
        .collect()
}

fn faults(name: &str, limit: usize, is_well_formed: bool, form: &str) -> Vec<String> {
    let too_long = (name.len() > limit).then(|| format!("must be no more than {limit} characters"));
    let malformed = (!is_well_formed).then(|| form.to_owned());
    too_long.into_iter().chain(malformed).collect()
}

fn is_label(name: &str) -> bool {
    is_word(name) && !name.contains(|c: char| c.is_ascii_uppercase() || c == '_' || c == '.')
}

fn is_word(name: &str) -> bool {
    let is_end = |c: char| c.is_ascii_alphanumeric();
    name.starts_with(is_end)
        && name.ends_with(is_end)
        && name
            .chars()
            .all(|c| is_end(c) || matches!(c, '-' | '_' | '.'))
}
