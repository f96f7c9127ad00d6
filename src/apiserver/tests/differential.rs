//! The same requests to this server and to kube-apiserver. `docs/differential.md` has the format.

mod answer;
mod case;
mod compare;
mod hooks;
mod idle;
mod peer;
mod random;
mod recording;
mod request;
mod session;
mod store;
mod variables;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use futures::StreamExt;
use serde_json::Value;

use crate::support::Fixture;
use case::Case;
use peer::Peer;
use session::Session;

/// Most of a case's time on the real server is spent waiting.
const CASES_AT_ONCE: usize = 8;
/// All of them take too long for every run of the tests.
const SAMPLED_SEQUENCES: u64 = 10;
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

#[tokio::test(flavor = "multi_thread")]
async fn random_sequences_get_the_recorded_answers() {
    let cases = seeds(0..SAMPLED_SEQUENCES).map(random::sequence);
    let comparing = cases.map(|case| {
        tokio::spawn(async move {
            let ours = vec![recording::digest(&our_answers(&case).await)];
            (recording::read(&case) != Some(ours)).then_some(case.name)
        })
    });
    let outcomes = futures::stream::iter(comparing).buffered(CASES_AT_ONCE);
    let outcomes: Vec<_> = outcomes.collect().await;
    let seeds = Vec::from_iter(outcomes.into_iter().filter_map(Result::unwrap));
    let advice = "`scripts/differential random SEED` shows how";
    assert!(seeds.is_empty(), "the seeds {seeds:?} differ: {advice}");
}

/// Records the standing sequences among those that it runs.
#[tokio::test]
#[ignore = "needs kube-apiserver: see scripts/differential"]
async fn random() {
    let cases = Vec::from_iter(seeds(0..random::SEQUENCES).map(random::sequence));
    let answers = real_answers(cases.iter().collect()).await;
    let mut codes = BTreeMap::<u64, usize>::new();
    for (case, answers) in &answers {
        if case.name.parse::<u64>().unwrap() < random::SEQUENCES {
            recording::write(case, &[recording::digest(answers)]);
        }
        for code in answers.iter().filter_map(|answer| answer["code"].as_u64()) {
            *codes.entry(code).or_default() += 1;
        }
    }
    recording::keep_only(&Vec::from_iter(
        (0..random::SEQUENCES).map(random::sequence),
    ));
    let count = cases.len() * random::OPERATIONS;
    println!("{count} operations; with their set-up, the answers by code were {codes:?}");
    compare_with(answers).await;
}

#[test]
fn every_difference_is_documented() {
    let manual = include_str!("../../../docs/api-server.md");
    for case in case::written() {
        for difference in case.steps.iter().filter_map(|step| step.differs.as_ref()) {
            let name = format!("`{}`", difference.name);
            assert!(manual.contains(&name), "{case}: {name} is not documented");
        }
    }
}

async fn our_answers(case: &Case) -> Vec<Value> {
    let fixture = Fixture::on(store::empty().await).await;
    Session::run(case, &fixture, None).await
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
    let comparing = expected
        .iter()
        .map(|(case, theirs)| async { compare::faults(case, theirs, &our_answers(case).await) });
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

/// `SEEDS` is one seed, or a range such as `100..200`.
fn seeds(default: Range<u64>) -> Range<u64> {
    let seeds = std::env::var("SEEDS").unwrap_or_default();
    let seed = |text: &str| text.parse::<u64>().unwrap();
    match seeds.split_once("..") {
        Some((start, end)) => seed(start)..seed(end),
        None if seeds.is_empty() => default,
        None => seed(&seeds)..seed(&seeds) + 1,
    }
}

fn directory(name: &str) -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    tests.join("differential").join(name)
}
