//! Settles one thing at a time: by its flag, by asking, or by its default.

use config::demands::Place;

use crate::Error;
use crate::check::{Check, Failed, Finding, Report, nearest};

/// Someone to ask. Options hold the cloud's names as they are. `None` means that they gave up.
pub trait Interviewer {
    fn choose(&self, topic: &str, options: &[String], default: usize) -> Option<usize>;

    /// Asks until `objection` has none.
    fn ask(
        &self,
        topic: &str,
        default: Option<String>,
        objection: fn(&str) -> Option<&'static str>,
    ) -> Option<String>;
}

pub(super) struct Question<'a, T> {
    pub(super) topic: &'a str,
    pub(super) flag: &'a str,
    pub(super) options: Vec<&'a T>,
    pub(super) label: fn(&T) -> String,
    /// Whether the text of the flag means this option.
    pub(super) is_meant: fn(&T, &str) -> bool,
    pub(super) default: Option<usize>,
}

/// Collects what cannot be settled, so that one run names every flag that it needs.
pub(super) struct Interview<'a> {
    pub(super) interviewer: Option<&'a dyn Interviewer>,
    pub(super) unsettled: Vec<Finding>,
}

impl Interview<'_> {
    pub(super) fn choose<'a, T>(
        &mut self,
        question: &Question<'a, T>,
        given: Option<&str>,
    ) -> Result<Option<&'a T>, Error> {
        let Question {
            topic,
            flag,
            options,
            ..
        } = question;
        let label = |option: &&T| (question.label)(option);
        let labels = Vec::from_iter(options.iter().map(label));
        let (problem, offered) = match (given, self.interviewer, question.default) {
            _ if options.is_empty() => {
                (format!("the cloud offers no {topic} that would do"), labels)
            }
            (Some(given), ..) => {
                let meant = options.iter().filter(|it| (question.is_meant)(it, given));
                match Vec::from_iter(meant.copied()).as_slice() {
                    [only] => return Ok(Some(only)),
                    [] => (
                        format!("{given:?} is no {topic} that would do"),
                        nearest(given, labels),
                    ),
                    several => (
                        format!("{given:?} names more than one {topic}; give an ID"),
                        several.iter().map(label).collect(),
                    ),
                }
            }
            (None, ..) if options.len() == 1 => return Ok(options.first().copied()),
            (None, Some(interviewer), default) => {
                let answer = interviewer.choose(topic, &labels, default.unwrap_or(0));
                return Ok(options.get(answer.ok_or(Error::Interrupted)?).copied());
            }
            (None, None, Some(default)) => return Ok(options.get(default).copied()),
            (None, None, None) => (format!("is needed, to choose the {topic}"), labels),
        };
        self.refuse(flag, problem).offering(offered);
        Ok(None)
    }

    pub(super) fn ask(
        &mut self,
        (topic, flag): (&str, &str),
        given: Option<String>,
        default: Option<String>,
        objection: fn(&str) -> Option<&'static str>,
    ) -> Result<Option<String>, Error> {
        let answer = match (given, self.interviewer) {
            (Some(given), _) => Some(given),
            (None, Some(interviewer)) => {
                Some((interviewer.ask(topic, default, objection)).ok_or(Error::Interrupted)?)
            }
            (None, None) => default,
        };
        let problem = match answer.as_deref().map(objection) {
            Some(None) => return Ok(answer),
            Some(Some(objection)) => objection.to_owned(),
            None => format!("is needed, since the cloud does not tell the {topic}"),
        };
        self.refuse(flag, problem);
        Ok(None)
    }

    fn refuse(&mut self, flag: &str, problem: String) -> &mut Finding {
        let finding = self
            .unsettled
            .push_mut(Finding::error(Check::Input, problem));
        finding.at(&Place::file(flag))
    }

    pub(super) fn failure(self) -> Error {
        Error::Check(Failed(Report {
            findings: self.unsettled,
            skipped: Vec::new(),
        }))
    }
}
