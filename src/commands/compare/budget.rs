//! Budgets: how much worse a score may get, such as `cost=+5%`.

use std::fmt;
use std::str::FromStr;

use crate::base::Span;
use crate::diagnostic::{Error, Result, abridged};
use crate::plan::Plan;

/// The relative difference between two scores that counts as mere rounding.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(crate) struct Budget {
    pub(crate) score: String,
    /// The allowed change, as the user wrote it.
    pub(crate) allowance: String,
    amount: f64,
    unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit {
    /// A percentage of the base's value.
    Percent,
    Seconds,
    /// The score's own unit.
    Plain,
}

/// A score's unit and direction, which follow from its name.
#[derive(Clone, Copy)]
pub(crate) struct ScoreTraits {
    pub(crate) is_seconds: bool,
    more_is_better: bool,
}

impl ScoreTraits {
    pub(crate) fn of(score: &str) -> Self {
        let measure = score.rsplit('.').next().unwrap_or(score);
        Self {
            is_seconds: measure.starts_with("wait")
                || measure.starts_with("latency")
                || measure.starts_with("time") && !measure.starts_with("timeshare"),
            more_is_better: ["served", "arrived"].contains(&measure),
        }
    }

    /// A number that rises as the score gets worse.
    pub(crate) fn badness(self, value: f64) -> f64 {
        if self.more_is_better { -value } else { value }
    }
}

pub(crate) fn are_equal(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a.abs().max(b.abs()).max(1.0)
}

impl Budget {
    /// The worst value that the head may have. A percentage of a base of 0 allows no change.
    pub(crate) fn limit(&self, base: f64) -> f64 {
        base + if self.unit == Unit::Percent { base * self.amount / 100.0 } else { self.amount }
    }

    pub(crate) fn allows(&self, base: f64, head: f64) -> bool {
        let (traits, limit) = (ScoreTraits::of(&self.score), self.limit(base));
        are_equal(head, limit) || traits.badness(head) < traits.badness(limit)
    }

    pub(crate) fn is_relative(&self) -> bool {
        self.unit == Unit::Percent
    }

    /// Refuses a budget that could never be exceeded, or that is in the wrong unit.
    pub(super) fn check(&self, side: &str, plan: &Plan) -> Result<()> {
        if self.score == "cost" && !plan.has_prices() {
            return Err(self.refuse(
                format_args!("nothing in the {side} has a price, so its cost is always 0"),
                "give a workload or a node group a `pricePerHour`, or budget its `podHours`",
            ));
        }
        if self.unit == Unit::Seconds && !ScoreTraits::of(&self.score).is_seconds {
            return Err(self
                .refuse("that score is no time", "give a bare number, or a share such as `+5%`"));
        }
        Ok(())
    }

    pub(super) fn refuse(&self, problem: impl fmt::Display, fix: impl Into<String>) -> Error {
        let flag = format!("--budget {}={}", abridged(&self.score), self.allowance);
        Error::new(format!("`{flag}`: {problem}"), fix)
    }
}

impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str =
            "write it as SCORE=CHANGE, such as `cost=+5%`, `web.waitP99=+2s` or `web.dropped=+0`";
        let (score, allowance) = text.split_once('=').ok_or(FORM)?;
        let (score, allowance) = (score.trim(), allowance.trim());
        let size = allowance.strip_prefix(['+', '-']).unwrap_or(allowance);
        let is_size = |number: &f64| number.is_finite() && number.is_sign_positive();
        let number = |text: &str| text.trim().parse().ok().filter(is_size);
        let (amount, unit) = match (size.strip_suffix('%'), number(size)) {
            (Some(percent), _) => (number(percent).ok_or(FORM)?, Unit::Percent),
            (None, Some(plain)) => (plain, Unit::Plain),
            (None, None) => (Span::parse(size).ok_or(FORM)?.seconds(), Unit::Seconds),
        };
        if size == allowance && amount != 0.0 {
            return Err(
                "a budget is a change from the base, so start it with + or -; a fixed limit belongs in `expect`",
            );
        }
        let amount = if allowance.starts_with('-') { -amount } else { amount };
        Ok(Self { score: score.to_owned(), allowance: allowance.to_owned(), amount, unit })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_holds_up_to_its_limit_and_no_further() {
        for (text, base, limit, beyond) in [
            ("cost=+5%", 200.0, 210.0, 210.01),
            ("cost=-10%", 200.0, 180.0, 180.01),
            ("cost=+10%", 0.3, 0.33, 0.34),
            ("web.waitP99=+1m30s", 10.0, 100.0, 100.01),
            ("web.dropped=+50%", 0.0, 0.0, 0.01),
            ("web.scalings=0", 4.0, 4.0, 5.0),
            ("web.served=-1%", 1000.0, 990.0, 989.0),
        ] {
            let budget: Budget = text.parse().unwrap();
            assert!(budget.allows(base, limit) && !budget.allows(base, beyond), "{text}");
        }
    }

    #[test]
    fn a_doubtful_budget_is_not_guessed() {
        for text in [
            "cost",
            "cost=",
            "cost=5%",
            "cost=+",
            "cost=+-5",
            "cost=+inf",
            "cost=+NaN%",
            "cost=+5x",
        ] {
            assert!(text.parse::<Budget>().is_err(), "{text}");
        }
    }
}
