//! What the report says of one scalable: its patch, its drills, their other cures, and its figures.

use serde::Serialize;

use super::{rows, words};
use crate::commands::drill::cures::{Offer, PatchItem};
use crate::commands::drill::limits::{Doubling, GROWTH, Limit, Limits};
use crate::commands::drill::long_task::{LongTask, SEEDS, Tasks};
use crate::commands::drill::loss::Measure;
use crate::commands::drill::{Assessment, Side};
use crate::diagnostic::{counted, grouped, percent, spoken};
use crate::report::Table;

#[derive(Serialize)]
pub(super) struct Section<'a> {
    pub(super) title: &'a str,
    pub(super) blocks: Vec<Block>,
}

/// A sentence, a list and a table, in that order. Each may be missing.
#[derive(Default, Serialize)]
pub(super) struct Block {
    pub(super) text: String,
    pub(super) items: Vec<String>,
    pub(super) table: Option<Table>,
}

impl<'a> Section<'a> {
    /// The section, unless the scalable was not drilled.
    pub(super) fn of(assessment: &'a Assessment, seeks_cures: bool) -> Option<Self> {
        let Assessment { own, base, .. } = assessment;
        let cost = |base| {
            format!("While all is healthy, the head costs {}.", words::cost(base, own.hours))
        };
        let table = Some(rows::table(assessment));
        let drills =
            Block { text: base.as_ref().map(cost).unwrap_or_default(), table, ..Block::default() };
        let blocks = [Some(drills)].into_iter().chain(patch(assessment)).chain([
            offers(assessment).filter(|_| seeks_cures),
            long_task(assessment),
            limits(assessment),
        ]);
        let (title, blocks) = (&own.suite.scalable.title, blocks.flatten().collect());
        (!own.outcomes.is_empty()).then_some(Self { title, blocks })
    }
}

fn patch(assessment: &Assessment) -> [Option<Block>; 2] {
    let Assessment { own, cures, patched: Some(patched), .. } = assessment else {
        return [None, None];
    };
    let item = |PatchItem { change, second, .. }: &PatchItem| {
        let second = second.as_ref().map(|offer| {
            let (changes, cost) = (words::changes(&offer.changes), words::price(own, offer));
            format!(" If your chart can't, {changes}: that cures the same drills, and a healthy run costs {cost}.")
        });
        format!("{}.{}", words::capitalized(&words::explained(change)), second.unwrap_or_default())
    };
    let text =
        format!("The patch cures the {} marked *:", counted(cures.cured.len() as u64, "drill"));
    let extra = patched.iter().zip(&own.outcomes).map(|(after, before)| after.hours - before.hours);
    let cost = format!(
        "With it, a healthy run costs {}, and a fault up to {} more than today.",
        words::cost(own, cures.hours),
        words::hours(own, extra.fold(0.0, f64::max))
    );
    let changes = Block { text, items: cures.patch.iter().map(item).collect(), table: None };
    [Some(changes), Some(Block { text: cost, ..Block::default() })]
}

/// The harm that the patch leaves, and the cures for it.
fn offers(assessment: &Assessment) -> Option<Block> {
    let Assessment { own, cures, patched, .. } = assessment;
    let is_left = |drill: &usize| own.outcomes[*drill].is_harmed() && !cures.cured.contains(drill);
    let left = Vec::from_iter((0..own.outcomes.len()).filter(is_left));
    let outcomes = patched.as_ref().unwrap_or(&own.outcomes);
    let worst = left.iter().map(|drill| outcomes[*drill].loss.share()).reduce(f64::max)?;
    let (count, worst) = (counted(left.len() as u64, "drill"), words::lost(own, worst));
    let mut text = match patched {
        Some(_) => format!("The patch leaves harm in {count}, and at worst it still {worst}."),
        None => format!("No setting that is free while all is healthy cures the harm in {count}."),
    };
    text += match (&cures.offers[..], patched) {
        ([], _) => {
            " No dearer setting that was tried cures any of that without harming another drill."
        }
        (_, Some(_)) => " These cures come at a price, on top of the patch:",
        (_, None) => " These cures come at a price:",
    };
    let item = |(index, offer): (usize, &Offer)| {
        let (letter, count) = (words::letter(index), counted(offer.cured.len() as u64, "drill"));
        let changes = Vec::from_iter(offer.changes.iter().map(words::explained)).join("; and ");
        let cost = words::price(own, offer);
        format!("Cure {letter}, for {count}: {changes}. A healthy run then costs {cost}.")
    };
    Some(Block { text, items: cures.offers.iter().enumerate().map(item).collect(), table: None })
}

fn long_task(Assessment { own, long_task, base_long_task, .. }: &Assessment) -> Option<Block> {
    let LongTask { length, grace_period, today, cure, .. } = long_task.as_ref()?;
    let killed =
        |tasks: &Tasks| if tasks.killed > 0.0 { grouped(tasks.killed) } else { "none".to_owned() };
    let mut text = format!(
        "If a task takes {} and the grace period is {}, the scale-downs from the peak kill {} of {}, in the worst of {SEEDS} runs.",
        spoken(length.seconds()),
        spoken(grace_period.seconds()),
        killed(today),
        counted(today.arrived as u64, "task")
    );
    if let Some(base) = base_long_task {
        let grace_period = spoken(base.grace_period.seconds());
        text += &format!(" In the base, with {grace_period}, they kill {}.", killed(&base.today));
    }
    if let Some((assignment, cured)) = cure {
        text += &format!(
            " Each starts again from nothing. With `{} --task-length {length}`, they kill {}, and that run costs {}.",
            assignment.flag(),
            killed(cured),
            words::cost_beside(own, today.hours, cured.hours)
        );
        if assignment.path.ends_with(".gracePeriod") {
            text += " In a manifest, that is the pods' `terminationGracePeriodSeconds`.";
        }
    }
    if own.suite.survey.given.task_length.is_none() {
        text += " That length is assumed; `--task-length` gives your longest task.";
    }
    text +=
        " The trigger follows the load here. A real queue's length swings, which can kill more.";
    Some(Block { text, ..Block::default() })
}

fn limits(assessment: &Assessment) -> Option<Block> {
    let Assessment { own, base, .. } = assessment;
    let Limits { from, .. } = own.limits.as_ref()?;
    let (ours, theirs) = (figures(own), base.as_ref().map(figures).unwrap_or_default());
    let item = |((label, figure), before): (Figure, Figure)| {
        let figure = figure?;
        let before = before.1.map(|before| match before == figure {
            true => ", as in the base".to_owned(),
            false => format!(" (the base: {before})"),
        });
        Some(format!("{label}: {figure}{}.", before.unwrap_or_default()))
    };
    let losing = match own.suite.measure() {
        Measure::Dropped => " and dropping nothing",
        Measure::Pending => " and leaving no pod pending",
        Measure::Overdue => " and leaving no pod overdue",
        Measure::Missing => "",
    };
    let text = format!(
        "Its limits with no fault, starting from {}{losing}:",
        counted(*from, words::things(own).0)
    );
    Some(Block {
        text,
        items: ours.into_iter().zip(theirs).filter_map(item).collect(),
        table: None,
    })
}

/// A limit's label, and its figure if it has one.
type Figure = (&'static str, Option<String>);

fn figures(side: &Side) -> [Figure; 3] {
    let limits = side.limits.as_ref();
    // Rounding down keeps the figure true.
    let more = |share: f64| format!("+{}", percent((share * 100.0 + 1e-9).floor() / 100.0));
    let figure = |limit, unit: &str, none: String| match limit {
        Limit::None => none,
        Limit::Found(share) => format!("{}{unit}", more(share)),
        Limit::AtLeast(share) => format!("at least {}{unit}", more(share)),
        Limit::Maximum(share) => {
            format!("{}, which is all that its maximum can serve", more(share))
        }
    };
    let step = |limit| figure(limit, "", "none, since it falls behind at a steady load".to_owned());
    let growth =
        |limit| figure(limit, " a minute", format!("less than {} a minute", more(GROWTH.0)));
    let doubling = |limits: &Limits| match limits.doubling {
        Doubling::Takes(time) => spoken(time.seconds()),
        Doubling::NotWithin(time) => format!("more than {}", spoken(time.seconds())),
        Doubling::PastMaximum(max) => {
            format!("never, since it stops at {}", counted(max, words::things(side).0))
        }
    };
    [
        ("The sudden step in load that it absorbs", limits.and_then(|it| it.step).map(step)),
        ("The steady growth that it follows", limits.and_then(|it| it.growth).map(growth)),
        ("The time that it takes to double", limits.map(doubling)),
    ]
}
