//! Where a store in etcd is. Every build knows this much, so that callers need no feature.

use std::fmt;

#[derive(Clone)]
pub struct Etcd {
    /// URLs of members of one cluster. They are dialled directly, whatever the proxy settings.
    pub endpoints: Vec<String>,
    /// The start of every key, without a final slash.
    pub prefix: String,
    /// For `https` endpoints.
    pub tls: Option<Tls>,
}

/// In PEM.
#[derive(Clone)]
pub struct Tls {
    pub ca: Vec<u8>,
    pub identity: Option<Identity>,
}

/// In PEM.
#[derive(Clone)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl fmt::Display for Etcd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let endpoints = self.endpoints.join(", ");
        write!(f, "{} in etcd at {endpoints}", self.prefix)
    }
}

#[cfg(not(feature = "etcd"))]
impl crate::Store {
    /// This build lacks the feature `etcd`.
    pub async fn etcd(_location: &Etcd, _holder: &str) -> Result<Self, crate::Error> {
        Err(crate::Error::NoEtcd)
    }

    /// This build lacks the feature `etcd`.
    pub async fn copy_of_etcd(_location: &Etcd) -> Result<Self, crate::Error> {
        Err(crate::Error::NoEtcd)
    }
}
