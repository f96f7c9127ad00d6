use crate::Service;

/// A failed call to the cloud. The message names the service and never holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot set up an HTTPS client: {0}; install the system's CA certificates, or set cacert"
    )]
    Client(String),

    #[error("cannot reach {service} at {url}: {cause}; check the URL, the network and any proxy")]
    Unreachable {
        service: Service,
        url: String,
        cause: String,
    },

    #[error("cannot trust {service} at {url}: {cause}; {advice}")]
    Untrusted {
        service: Service,
        url: String,
        cause: String,
        advice: &'static str,
    },

    #[error("Keystone at {url} rejected the credentials ({credentials}); {advice}")]
    Rejected {
        url: String,
        credentials: String,
        advice: &'static str,
    },

    /// The catalog does not fit the credentials' region or interface.
    #[error("Keystone's catalog {0}")]
    Catalog(String),

    #[error("{service} answered {status} to {request}{}{}", detail(.message), advice(*.service, *.status))]
    Status {
        service: Service,
        request: String,
        status: u16,
        message: Option<String>,
    },

    #[error(
        "{service} gave an unexpected answer to {request}: {problem}; check that this URL is {service}'s"
    )]
    Malformed {
        service: Service,
        request: String,
        problem: String,
    },

    #[error("a network must be given as `id` or `filter`: {0}")]
    NetworkParam(String),

    #[error("the floating IP {0} is not the project's, or leads to something else; free it first")]
    FloatingIpTaken(String),

    #[error("the API's load balancer is gone; run `capo-boot down`, and start again")]
    NoBalancer,
}

impl Error {
    pub(crate) fn status(&self) -> Option<u16> {
        match self {
            Self::Status { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether policy, or an application credential's access rules, forbid the call.
    pub fn is_forbidden(&self) -> bool {
        matches!(self.status(), Some(401 | 403))
    }

    /// Whether the user's input must change before another try can succeed.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::Untrusted { .. }
                | Self::Rejected { .. }
                | Self::Catalog(_)
                | Self::NetworkParam(_)
        )
    }
}

fn detail(message: &Option<String>) -> String {
    message
        .as_ref()
        .map(|message| format!(": {message}"))
        .unwrap_or_default()
}

fn advice(service: Service, status: u16) -> &'static str {
    match (service, status) {
        (_, 429 | 500..) => "; the cloud is busy or failing, so try again later",
        (Service::Identity, _) => "; check that auth_url is the URL of Keystone v3",
        (_, 401 | 403) => "; check the roles and access rules of the credentials",
        (_, 413) => "; check the project's quota",
        _ => "",
    }
}
