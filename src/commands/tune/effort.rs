//! How many candidates a search may try. Single requests can make one run take a thousand times as
//! long as a fluid's.

use crate::plan::Plan;

/// The candidates of a search whose runs are quick.
const FULL_BUDGET: u64 = 1_000;
/// The fewest candidates with which a search still finds its way.
const LEAST_BUDGET: u64 = 30;
/// The fewest further candidates that a partial search of quick runs may try at each later stage.
const LEAST_EXTRA: u64 = 50;
/// The requests that a search may simulate in all, if its least budget allows.
const REQUESTS: f64 = 150e6;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The most candidates to try, unless `--budget` is given.
    pub(super) budget: u64,
}

impl Effort {
    pub(super) fn of(plan: &Plan, seeds: usize) -> Self {
        let in_a_run: f64 = plan.expected_requests().iter().map(|(_, requests)| requests).sum();
        let affordable = REQUESTS / (in_a_run * seeds as f64).max(1.0);
        Self { budget: (affordable as u64).clamp(LEAST_BUDGET, FULL_BUDGET) }
    }

    /// Whether runs are so slow that each one counts.
    pub(super) fn is_sparing(self) -> bool {
        self.budget < FULL_BUDGET
    }

    /// The number of candidates that are checked at a time. The first safe one wins, so the rest of
    /// its batch only helps a partial search on its way. The number of threads must change no
    /// result, and so plays no part.
    pub(super) fn batch(self, is_partial: bool) -> usize {
        match is_partial {
            _ if self.is_sparing() => 2,
            true => 8,
            false => 4,
        }
    }

    /// The further candidates that a partial search may try at each later stage.
    pub(super) fn extra(self, tried: u64) -> u64 {
        tried.max(if self.is_sparing() { LEAST_BUDGET } else { LEAST_EXTRA })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Documents;

    #[test]
    fn the_budget_falls_as_a_candidates_requests_rise() {
        let budget = |rate: u32, seeds| {
            let serves = "{arrivals: load, serviceTime: 1s}";
            let yaml = format!(
                "{{duration: 1000s, signals: {{load: {rate}}}, workloads: {{web: {{serves: {serves}}}}}}}"
            );
            let (plan, _) = Documents::from_yaml(&yaml).unwrap().compile().unwrap();
            Effort::of(&plan, seeds).budget
        };
        assert_eq!([budget(0, 1), budget(150, 1)], [1_000, 1_000]);
        assert_eq!([budget(1_500, 1), budget(1_500, 2), budget(50_000, 1)], [100, 50, 30]);
    }
}
