//! Kills and a full disk. Each test runs itself again as a child, which finds `CHILD` set.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use super::{keys, set};
use crate::{Error, Store};

const CHILD: &str = "STORE_TEST_FILE";

fn child(test: &str, shell_setup: &str, path: &Path) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("{shell_setup}\nexec \"$@\""), "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", "--nocapture", &format!("tests::crash::{test}")])
        .env(CHILD, path);
    command
}

#[tokio::test]
async fn a_kill_loses_no_acknowledged_write() {
    if let Some(path) = env::var_os(CHILD) {
        eprintln!("0");
        let store = Store::open(path.as_ref()).unwrap();
        loop {
            eprintln!("{}", set(&store, "record", "kept").await);
            set(&store, "objects/a", vec![7; 20_000]).await;
            store.wipe("objects/").await.unwrap();
        }
    }
    for attempt in 0..24 {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("store.db");
        let mut writer = child("a_kill_loses_no_acknowledged_write", "", &path)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(writer.stderr.take().unwrap()).lines();
        let mut acknowledged = lines.map(|line| line.unwrap().parse::<u64>().unwrap());
        // Even attempts strike from the creation on, odd ones from the first write.
        let seen = acknowledged.nth(attempt % 2).unwrap();
        thread::sleep(Duration::from_micros(100 * attempt.pow(2) as u64));
        writer.kill().unwrap();
        writer.wait().unwrap();

        let store = Store::open(&path).unwrap();
        let record = store.get("record").await.unwrap();
        let last = acknowledged.last().unwrap_or(seen);
        assert!(record.map_or(0, |record| record.revision) >= last);
        assert!(set(&store, "record", "again").await > last);
    }
}

#[tokio::test]
async fn a_write_that_does_not_fit_publishes_nothing() {
    if let Some(path) = env::var_os(CHILD) {
        let store = Store::open(path.as_ref()).unwrap();
        let before = set(&store, "before", "").await;
        let mut watch = store.watch("", before).await.unwrap();
        let refused = store.put("large", vec![7; 20 << 20].into(), None).await;
        let error = refused.unwrap_err();
        assert!(matches!(error, Error::Io { .. }), "{error}");
        assert!(error.to_string().contains("File too large"), "{error}");
        assert_eq!(store.revision().await.unwrap(), before);
        set(&store, "later", "").await;
        assert_eq!(&*watch.next().await.unwrap().key, "later");
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("store.db");
    let limit = "trap '' XFSZ; ulimit -f 16384";
    let output = child("a_write_that_does_not_fit_publishes_nothing", limit, &path)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let store = Store::open(&path).unwrap();
    assert_eq!(keys(&store, "").await, ["before", "later"]);
}
