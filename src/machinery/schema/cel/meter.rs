//! What evaluation may cost.
//!
//! The limits are kube-apiserver's. Its unit, about one variable, field or call, is ten ticks here,
//! so that the steps which it does not count can cost one.

pub(super) const UNIT: usize = 10;
const RULE_LIMIT: usize = 1_000_000 * UNIT;
const OBJECT_LIMIT: usize = 10_000_000 * UNIT;

#[derive(Debug, thiserror::Error)]
pub(in crate::schema) enum Fault {
    #[error("operation cancelled: actual cost limit exceeded")]
    RuleCost,
    #[error(
        "validation failed due to running out of cost budget, no further validation rules will be run"
    )]
    ObjectCost,
    #[error("no such overload")]
    Overload,
    #[error("{0}")]
    Failed(String),
}

pub(super) type Outcome<T> = Result<T, Fault>;

/// What the rules of one object have spent.
#[derive(Default)]
pub(in crate::schema) struct Meter {
    spent: usize,
    before_this_rule: usize,
}

impl Meter {
    pub(super) fn begin_rule(&mut self) {
        self.before_this_rule = self.spent;
    }

    pub(super) fn charge(&mut self, ticks: usize) -> Outcome<()> {
        self.spent = self.spent.saturating_add(ticks);
        if self.spent - self.before_this_rule > RULE_LIMIT {
            Err(Fault::RuleCost)
        } else if self.spent > OBJECT_LIMIT {
            Err(Fault::ObjectCost)
        } else {
            Ok(())
        }
    }
}

impl Fault {
    pub(super) fn failed(why: &str) -> Self {
        Self::Failed(why.to_owned())
    }

    pub(in crate::schema) fn is_about_cost(&self) -> bool {
        matches!(self, Self::RuleCost | Self::ObjectCost)
    }
}
