//! Two versions of a scenario on the same seeds.

use std::collections::BTreeSet;

use super::budget::{Budget, ScoreTraits, are_equal};
use super::gaps;
use crate::advice::Review;
use crate::analysis::Record;
use crate::batch::{CompiledScenario, ExpectationOverSeeds, SeedRun, Seeds, Workers};
use crate::diagnostic::{Result, WarningKind, suggestion};
use crate::manifest::Manifests;
use crate::plan::Plan;
use crate::scenario::{Documents, SettingChange};

/// The results of the base (before a change) and the head (after it), side by side.
pub(crate) struct Comparison {
    pub(crate) base: Side,
    pub(crate) head: Side,
    /// The seeds that both sides run, starting from the base's own.
    pub(crate) seeds: Seeds,
    /// All that differs between the sides.
    pub(crate) changes: Vec<SettingChange>,
    /// For each change, whether the head scores the same without it.
    pub(crate) idle: Vec<bool>,
    /// The scores of hours that changed, and that the cost leaves out.
    pub(crate) unpriced: Vec<String>,
    /// Whether a change that can't be simulated or priced is a failure.
    pub(crate) fails_on_gaps: bool,
    /// Every score of either side, in name order.
    pub(crate) scores: Vec<Difference>,
    pub(crate) budgets: Vec<BudgetCheck>,
    /// Notes on differences that make the sides less comparable than they seem.
    pub(crate) caveats: Vec<String>,
}

pub(crate) struct Side {
    pub(crate) checks: Vec<ExpectationOverSeeds>,
    /// The run on the first seed where the head fails an expectation, or else on the first seed.
    pub(crate) record: Record,
}

/// One score in the base and in the head.
pub(crate) struct Difference {
    pub(crate) name: String,
    pub(crate) base: Option<Spread>,
    pub(crate) head: Option<Spread>,
    /// The head's value minus the base's, seed by seed.
    pub(crate) change: Option<Spread>,
    pub(crate) is_same: bool,
}

/// The mean and the worst of a value over the seeds.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    pub(crate) mean: f64,
    pub(crate) worst: f64,
    pub(crate) worst_seed: u64,
}

/// A budget, with the means of its score in the base and in the head.
pub(crate) struct BudgetCheck {
    pub(crate) budget: Budget,
    pub(crate) base: f64,
    pub(crate) head: f64,
}

/// What the head is held to.
pub(crate) struct Gate<'a> {
    pub(crate) seeds: u32,
    pub(crate) budgets: &'a [Budget],
    pub(crate) fails_on_gaps: bool,
}

impl Comparison {
    /// Runs both sides. `charts` are the manifests that were swapped into each side.
    pub(crate) fn of(
        [mut base, mut head]: [Documents; 2],
        charts: [Option<&Manifests>; 2],
        Gate { seeds, budgets, fails_on_gaps }: Gate,
        workers: &Workers,
    ) -> Result<Self> {
        Documents::pair(&mut base, &mut head);
        let base = CompiledScenario::new(base).map_err(|error| error.within("in the base"))?;
        let mut head = CompiledScenario::new(head).map_err(|error| error.within("in the head"))?;
        let changes = head.documents.changes_since(&base.documents, &head.plan, charts)?;
        // Compiling sees neither the base's scenario nor what was left out of the charts.
        head.warnings.retain(|warning| warning.kind != WarningKind::ChangeNotSimulated);
        head.warnings.extend(changes.iter().filter_map(SettingChange::warning).cloned());
        for budget in budgets {
            budget.check("base", &base.plan)?;
            budget.check("head", &head.plan)?;
        }
        let seeds =
            Seeds::new(base.plan.seed, seeds, base.plan.is_random() || head.plan.is_random());
        let (before, after) = (base.run_seeds(seeds, workers)?, head.run_seeds(seeds, workers)?);
        let mut scores = differences(&before, &after);
        let budgets =
            budgets.iter().map(|budget| BudgetCheck::of(budget, &scores)).collect::<Result<_>>()?;
        if !base.plan.has_prices() && !head.plan.has_prices() {
            scores.retain(|score| score.name != "cost");
        }
        let checks = ExpectationOverSeeds::all(&after);
        let shown = seeds.first_failing(&checks).unwrap_or(seeds.first);
        Ok(Self {
            idle: gaps::idle(&changes, &head, (&after, seeds), workers),
            unpriced: gaps::unpriced(&head.plan, &scores),
            changes,
            fails_on_gaps,
            caveats: caveats(&base.plan, &head.plan),
            base: Side { checks: ExpectationOverSeeds::all(&before), record: base.record(shown)? },
            head: Side {
                checks,
                record: Review::of_warnings(&head.documents, head.record(shown)?),
            },
            seeds,
            scores,
            budgets,
        })
    }

    /// Whether the head meets its expectations and the budgets. The base's failures do not count.
    pub(crate) fn passed(&self) -> bool {
        self.head.checks.iter().all(ExpectationOverSeeds::passed)
            && self.budgets.iter().all(BudgetCheck::passed)
            && !(self.fails_on_gaps && self.gaps() > 0)
    }

    /// The number of changes that can't be simulated or priced.
    pub(crate) fn gaps(&self) -> usize {
        self.changes.iter().filter_map(SettingChange::warning).count() + self.unpriced.len()
    }

    /// Each expectation in the base and in the head, matched by name.
    pub(crate) fn checks(&self) -> Vec<[Option<&ExpectationOverSeeds>; 2]> {
        let mut unmatched: Vec<&ExpectationOverSeeds> = self.base.checks.iter().collect();
        let mut pairs = Vec::new();
        for head in &self.head.checks {
            let name = head.expectation.name();
            let twin = unmatched.iter().position(|base| base.expectation.name() == name);
            pairs.push([twin.map(|index| unmatched.remove(index)), Some(head)]);
        }
        pairs.extend(unmatched.into_iter().map(|base| [Some(base), None]));
        pairs
    }
}

impl BudgetCheck {
    fn of(budget: &Budget, scores: &[Difference]) -> Result<Self> {
        let Some(score) = scores.iter().find(|score| score.name == budget.score) else {
            let names = scores.iter().map(|score| score.name.as_str());
            return Err(budget.refuse("there is no such score", suggestion(&budget.score, names)));
        };
        match (score.base, score.head) {
            (Some(base), Some(head)) => {
                Ok(Self { budget: budget.clone(), base: base.mean, head: head.mean })
            }
            _ => Err(budget.refuse("only one side has that score", "budget one that both have")),
        }
    }

    pub(crate) fn passed(&self) -> bool {
        self.budget.allows(self.base, self.head)
    }
}

fn differences(base: &[SeedRun], head: &[SeedRun]) -> Vec<Difference> {
    let names: BTreeSet<&String> = base[0].scores.keys().chain(head[0].scores.keys()).collect();
    let difference = |name: &String| {
        let values = |runs: &[SeedRun]| -> Option<Vec<f64>> {
            runs.iter().map(|run| run.scores.get(name).copied()).collect()
        };
        let spread = |values: &Vec<f64>| {
            let badness = |index: &usize| ScoreTraits::of(name).badness(values[*index]);
            let worse =
                |worst, other| if badness(&other) > badness(&worst) { other } else { worst };
            let worst = (0..values.len()).fold(0, worse);
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            Spread { mean, worst: values[worst], worst_seed: base[worst].seed }
        };
        let (before, after) = (values(base), values(head));
        let change = |(before, after): (&f64, &f64)| {
            if are_equal(*before, *after) { 0.0 } else { after - before }
        };
        let changes: Option<Vec<f64>> = (before.as_ref().zip(after.as_ref()))
            .map(|(before, after)| before.iter().zip(after).map(change).collect());
        Difference {
            name: name.clone(),
            base: before.as_ref().map(spread),
            head: after.as_ref().map(spread),
            change: changes.as_ref().map(spread),
            is_same: changes.is_some_and(|changes| changes.iter().all(|change| *change == 0.0)),
        }
    };
    names.into_iter().map(difference).collect()
}

fn caveats(base: &Plan, head: &Plan) -> Vec<String> {
    let seed = (base.seed != head.seed).then(|| {
        format!("The head's own seed, {}, is not used: both sides run on the base's.", head.seed)
    });
    let window = ((base.warm, base.end) != (head.warm, head.end)).then(|| {
        format!(
            "The base is scored from {} to {} and the head from {} to {}, so their totals are not comparable.",
            base.warm, base.end, head.warm, head.end
        )
    });
    seed.into_iter().chain(window).collect()
}
