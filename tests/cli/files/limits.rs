//! Files that would fill the memory or never end, in each place where a file is read.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{CLOUDS, Dir, VALUES, capo_boot, stderr};

const FILES: [&str; 6] = [
    "cluster.yaml",
    "clouds.yaml",
    "secure.yaml",
    "capo-boot.yaml",
    "manifests/a.yaml",
    "addons/a.yaml",
];
/// Past 256 MiB of data or 20 s of processor time, the kernel ends the run.
const CAPPED: &str = r#"ulimit -d 262144 && ulimit -t 20 && exec "$0" render "$1""#;

fn directory() -> Dir {
    Dir::with(&[("cluster.yaml", VALUES), ("clouds.yaml", CLOUDS)])
}

#[track_caller]
fn assert_refused(dir: &Dir, file: &str, words: &str) {
    let mut command = Command::new("/bin/sh");
    // Each thread's stack counts as data.
    command.env_clear().env("TOKIO_WORKER_THREADS", "2");
    command.args(["-c", CAPPED]).arg(capo_boot().get_program());
    let output = command.arg(dir.path()).output().unwrap();
    let message = stderr(&output);
    assert!(message.len() < 1000, "{file}: {} bytes", message.len());
    assert_eq!(output.status.code(), Some(2), "{file}: {message}");
    assert!(
        message.contains(file) && message.contains(words),
        "{message}"
    );
}

fn assert_refused_in(files: &[&str], text: &str, words: &str) {
    for file in files {
        let dir = directory();
        dir.write(file, text);
        assert_refused(&dir, file, words);
    }
}

/// Each level has ten aliases of the one before.
fn aliases(first: &str, levels: usize) -> String {
    let level = |n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10));
    let levels: String = (1..=levels).map(level).collect();
    format!("a0: &a0 {first}\n{levels}")
}

#[test]
fn an_oversized_or_endless_file_is_refused() {
    for file in FILES {
        let dir = directory();
        dir.write(file, "");
        let path = dir.path().join(file);
        fs::File::create(&path).unwrap().set_len(1 << 36).unwrap();
        assert_refused(&dir, file, "more than 16 MiB");
        fs::remove_file(&path).unwrap();
        symlink("/dev/zero", &path).unwrap();
        assert_refused(&dir, file, "more than 16 MiB");
    }
    let key = format!("? {}\n: 1", "k".repeat(1 << 20));
    assert_refused_in(&FILES, &key, "a key is longer than 4096 bytes");
    let values = "- a\n".repeat(1 << 20);
    assert_refused_in(&FILES[..2], &values, "more than 500000 values");
}

#[test]
fn endless_nesting_is_refused() {
    for opening in ["[", "{a: ", "- "] {
        let text = opening.repeat(1 << 20);
        assert_refused_in(&FILES, &text, "nested more than 100 levels");
    }
}

#[test]
fn aliases_that_multiply_are_refused() {
    assert_refused_in(&FILES, &aliases("x", 12), "more than 500000 values");
    let long = aliases(&"x".repeat(100_000), 4);
    assert_refused_in(&FILES, &long, "more than 16 MiB");
}

#[test]
fn variables_that_multiply_are_refused() {
    let growing = (0..7).fold("aaaaaaaa".to_owned(), |inner, _| {
        format!("${{A//a/{inner}}}")
    });
    for (text, words) in [
        (growing, "more than 16 MiB"),
        ("${A}".repeat(9000), "more than 16 MiB"),
        ("${B:=}".repeat(20_000), "more than 10000 uses"),
        ("${B:=".repeat(20_000), "nested more than 8"),
    ] {
        let dir = directory();
        let settings = format!("variables: {{A: {}}}", "a".repeat(2000));
        dir.write("capo-boot.yaml", &settings);
        dir.write("manifests/a.yaml", &text);
        assert_refused(&dir, "manifests/a.yaml", words);
    }
}
