//! Names and marks that follow their content.

use sha2::{Digest, Sha256};

/// In lower-case hex.
pub(crate) fn sha256(content: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(content))
}
