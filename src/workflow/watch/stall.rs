use std::fmt;

use serde::Serialize;

/// Why a cluster has stopped moving.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stall {
    pub kind: StallKind,
    /// The likely one.
    pub cause: String,
    /// Lines that the cloud, a console or a controller wrote.
    pub evidence: Vec<String>,
    pub next: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum StallKind {
    Server,
    UserData,
    LoadBalancer,
    Controller,
    Boot,
    Unreachable,
    ImagePull,
    CloudController,
    Node,
    Pod,
    Unexplained,
}

impl Stall {
    /// Of a server that Nova has refused or could not build, for this reason.
    pub fn of_server(name: &str, reason: &str) -> Self {
        let mentions = |words: &str| reason.to_lowercase().contains(words);
        let is_user_data = mentions("user data") || mentions("user_data");
        let next = if is_user_data {
            "fetch large files with a command, or build them into the image"
        } else if mentions("no valid host") {
            "no hypervisor has room for this flavor in this zone; choose another of either, or \
             ask the cloud's operators"
        } else if mentions("quota") {
            "free some of the project's quota, or ask for more; `capo-boot check` has the numbers"
        } else {
            "correct what Nova names, or show its message to the cloud's operators"
        };
        Self {
            kind: match is_user_data {
                true => StallKind::UserData,
                false => StallKind::Server,
            },
            cause: format!("the server {name} could not be created"),
            evidence: vec![reason.to_owned()],
            next: next.to_owned(),
        }
    }
}

/// The cause and its evidence.
impl fmt::Display for Stall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)?;
        let mut lines = self.evidence.iter().flat_map(|quote| quote.lines());
        lines.try_for_each(|line| write!(formatter, "\n| {line}"))
    }
}

impl std::error::Error for Stall {}
