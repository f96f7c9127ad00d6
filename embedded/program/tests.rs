use std::fs::Permissions;
use std::io::ErrorKind::ExecutableFileBusy;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempDir, tempdir};

use super::*;

const CONTENT: &[u8] = b"some content";

fn packed(content: &[u8]) -> Packed {
    Packed {
        name: "program",
        digest: "digest",
        compressed: zstd::bulk::compress(content, 1).unwrap().leak(),
        in_memory: OnceLock::new(),
    }
}

fn unpack(program: &Packed, cache: &TempDir) -> PathBuf {
    program.unpack(&[Cache::in_own(cache.path())]).unwrap()
}

fn assert_runs(path: &Path, program: Program) {
    let mut tries = 0..100;
    let output = loop {
        match Command::new(path).stdin(Stdio::null()).output() {
            // Another test's child holds the new file open for writing, from its fork to its exec.
            Err(error) if error.kind() == ExecutableFileBusy && tries.next().is_some() => {
                thread::sleep(Duration::from_millis(50));
            }
            output => break output.unwrap(),
        }
    };
    let usage = String::from_utf8(output.stderr).unwrap();
    assert!(usage.starts_with(&format!("usage: {} run", program.name())));
}

fn open(path: &Path) -> File {
    File::options().write(true).open(path).unwrap()
}

#[test]
fn each_program_matches_its_digest_and_runs() {
    let cache = tempdir().unwrap();
    for program in Program::ALL {
        let path = unpack(program.packed(), &cache);
        let content = fs::read(&path).unwrap();
        assert_eq!(program.packed().size(), Some(content.len() as u64));

        let digest = hex::encode(Sha256::digest(content));
        let directory = cache.path().join("capo-boot").join(digest);
        assert_eq!(path, directory.join(program.name()));
        assert_runs(&path, program);
    }
}

#[test]
fn the_program_and_its_directories_are_private() {
    let cache = tempdir().unwrap();
    for path in unpack(&packed(CONTENT), &cache).ancestors().take(3) {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, 0o700);
    }
}

#[test]
fn a_second_call_writes_nothing() {
    let cache = tempdir().unwrap();
    let path = unpack(&packed(b"first"), &cache);
    assert_eq!(unpack(&packed(b"other"), &cache), path);
    assert_eq!(fs::read(path).unwrap(), b"first");
}

#[test]
fn simultaneous_calls_each_see_the_whole_file() {
    let cache = tempdir().unwrap();
    let content = vec![7; 4 << 20];
    let packed = packed(&content);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(fs::read(unpack(&packed, &cache)).unwrap() == content));
        }
    });
    let directory = cache.path().join("capo-boot/digest");
    assert_eq!(fs::read_dir(directory).unwrap().count(), 1);
}

#[test]
fn a_damaged_program_is_replaced() {
    let damages: [fn(&Path); 7] = [
        |path| open(path).write_all_at(b"S", 0).unwrap(),
        |path| {
            let sealed = fs::metadata(path).unwrap().modified().unwrap();
            open(path).set_len(4).unwrap();
            open(path).set_modified(sealed).unwrap();
        },
        |path| fs::set_permissions(path, Permissions::from_mode(0o600)).unwrap(),
        |path| fs::remove_file(path).unwrap(),
        |path| {
            fs::remove_file(path).unwrap();
            fs::create_dir_all(path.join("inner")).unwrap();
        },
        |path| {
            fs::remove_file(path).unwrap();
            symlink("absent", path).unwrap();
        },
        |path| {
            fs::remove_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path.parent().unwrap(), "").unwrap();
        },
    ];
    for (index, damage) in damages.into_iter().enumerate() {
        let (cache, program) = (tempdir().unwrap(), packed(CONTENT));
        let path = unpack(&program, &cache);
        damage(&path);
        assert_eq!(unpack(&program, &cache), path, "damage {index}");
        assert_eq!(fs::read(&path).unwrap(), CONTENT, "damage {index}");
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o777, 0o700);
    }
}

#[test]
fn damage_that_keeps_the_seal_is_found_on_request() {
    let (cache, program) = (tempdir().unwrap(), packed(CONTENT));
    let path = unpack(&program, &cache);
    assert!(!program.discard_if_damaged(&path));

    let sealed = fs::metadata(&path).unwrap().modified().unwrap();
    open(&path).write_all_at(b"S", 0).unwrap();
    open(&path).set_modified(sealed).unwrap();
    assert!(program.discard_if_damaged(&path));
    assert_eq!(fs::read(unpack(&program, &cache)).unwrap(), CONTENT);
}

#[test]
fn an_unusable_cache_gives_way_to_the_next() {
    let (file, shared) = (NamedTempFile::new().unwrap(), tempdir().unwrap());
    let caches = [Cache::in_own(file.path()), Cache::in_shared(shared.path())];
    let path = packed(CONTENT).unpack(&caches).unwrap();
    assert!(path.starts_with(shared.path()));
    assert_eq!(fs::read(path).unwrap(), CONTENT);
}

#[test]
fn a_shared_directory_is_used_only_if_it_is_private() {
    let (shared, program) = (tempdir().unwrap(), packed(CONTENT));
    let cache = Cache::in_shared(shared.path());
    let refusal = || cache.provide(&program).unwrap_err().to_string();
    cache.provide(&program).unwrap();

    let moved = shared.path().join("moved");
    fs::rename(&cache.root, &moved).unwrap();
    symlink(&moved, &cache.root).unwrap();
    assert_eq!(refusal(), "it is not this user's alone");

    fs::remove_file(&cache.root).unwrap();
    fs::rename(&moved, &cache.root).unwrap();
    fs::set_permissions(&cache.root, Permissions::from_mode(0o777)).unwrap();
    assert_eq!(refusal(), "it is not this user's alone");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_cache_a_program_runs_from_one_copy_in_memory() {
    let program = Packed {
        in_memory: OnceLock::new(),
        ..CAPO
    };
    let path = program.unpack(&[]).unwrap();
    assert_runs(&path, Program::Capo);
    assert_eq!(program.unpack(&[]).unwrap(), path);
}

#[test]
fn a_failure_names_each_place_and_leaves_no_file() {
    let cache = tempdir().unwrap();
    let mut cut_short = packed(CONTENT);
    cut_short.compressed = &cut_short.compressed[..12];
    let error = cut_short.unpack(&[Cache::in_own(cache.path())]);
    let message = error.unwrap_err().to_string();
    for place in [cache.path().to_str().unwrap(), "memory"] {
        assert!(message.contains(&format!("\n  {place}")), "{message}");
    }
    let directory = cache.path().join("capo-boot/digest");
    assert_eq!(fs::read_dir(directory).unwrap().count(), 0);
}
