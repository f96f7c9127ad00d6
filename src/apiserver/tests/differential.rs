//! The same requests to this server and to kube-apiserver. `docs/differential.md` has the format.

mod answer;
mod case;
mod compare;
mod hooks;
mod peer;
mod recording;
mod request;
mod session;
mod store;
mod variables;

use std::path::{Path, PathBuf};

use futures::StreamExt;
use serde_json::Value;

use crate::support::Fixture;
use case::Case;
use peer::Peer;
use session::Session;

/// Most of a case's time on the real server is spent waiting.
const CASES_AT_ONCE: usize = 8;
/// The topics that need kube-controller-manager.
const COLLECTING_TOPICS: [&str; 2] = ["collection", "namespaces"];

#[tokio::test]
async fn written_cases_get_the_recorded_answers() {
    compare_with_recordings(&selected(case::written())).await;
}

#[tokio::test]
#[ignore = "needs kube-apiserver: see scripts/differential"]
async fn record() {
    let cases = case::written();
    recording::keep_only(&cases);
    let cases = selected(cases);
    let stale = cases.iter().filter(|case| recording::read(case).is_none());
    for (case, answers) in real_answers(stale.collect()).await {
        recording::write(case, &answers);
    }
    compare_with_recordings(&cases).await;
}

#[tokio::test]
#[ignore = "needs kube-apiserver: see scripts/differential"]
async fn live() {
    let cases = selected(case::written());
    compare_with(real_answers(cases.iter().collect()).await).await;
}

async fn compare_with_recordings(cases: &[Case]) {
    let recorded = cases.iter().map(|case| {
        let answers = recording::read(case);
        let advice = "is new or changed: run `scripts/differential record`";
        (case, answers.unwrap_or_else(|| panic!("{case} {advice}")))
    });
    compare_with(recorded.collect()).await;
}

async fn compare_with(expected: Vec<(&Case, Vec<Value>)>) {
    let comparing = expected.iter().map(|(case, theirs)| async {
        let fixture = Fixture::on(store::empty().await).await;
        let ours = Session::run(case, &fixture, None).await;
        compare::faults(case, theirs, &ours)
    });
    let comparing = futures::stream::iter(comparing).buffered(CASES_AT_ONCE);
    let faults: Vec<String> = comparing.concat().await;
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

async fn real_answers(cases: Vec<&Case>) -> Vec<(&Case, Vec<Value>)> {
    if cases.is_empty() {
        return Vec::new();
    }
    let peer = Peer::start().await;
    let ask = async |cases: Vec<_>| -> Vec<_> {
        let asking = cases.into_iter().map(|case| {
            let peer = &peer;
            async move {
                // Its authority signs the case's webhooks.
                let fixture = Fixture::on(::store::Store::in_memory()).await;
                (case, Session::run(case, &fixture, Some(peer)).await)
            }
        });
        let asking = futures::stream::iter(asking).buffer_unordered(CASES_AT_ONCE);
        asking.collect().await
    };
    // These go first: the webhooks that other cases leave behind would hold up the controllers.
    let (collecting, others): (Vec<_>, Vec<_>) = cases
        .into_iter()
        .partition(|case| COLLECTING_TOPICS.contains(&case.topic.as_str()));
    let controllers = (!collecting.is_empty()).then(|| peer.start_controllers());
    let mut answers = ask(collecting).await;
    drop(controllers);
    answers.extend(ask(others).await);
    answers
}

/// Those whose `topic/name` holds one of the texts in `CASES`, which `|` separates.
fn selected(mut cases: Vec<Case>) -> Vec<Case> {
    let filter = std::env::var("CASES").unwrap_or_default();
    cases.retain(|case| {
        filter
            .split('|')
            .any(|text| case.to_string().contains(text))
    });
    assert!(!cases.is_empty(), "no case matches {filter:?}");
    cases
}

fn directory(name: &str) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    tests.join("differential").join(name)
}
