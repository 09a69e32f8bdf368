//! What a workload's manifest says of replacing and stopping its pods.

use super::object::Object;
use crate::base::Span;
use crate::control::WorkloadKind;
use crate::control::rollout::{Allowances, Amount, Strategy, Update};
use crate::diagnostic::{Result, Warning, WarningKind};
use crate::document::Field;
use crate::document::yaml::ScalarKind;

pub(crate) const DEFAULT_GRACE_PERIOD: Span = Span::from_seconds(30);
/// The keys of a workload's `spec` that [`read_strategy`] reads.
pub(crate) const STRATEGY_KEYS: [&str; 3] = ["strategy", "updateStrategy", "minReadySeconds"];

/// Reads the strategy in a Deployment's or a StatefulSet's `spec`, which may be absent.
pub(crate) fn read_strategy(spec: &Field, kind: WorkloadKind) -> Result<Strategy> {
    let update = match kind {
        WorkloadKind::StatefulSet => of_stateful_set(&spec.get("updateStrategy")?)?,
        _ => of_deployment(&spec.get("strategy")?)?,
    };
    let min_ready = spec.optional("minReadySeconds", seconds)?.unwrap_or_default();
    Ok(Strategy { update, min_ready })
}

impl Object {
    /// The `terminationGracePeriodSeconds` of a workload's or a ScaledJob's pods.
    pub(crate) fn grace_period_field(&self) -> Result<Field<'_>> {
        self.pod_template()?.unwrap_or(self.root()).dig(&["spec", "terminationGracePeriodSeconds"])
    }

    /// Warns of the keys in a strategy that the API server drops, which leaves the default in force.
    pub(super) fn warn_of_strays_in_strategy(&self, warnings: &mut Vec<Warning>) -> Result<()> {
        let (key, settings) = match self.kind.as_str() {
            "Deployment" => ("strategy", ["maxSurge", "maxUnavailable"]),
            "StatefulSet" => ("updateStrategy", ["partition", "maxUnavailable"]),
            _ => return Ok(()),
        };
        let strategy = self.root().dig(&["spec", key])?;
        if strategy.is_map() {
            strategy.warn_of_others(&["type", "rollingUpdate"], warnings)?;
            let rolling = Some(strategy.get("rollingUpdate")?).filter(Field::is_map);
            rolling.map_or(Ok(()), |rolling| rolling.warn_of_others(&settings, warnings))?;
        }
        Ok(())
    }

    /// The warning that a StatefulSet asks to replace several pods at a time, if it does.
    pub(crate) fn ignored_max_unavailable(&self) -> Result<Option<Warning>> {
        if self.kind != "StatefulSet" {
            return Ok(None);
        }
        let field =
            self.root().dig(&["spec", "updateStrategy", "rollingUpdate", "maxUnavailable"])?;
        let message = format!(
            "The rollout of {} replaces one pod at a time here. A cluster heeds a StatefulSet's `maxUnavailable` only if its `MaxUnavailableStatefulSet` feature gate is on.",
            self.title()
        );
        let fix = "if your cluster has that gate on, expect a shorter rollout with fewer ready pods, and check that by other means";
        let is_ignored = field.scalar().is_some_and(|(amount, _)| amount != "1");
        Ok(is_ignored.then(|| field.warning(WarningKind::NotModelled, message, fix)))
    }

    pub(crate) fn grace_period(&self) -> Result<Span> {
        let field = self.grace_period_field()?;
        if field.is_present() { seconds(&field) } else { Ok(DEFAULT_GRACE_PERIOD) }
    }
}

fn of_deployment(strategy: &Field) -> Result<Update> {
    let settings = strategy.get("rollingUpdate")?;
    if !is_rolling(strategy, "Recreate")? {
        return Ok(Update::Recreate);
    }
    let amount = |key, default| settings.optional(key, read_amount).map(|it| it.unwrap_or(default));
    let Allowances { surge, unavailable } = Allowances::DEFAULT;
    let (surge, unavailable) = (amount("maxSurge", surge)?, amount("maxUnavailable", unavailable)?);
    let field = settings.get("maxUnavailable")?;
    match (surge, unavailable) {
        (_, Amount::Percent(101..)) => Err(field.expected("100% at most", "lower it")),
        (Amount::Pods(0) | Amount::Percent(0), Amount::Pods(0) | Amount::Percent(0)) => {
            Err(field
                .refuse("`maxSurge` is 0 too, which the API server refuses", "raise one of them"))
        }
        _ => Ok(Update::Rolling(Allowances { surge, unavailable })),
    }
}

/// Reads a StatefulSet's strategy. Its `maxUnavailable` is left out, since that is behind a feature
/// gate which is off in Kubernetes 1.34.
fn of_stateful_set(strategy: &Field) -> Result<Update> {
    if !is_rolling(strategy, "OnDelete")? {
        return Ok(Update::OnDelete);
    }
    let partition = strategy.get("rollingUpdate")?.optional("partition", |it| it.api_count(0))?;
    Ok(Update::ByOrdinal { partition: partition.unwrap_or(0) })
}

/// Whether the `type` is `RollingUpdate`, and not the one `other` that the kind has.
fn is_rolling(strategy: &Field, other: &str) -> Result<bool> {
    let kind = strategy.get("type")?;
    let is_rolling = !kind.is_present()
        || kind.scalar().is_some_and(|(text, _)| text.is_empty())
        || kind.choice(&[("RollingUpdate", true), (other, false)])?;
    if !is_rolling {
        let problem =
            format_args!("the `type` is {other}, and the API server refuses the two together");
        strategy
            .get("rollingUpdate")?
            .forbid(problem, "remove it, or set it to `null` in a patch")?;
    }
    Ok(is_rolling)
}

pub(super) fn read_amount(field: &Field) -> Result<Amount> {
    let is_text = |(text, kind): (&str, _)| kind == ScalarKind::Text || text.ends_with('%');
    if !field.scalar().is_some_and(is_text) {
        return field.api_count(0).map(Amount::Pods);
    }
    let fix = "write it like `1`, without quotes, or like `25%`";
    field.parsed("a count or a whole percentage", fix, |text| {
        text.strip_suffix('%')?.parse().ok().map(Amount::Percent)
    })
}

fn seconds(field: &Field) -> Result<Span> {
    Ok(Span::from_seconds(field.api_count(0)?.into()))
}
