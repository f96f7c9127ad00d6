//! Makes inputs from earlier ones, and keeps those that are accepted in a new shape.
#![allow(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "a campaign reports"
)]

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{env, thread};

use fastrand::Rng;

const MAX_INPUT_BYTES: usize = 4096;
const MAX_KEPT: usize = 20_000;
const AWKWARD: [&str; 12] = [
    "é",
    "\u{10ffff}",
    "\0",
    "\\",
    "-",
    "0",
    "%",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551616",
    "1e308",
    "2147483648",
];

pub(super) struct Mutator {
    target: &'static str,
    random: Rng,
    corpus: Vec<Vec<u8>>,
    shapes: HashSet<String>,
    current: Vec<u8>,
    /// How many inputs a quick test tries. A campaign has a deadline instead.
    rounds: usize,
    deadline: Option<Instant>,
    tried: usize,
    accepted: usize,
}

impl Mutator {
    pub(super) fn new(
        target: &'static str,
        seeds: impl IntoIterator<Item = impl Into<Vec<u8>>>,
        rounds: usize,
    ) -> Self {
        let setting = |name| env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
        Self {
            target,
            random: Rng::with_seed(setting("FUZZ_SEED").unwrap_or(1)),
            corpus: seeds.into_iter().map(Into::into).collect(),
            shapes: HashSet::new(),
            current: Vec::new(),
            rounds,
            deadline: setting("FUZZ_SECONDS")
                .map(|time| Instant::now() + Duration::from_secs(time)),
            tried: 0,
            accepted: 0,
        }
    }

    /// `check` describes what it made of an input, or gives `None` if that was refused.
    pub(super) fn run(mut self, check: impl Fn(&[u8]) -> Option<String>) {
        while let Some(input) = self.next_input() {
            self.report(check(&input));
        }
    }

    pub(super) fn run_on_text(self, check: impl Fn(&str) -> Option<String>) {
        self.run(|input| check(&String::from_utf8_lossy(input)));
    }

    pub(super) fn next_input(&mut self) -> Option<Vec<u8>> {
        if self
            .deadline
            .map_or(self.tried >= self.rounds, |end| Instant::now() > end)
        {
            let Self {
                target,
                tried,
                accepted,
                ..
            } = self;
            println!("{target}: {tried} inputs, {accepted} accepted");
            assert!(
                *accepted > *tried / 100,
                "the inputs hardly get past the parser"
            );
            return None;
        }
        self.tried += 1;
        self.current = self.pick();
        for _ in 0..self.random.usize(1..=3) {
            self.mutate();
        }
        self.current.truncate(MAX_INPUT_BYTES);
        Some(self.current.clone())
    }

    pub(super) fn report(&mut self, description: Option<String>) {
        let Some(description) = description else {
            return;
        };
        self.accepted += 1;
        let shape = description.replace(|c: char| !c.is_ascii_punctuation(), "");
        if self.corpus.len() < MAX_KEPT && self.shapes.insert(shape) {
            self.corpus.push(self.current.clone());
        }
    }

    /// Prefers the seeds and other early inputs, which are the least damaged.
    fn pick(&mut self) -> Vec<u8> {
        let bound = self.random.usize(..self.corpus.len());
        self.corpus[self.random.usize(..=bound)].clone()
    }

    fn mutate(&mut self) {
        let start = self.random.usize(..=self.current.len());
        let longest = self.random.choice([0, 1, 1, 4, 16]).unwrap();
        let end = self
            .current
            .len()
            .min(start + self.random.usize(..=longest));
        let replacement = match self.random.u8(..8) {
            0 => Vec::new(),
            1 => vec![self.random.u8(..); end - start],
            2 => vec![self.random.u8(b' '..=b'~'); end - start],
            3 => self.random.choice(AWKWARD).unwrap().into(),
            4 => self.current[start..end].repeat(self.random.choice([2, 3, 200]).unwrap()),
            _ => {
                let donor = self.pick();
                let from = self.random.usize(..=donor.len());
                donor[from..donor.len().min(from + self.random.usize(1..24))].to_vec()
            }
        };
        self.current.splice(start..end, replacement);
    }
}

impl Drop for Mutator {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!(
                "{}: the input was \"{}\"",
                self.target,
                self.current.escape_ascii()
            );
        }
    }
}
