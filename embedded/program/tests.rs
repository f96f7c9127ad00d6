use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};
use std::thread;

use sha2::{Digest, Sha256};

use super::*;

fn packed(content: &[u8]) -> Packed {
    Packed {
        name: "program",
        digest: "digest",
        compressed: zstd::encode_all(content, 1).unwrap().leak(),
    }
}

#[test]
fn each_program_matches_its_digest_and_runs() {
    let cache = tempfile::tempdir().unwrap();
    for program in Program::ALL {
        let path = program.packed().unpack(cache.path()).unwrap();

        let digest: String = Sha256::digest(fs::read(&path).unwrap())
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let directory = cache.path().join("capo-boot").join(digest);
        assert_eq!(path, directory.join(program.name()));

        let output = Command::new(path).stdin(Stdio::null()).output().unwrap();
        let usage = String::from_utf8(output.stderr).unwrap();
        assert!(usage.starts_with(&format!("usage: {} run", program.name())));
    }
}

#[test]
fn the_program_and_its_directories_are_private() {
    let cache = tempfile::tempdir().unwrap();
    let path = packed(b"content").unpack(cache.path()).unwrap();
    for path in path.ancestors().take(3) {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, 0o700);
    }
}

#[test]
fn a_second_call_writes_nothing() {
    let cache = tempfile::tempdir().unwrap();
    let path = packed(b"first").unpack(cache.path()).unwrap();
    assert_eq!(packed(b"second").unpack(cache.path()).unwrap(), path);
    assert_eq!(fs::read(path).unwrap(), b"first");
}

#[test]
fn simultaneous_calls_each_see_the_whole_file() {
    let cache = tempfile::tempdir().unwrap();
    let content = vec![7; 4 << 20];
    let packed = packed(&content);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let path = packed.unpack(cache.path()).unwrap();
                assert!(fs::read(path).unwrap() == content);
            });
        }
    });
    let directory = cache.path().join("capo-boot/digest");
    assert_eq!(fs::read_dir(directory).unwrap().count(), 1);
}

#[test]
fn a_failure_leaves_no_file() {
    let cache = tempfile::tempdir().unwrap();
    let mut cut_short = packed(b"some content");
    cut_short.compressed = &cut_short.compressed[..12];
    cut_short.unpack(cache.path()).unwrap_err();
    let directory = cache.path().join("capo-boot/digest");
    assert_eq!(fs::read_dir(directory).unwrap().count(), 0);
}

#[test]
fn an_unusable_cache_is_named() {
    let file = NamedTempFile::new().unwrap();
    let message = packed(b"content")
        .unpack(file.path())
        .unwrap_err()
        .to_string();
    assert!(message.contains(file.path().to_str().unwrap()), "{message}");
}
