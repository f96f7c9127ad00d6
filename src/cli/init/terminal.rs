//! Asks `init`'s questions on standard error.

use std::io::{self, IsTerminal};

use console::{Term, truncate_str};
use dialoguer::{Input, Select};
use workflow::init::Interviewer;

const VISIBLE_OPTIONS: usize = 12;

#[derive(Clone)]
pub(super) struct Terminal(Term);

impl Terminal {
    pub(super) fn attached() -> Option<Self> {
        let term = Term::stderr();
        (io::stdin().is_terminal() && term.is_term()).then_some(Self(term))
    }

    /// An interrupted menu leaves the cursor hidden.
    pub(super) fn restore(&self) {
        let _ = self.0.show_cursor();
    }
}

impl Interviewer for Terminal {
    fn choose(&self, topic: &str, options: &[String], default: usize) -> Option<usize> {
        // The answer is repeated after the prompt, and a line that wraps is not redrawn cleanly.
        let prompt = capitalised(topic);
        let width = usize::from(self.0.size().1).saturating_sub(prompt.len() + 3);
        let shown = |option: &String| {
            truncate_str(&option.escape_debug().to_string(), width.max(10), "…").into_owned()
        };
        let menu = Select::new().with_prompt(&prompt).default(default);
        let menu = menu.items(options.iter().map(shown));
        let answer = menu.max_length(VISIBLE_OPTIONS).interact_on_opt(&self.0);
        answer.ok().flatten()
    }

    fn ask(
        &self,
        topic: &str,
        default: Option<String>,
        objection: fn(&str) -> Option<&'static str>,
    ) -> Option<String> {
        let mut input = Input::<String>::new().with_prompt(capitalised(topic));
        if let Some(default) = default {
            input = input.default(default);
        }
        let input = input.validate_with(|text: &String| objection(text.trim()).map_or(Ok(()), Err));
        let answer = input.interact_text_on(&self.0).ok()?;
        Some(answer.trim().to_owned())
    }
}

fn capitalised(topic: &str) -> String {
    let (first, rest) = topic.split_at_checked(1).unwrap_or_default();
    first.to_uppercase() + rest
}
