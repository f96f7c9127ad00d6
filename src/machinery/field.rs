//! Places in an object, and what is wrong there, in kube-apiserver's words.

use std::fmt;

use serde_json::Value;

/// A walk stops collecting faults at this many, so that a small input cannot fill the memory.
pub const MAX_FAULTS: usize = 1000;

/// One step into an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Segment {
    /// A named field, shown as `.name`.
    Field(String),
    /// A list item, shown as `[0]`.
    Index(usize),
    /// A map entry, shown as `[name]`.
    Key(String),
}

/// A place in an object, such as `spec.files[0].path`. The default is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Vec<Segment>);

impl Path {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn field(&self, name: impl Into<String>) -> Self {
        self.with(Segment::Field(name.into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.with(Segment::Index(index))
    }

    pub fn key(&self, key: impl Into<String>) -> Self {
        self.with(Segment::Key(key.into()))
    }

    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// `rest`, read from this place.
    pub fn join(&self, rest: &Path) -> Self {
        self.0.iter().chain(&rest.0).cloned().collect()
    }

    fn with(&self, segment: Segment) -> Self {
        self.0.iter().cloned().chain([segment]).collect()
    }
}

/// Reads field names joined by dots, such as `metadata.name`.
impl From<&str> for Path {
    fn from(dotted: &str) -> Self {
        dotted
            .split_terminator('.')
            .map(|name| Segment::Field(name.to_owned()))
            .collect()
    }
}

impl FromIterator<Segment> for Path {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("<nil>");
        }
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Field(name) if position == 0 => f.write_str(name)?,
                Segment::Field(name) => write!(f, ".{name}")?,
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Key(key) => write!(f, "[{key}]")?,
            }
        }
        Ok(())
    }
}

/// A path that lives on the stack of a recursive walk, and allocates only when it is reported.
#[derive(Clone, Copy)]
pub(crate) enum Trail<'a> {
    Root,
    Field(&'a Trail<'a>, &'a str),
    Index(&'a Trail<'a>, usize),
    Key(&'a Trail<'a>, &'a str),
}

impl Trail<'_> {
    /// Every fault has its own copy of the keys above it, so long ones are cut.
    pub(crate) fn path(&self) -> Path {
        match *self {
            Self::Root => Path::root(),
            Self::Field(parent, name) => parent.path().field(format!("{name:.512}")),
            Self::Index(parent, index) => parent.path().index(index),
            Self::Key(parent, key) => parent.path().key(format!("{key:.512}")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Required,
    Invalid,
    NotSupported,
    Duplicate,
    Forbidden,
    TooLong,
    TooMany,
    TypeInvalid,
}

/// One cause of a refusal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {}", self.message())]
pub struct Error {
    pub path: Path,
    pub kind: ErrorKind,
    /// The offending value as JSON, where the message shows it.
    pub value: Option<String>,
    pub detail: String,
}

impl Error {
    /// An error that does not show the value.
    pub fn new(kind: ErrorKind, path: impl Into<Path>, detail: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            kind,
            value: None,
            detail: detail.into(),
        }
    }

    pub fn required(path: impl Into<Path>, detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Required, path, detail)
    }

    pub fn forbidden(path: impl Into<Path>, detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Forbidden, path, detail)
    }

    pub fn invalid(path: impl Into<Path>, value: &Value, detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, path, detail).showing(value)
    }

    pub(crate) fn type_invalid(
        path: impl Into<Path>,
        value: &Value,
        detail: impl Into<String>,
    ) -> Self {
        Self::new(ErrorKind::TypeInvalid, path, detail).showing(value)
    }

    pub fn duplicate(path: impl Into<Path>, value: &Value) -> Self {
        Self::new(ErrorKind::Duplicate, path, "").showing(value)
    }

    pub fn not_supported(
        path: impl Into<Path>,
        value: &Value,
        supported: &[impl AsRef<str>],
    ) -> Self {
        let quoted: Vec<String> = supported
            .iter()
            .map(|choice| Value::from(choice.as_ref()).to_string())
            .collect();
        let detail = format!("supported values: {}", quoted.join(", "));
        Self::new(ErrorKind::NotSupported, path, detail).showing(value)
    }

    pub fn too_long(path: impl Into<Path>, limit: usize) -> Self {
        let unit = if limit == 1 { "byte" } else { "bytes" };
        let detail = format!("may not be more than {limit} {unit}");
        Self::new(ErrorKind::TooLong, path, detail)
    }

    pub fn too_many(path: impl Into<Path>, count: usize, limit: usize) -> Self {
        let unit = if limit == 1 { "item" } else { "items" };
        let detail = format!("must have at most {limit} {unit}");
        Self::new(ErrorKind::TooMany, path, detail).showing(&count.into())
    }

    /// The same error, for an object that is itself found at `parent`.
    pub fn under(mut self, parent: &Path) -> Self {
        self.path = parent.join(&self.path);
        self
    }

    /// The `reason` of a cause in a Status.
    pub fn reason(&self) -> &'static str {
        match self.kind {
            ErrorKind::Required => "FieldValueRequired",
            ErrorKind::Invalid => "FieldValueInvalid",
            ErrorKind::NotSupported => "FieldValueNotSupported",
            ErrorKind::Duplicate => "FieldValueDuplicate",
            ErrorKind::Forbidden => "FieldValueForbidden",
            ErrorKind::TooLong => "FieldValueTooLong",
            ErrorKind::TooMany => "FieldValueTooMany",
            ErrorKind::TypeInvalid => "FieldValueTypeInvalid",
        }
    }

    /// The `message` of a cause in a Status: everything but the path.
    pub fn message(&self) -> String {
        let headline = match self.kind {
            ErrorKind::Required => "Required value",
            ErrorKind::Invalid | ErrorKind::TypeInvalid => "Invalid value",
            ErrorKind::NotSupported => "Unsupported value",
            ErrorKind::Duplicate => "Duplicate value",
            ErrorKind::Forbidden => "Forbidden",
            ErrorKind::TooLong => "Too long",
            ErrorKind::TooMany => "Too many",
        };
        let mut parts = vec![headline, self.value.as_deref().unwrap_or(""), &self.detail];
        parts.retain(|part| !part.is_empty());
        parts.join(": ")
    }

    fn showing(mut self, value: &Value) -> Self {
        self.value = Some(value.to_string());
        self
    }
}
