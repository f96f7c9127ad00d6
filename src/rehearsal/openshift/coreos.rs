//! The stand-in's machine image, and the stream metadata that names it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The image is an empty disk, which it writes into `folder`.
pub(super) fn stream(folder: &Path) -> io::Result<Value> {
    let mut disk = vec![0; 1 << 16];
    // The magic number and version 2, then clusters of 64 KiB, and a size of 1 GiB.
    disk[..8].copy_from_slice(b"QFI\xfb\0\0\0\x02");
    (disk[23], disk[28]) = (16, 0x40);
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(&disk)?;
    let packed = packer.finish()?;
    let path = std::path::absolute(folder.join("rhcos.qcow2.gz"))?;
    // Another run may be reading it.
    let new = path.with_added_extension(std::process::id().to_string());
    fs::write(&new, &packed)?;
    fs::rename(new, &path)?;

    let disk = json!({
        "location": url::Url::from_file_path(path).ok().map(String::from),
        "sha256": hex::encode(Sha256::digest(packed)),
        "uncompressed-sha256": hex::encode(Sha256::digest(disk)),
    });
    let artifacts = json!({"artifacts": {"openstack": {"formats": {"qcow2.gz": {"disk": disk}}}}});
    let architectures =
        ["x86_64", "aarch64", "ppc64le", "s390x"].map(|name| (name, artifacts.clone()));
    Ok(json!({"architectures": Value::from_iter(architectures)}))
}
