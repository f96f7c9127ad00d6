use std::io;
use std::path::{Path, PathBuf};

/// No variant holds a password, a token or a signed URL.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{} is not a bundle: {problem}", path.display())]
    NotABundle { path: PathBuf, problem: String },
    #[error("the bundle is damaged: {entry}{} {problem}", owned_by(owners))]
    Damaged {
        entry: String,
        /// The images and charts that need it, where that is known.
        owners: Vec<String>,
        problem: String,
    },
    #[error("the bundle has format {0}, which needs a newer capo-boot")]
    NewerFormat(u32),
    #[error("{reference:?} is not a valid {kind}: {problem}")]
    BadReference {
        kind: &'static str,
        reference: String,
        problem: &'static str,
    },
    #[error("{first} and {second} differ, but a mirror would hold both as {place}")]
    Collision {
        first: String,
        second: String,
        place: String,
    },
    #[error("{image} is not built for {platform}, only for: {}", offered.join(", "))]
    NoSuchPlatform {
        image: String,
        platform: String,
        offered: Vec<String>,
    },
    #[error("{}: {problem}", path.display())]
    BadFile { path: PathBuf, problem: String },
    #[error("{setting} is not valid: {problem}")]
    BadSetting {
        setting: &'static str,
        problem: String,
    },
    #[error("another process is downloading into {}", .0.display())]
    Busy(PathBuf),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{helper} gave no login for {host}: {problem}")]
    CredentialHelper {
        helper: String,
        host: String,
        problem: String,
    },
    #[error("{subject}: cannot reach {host}: {cause}")]
    Unreachable {
        subject: String,
        host: String,
        cause: String,
        /// False for a certificate that is not trusted, and for a proxy's refusal.
        may_pass: bool,
    },
    #[error("{subject}: {host} answered {status}{}", advice(*status, message.as_deref()))]
    Status {
        subject: String,
        host: String,
        status: u16,
        message: Option<String>,
    },
    #[error("{subject}: {host} does not have it")]
    NotFound { subject: String, host: String },
    #[error("{subject}: {host} sent {problem}")]
    BadReply {
        subject: String,
        host: String,
        problem: String,
    },
}

impl Error {
    /// Whether the user's files or settings are at fault, rather than the network or the disk.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::NotABundle { .. }
            | Self::Damaged { .. }
            | Self::NewerFormat(_)
            | Self::BadReference { .. }
            | Self::Collision { .. }
            | Self::NoSuchPlatform { .. }
            | Self::BadFile { .. }
            | Self::BadSetting { .. } => true,
            Self::Busy(_)
            | Self::Io { .. }
            | Self::CredentialHelper { .. }
            | Self::Unreachable { .. }
            | Self::Status { .. }
            | Self::NotFound { .. }
            | Self::BadReply { .. } => false,
        }
    }

    /// Whether the same request may succeed a moment later.
    pub(crate) fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable { may_pass, .. } => *may_pass,
            Self::Status { status, .. } => matches!(status, 408 | 429 | 500 | 502..=504),
            _ => false,
        }
    }

    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io {
            path: path.to_owned(),
            cause,
        }
    }

    pub(crate) fn bad_file(path: &Path, problem: impl ToString) -> Self {
        Self::BadFile {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn damaged(entry: &str, owners: &[String], problem: impl ToString) -> Self {
        Self::Damaged {
            // The name may come from the file, and goes to a terminal.
            entry: entry.escape_debug().to_string(),
            owners: owners.to_vec(),
            problem: problem.to_string(),
        }
    }
}

fn owned_by(owners: &[String]) -> String {
    match owners {
        [] => String::new(),
        _ => format!(", of {},", owners.join(" and ")),
    }
}

fn advice(status: u16, message: Option<&str>) -> String {
    let message = message.map(|message| format!(" ({message})"));
    let advice = match status {
        401 | 403 => "; check the name, and the login for this registry",
        _ => "",
    };
    message.unwrap_or_default() + advice
}
