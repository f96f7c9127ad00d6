//! How the program that embeds the server leads it to Services.

use std::net::SocketAddr;
use std::{fmt, io};

use futures::future::BoxFuture;

/// A port of a Service, as a webhook names it. It is shown as `NAMESPACE/NAME`.
#[derive(Clone, Copy, Debug)]
pub struct Service<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub port: u16,
}

/// The way to a webhook that names a Service.
pub trait Services: Send + Sync {
    /// Where the Service listens now. This is asked before every call, and may wait for a program
    /// that is starting: the webhook's timeout bounds it. The certificate found there must be valid
    /// for `NAME.NAMESPACE.svc`.
    fn address<'a>(&'a self, service: Service<'a>) -> BoxFuture<'a, io::Result<SocketAddr>>;

    /// Whether to call a webhook whose Service is in `namespace`, or, with `None`, one that has a
    /// URL. An admission webhook out of reach is passed over, and a conversion by one fails.
    fn is_in_reach(&self, _namespace: Option<&str>) -> bool {
        true
    }
}

impl fmt::Display for Service<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.namespace, self.name)
    }
}
