//! What is particular to etcd: the lease, outages, limits and sharing.

use std::net::SocketAddr;
use std::time::Duration;

use futures::future::join_all;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::etcd_server::EtcdServer;
use super::{keys, set};
use crate::{Error, Etcd, Store};

fn location(endpoints: &[&str], prefix: &str) -> Etcd {
    Etcd {
        endpoints: endpoints.iter().map(ToString::to_string).collect(),
        prefix: prefix.to_owned(),
        tls: None,
    }
}

pub(super) async fn open(endpoints: &[&str]) -> Store {
    let location = location(endpoints, "/test");
    Store::etcd(&location, "the first").await.unwrap()
}

fn start(arguments: &[&str]) -> (EtcdServer, TempDir) {
    let scratch = tempfile::tempdir().unwrap();
    (EtcdServer::start(scratch.path(), arguments), scratch)
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Up,
    /// Requests arrive, and their answers do not.
    Deaf,
    Down,
}

/// A URL that leads to `target`. A change of the line's state from `Deaf` cuts its connections.
async fn relay(target: SocketAddr) -> (String, watch::Sender<Line>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (line, state) = watch::channel(Line::Up);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let mut state = state.clone();
            tokio::spawn(async move {
                let server = TcpStream::connect(target).await.unwrap();
                let (mut from_client, mut to_client) = client.into_split();
                let (mut from_server, mut to_server) = server.into_split();
                let mut cut = state.clone();
                let answers = async {
                    let mut buffer = vec![0; 1 << 16];
                    while let Ok(length @ 1..) = from_server.read(&mut buffer).await {
                        if *state.borrow_and_update() == Line::Deaf {
                            return drop(state.changed().await);
                        }
                        let _ = to_client.write_all(&buffer[..length]).await;
                    }
                };
                tokio::select! {
                    biased;
                    _ = cut.wait_for(|line| *line == Line::Down) => {}
                    _ = copy(&mut from_client, &mut to_server) => {}
                    () = answers => {}
                }
            });
        }
    });
    (url, line)
}

#[tokio::test]
async fn one_holds_a_prefix_and_others_may_read_it_or_hold_another() {
    let (server, _scratch) = start(&[]);
    let url = server.url();
    let store = open(&[&url]).await;
    set(&store, "record", "two\nlines").await;
    set(&store, "objects/a", "").await;
    let doomed = set(&store, "b", "").await;
    // These share a commit.
    let again = store.put("b", "again".into(), Some(doomed));
    let (again, gone) = tokio::join!(again, store.delete("b", doomed + 1));
    assert_eq!(again.unwrap() + 1, gone.unwrap());

    let same = location(&[&url], "/test");
    let refusal = Store::etcd(&same, "the second").await.unwrap_err();
    assert!(matches!(&refusal, Error::Held { holder, .. } if holder == "the first"));
    let copy = Store::copy_of_etcd(&same).await.unwrap();
    assert_eq!(copy.list("").await.unwrap(), store.list("").await.unwrap());
    set(&copy, "nowhere", "").await;

    for prefix in ["/test/inner", "/test2"] {
        let other = Store::etcd(&location(&[&url], prefix), "").await.unwrap();
        set(&other, "objects/other", "").await;
    }
    store.wipe("objects/").await.unwrap();
    let before = store.list("").await.unwrap();
    store.close().await;
    let stored = server.control(&["get", "--prefix", "--keys-only", "/"]);
    assert_eq!(
        Vec::from_iter(stored.split_whitespace()),
        [
            "/test/entries/record",
            "/test/head",
            "/test/inner/entries/objects/other",
            "/test/inner/head",
            "/test2/entries/objects/other",
            "/test2/head",
        ]
    );
    assert_eq!(open(&[&url]).await.list("").await.unwrap(), before);
}

#[tokio::test]
async fn a_holder_that_is_cut_off_fails_before_another_takes_over() {
    let (server, _scratch) = start(&[]);
    let (url, line) = relay(server.address).await;
    let first = open(&[&url]).await;
    set(&first, "a", "").await;
    line.send_replace(Line::Down);

    let second = open(&[&server.url()]).await;
    let failure = futures::FutureExt::now_or_never(first.failure()).unwrap();
    assert!(failure.to_string().contains("renew the lease"), "{failure}");
    line.send_replace(Line::Up);
    assert!(first.put("late", "".into(), None).await.is_err());
    first.close().await;
    set(&second, "b", "").await;
    assert_eq!(keys(&second, "").await, ["a", "b"]);
}

#[tokio::test]
async fn a_write_is_fenced_by_the_lock_and_by_the_revision() {
    let (server, _scratch) = start(&[]);
    for (meddling, words) in [
        (&["del", "/test/lock"][..], "the lease was lost"),
        (&["put", "/test/head", "1 99"], "something else"),
    ] {
        let store = open(&[&server.url()]).await;
        server.control(meddling);
        let refused = store.put("late", "".into(), None).await.unwrap_err();
        assert!(refused.to_string().contains(words), "{refused}");
        assert_eq!(store.failure().await.to_string(), refused.to_string());
        assert_eq!(server.control(&["get", "/test/entries/late"]), "");
    }
}

#[tokio::test]
async fn a_write_whose_answer_is_lost_is_made_once() {
    let (server, _scratch) = start(&[]);
    let (url, line) = relay(server.address).await;
    let store = open(&[&url]).await;
    let direct = location(&[&server.url()], "/test");
    line.send_replace(Line::Deaf);
    let arrival = async {
        let stored = async || keys(&Store::copy_of_etcd(&direct).await.unwrap(), "").await;
        while stored().await.is_empty() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        line.send_replace(Line::Up);
    };
    let (written, ()) = tokio::join!(store.put("a", "".into(), None), arrival);
    assert_eq!(written.unwrap(), 2);
    assert_eq!(set(&store, "b", "").await, 3);
    store.close().await;
}

#[tokio::test]
async fn writes_and_watches_outlast_a_dead_member_a_compaction_and_a_restart() {
    let (mut server, _scratch) = start(&[]);
    let store = open(&["http://127.0.0.1:1", &server.url()]).await;
    let mut watch = store.watch("", 1).await.unwrap();
    let before = [set(&store, "a", "1").await, set(&store, "a", "2").await];
    server.control(&["compaction", "--physical", "4"]);
    server.kill();
    let writer = store.clone();
    let pending = tokio::spawn(async move { set(&writer, "a", "3").await });
    tokio::time::sleep(Duration::from_millis(500)).await;
    assert!(!pending.is_finished());
    server.resume();
    for revision in [before[0], before[1], pending.await.unwrap()] {
        assert_eq!(watch.next().await.unwrap().revision, revision);
    }
}

#[tokio::test]
async fn only_a_value_that_is_too_large_by_itself_is_refused() {
    let (server, _scratch) = start(&[]);
    let store = open(&[&server.url()]).await;
    // More than etcd takes in one request, by count and by size, and than gRPC gives in one.
    let sizes = [10; 300].into_iter().chain([1_600_000, 3 << 20]);
    let sizes = Vec::from_iter(sizes.chain([400_000; 8]).chain([1_500_000]));
    let put = async |(key, size): (usize, &usize)| {
        let key = key.to_string();
        store.put(&key, vec![7; *size].into(), None).await
    };
    let outcomes = join_all(sizes.iter().enumerate().map(put)).await;
    for (size, outcome) in sizes.iter().zip(outcomes) {
        match outcome {
            Err(Error::TooLarge { .. }) => assert!(*size > 1_500_000),
            outcome => assert!(outcome.is_ok() && *size <= 1_500_000, "{outcome:?}"),
        }
    }
    let before = store.list("").await.unwrap();
    store.close().await;
    assert_eq!(open(&[&server.url()]).await.list("").await.unwrap(), before);
}

#[tokio::test]
async fn a_full_etcd_is_a_failure_that_says_so() {
    let (server, _scratch) = start(&["--quota-backend-bytes=200000"]);
    let store = open(&[&server.url()]).await;
    let refused = store.put("a", vec![7; 400_000].into(), None).await;
    assert!(refused.is_err());
    let failure = store.failure().await.to_string();
    assert!(failure.contains("space exceeded"), "{failure}");
}

#[tokio::test]
async fn what_is_foreign_or_newer_is_refused_and_left_alone() {
    let (server, _scratch) = start(&[]);
    for (prefix, key, value, words) in [
        ("/newer", "head", "2 anything", "newer version"),
        ("/foreign", "head", "of a list", "/foreign/head is not"),
        (
            "/headless",
            "entries/a",
            "5\n",
            "/headless/entries/a is not",
        ),
        ("/garbled", "entries/a", "text", "/garbled/entries/a is not"),
    ] {
        server.control(&["put", &format!("{prefix}/{key}"), value]);
        let stored = || server.control(&["get", "--prefix", prefix]);
        let before = stored();
        let refusal = Store::etcd(&location(&[&server.url()], prefix), "").await;
        let refusal = refusal.unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
        assert_eq!(stored(), before);
    }
}
