//! What can go wrong for the program that embeds the server.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read or write {}", path.display())]
    AuthorityFile { path: PathBuf, source: io::Error },
    #[error("{} is damaged, or from a newer version; remove it to get a new local CA", path.display())]
    AuthorityUnreadable { path: PathBuf },
    #[error("cannot make a certificate")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot set up TLS")]
    Tls(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("cannot listen on the loopback interface")]
    Listen(#[source] io::Error),
    #[error("cannot load the stored objects: {0}")]
    Load(String),
    #[error("cannot install {name}: {message}")]
    Install { name: String, message: String },
}
