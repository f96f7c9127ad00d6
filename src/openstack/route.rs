//! The site's own way out, and what it trusts.

use std::fmt;

use reqwest::{Certificate, ClientBuilder, NoProxy};

#[derive(Clone, Debug, Default)]
pub struct Route {
    /// Without one, the environment decides.
    pub proxy: Option<Proxy>,
    /// Trusted beside the others. May be empty.
    pub ca_pem: String,
}

/// Its URLs may hold a password, so `Debug` shows none of it.
#[derive(Clone)]
pub struct Proxy {
    pub http: String,
    pub https: String,
    /// Joined by commas, with loopback among them.
    pub no_proxy: String,
}

impl fmt::Debug for Proxy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Proxy").finish_non_exhaustive()
    }
}

impl Route {
    pub(crate) fn direct(&self, mut client: ClientBuilder) -> reqwest::Result<ClientBuilder> {
        if let Some(proxy) = &self.proxy {
            let exempt = || NoProxy::from_string(&proxy.no_proxy);
            client = client
                .proxy(reqwest::Proxy::http(&proxy.http)?.no_proxy(exempt()))
                .proxy(reqwest::Proxy::https(&proxy.https)?.no_proxy(exempt()));
        }
        Ok(client.tls_certs_merge(Certificate::from_pem_bundle(self.ca_pem.as_bytes())?))
    }
}
