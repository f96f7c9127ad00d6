//! One server, as seen from inside.

use std::fmt::Display;
use std::sync::Mutex;

use tokio_util::sync::CancellationToken;

use crate::cloud::Instance;
use crate::lock::lock;

const MAX_HOSTNAME_LENGTH: usize = 63;

pub(crate) struct Host {
    pub instance: Instance,
    /// Cancelled while the server is stopped.
    power: Mutex<CancellationToken>,
    trouble: Mutex<Option<String>>,
}

impl Host {
    pub(crate) fn new(instance: Instance, power: CancellationToken) -> Self {
        Self {
            instance,
            power: Mutex::new(power),
            trouble: Mutex::default(),
        }
    }

    pub(crate) fn power(&self) -> CancellationToken {
        lock(&self.power).clone()
    }

    pub(crate) fn is_running(&self) -> bool {
        !lock(&self.power).is_cancelled()
    }

    pub(super) fn halt(&self) {
        self.say("powering off");
        lock(&self.power).cancel();
    }

    pub(super) fn restart(&self, power: CancellationToken) {
        self.say("started again; user data is read only at the first boot");
        *lock(&self.power) = power;
    }

    pub(crate) fn say(&self, line: impl Display) {
        self.instance.console.log(format!("simulated node: {line}"));
    }

    /// Notes why the server is not a node yet, and says so once.
    pub(crate) fn set_trouble(&self, trouble: Option<String>) {
        let mut known = lock(&self.trouble);
        if let Some(new) = trouble.as_ref().filter(|_| trouble != *known) {
            self.say(new);
        }
        *known = trouble;
    }

    pub(super) fn trouble(&self) -> Option<String> {
        let trouble = lock(&self.trouble).clone()?;
        Some(format!(
            "the server {} is not a node: {trouble}",
            self.instance.name
        ))
    }
}

/// What Nova makes of a server's name.
pub(super) fn hostname(instance: &Instance) -> String {
    let letters = instance.name.chars().filter_map(|letter| match letter {
        ' ' | '_' | '.' | '-' => Some('-'),
        _ => letter
            .is_ascii_alphanumeric()
            .then_some(letter.to_ascii_lowercase()),
    });
    let hostname: String = letters.take(MAX_HOSTNAME_LENGTH).collect();
    hostname.trim_matches('-').to_owned()
}
