//! The rarer settings of a ScaledObject and a ScaledJob, which no oracle foresees.

use serde_json::json;

use super::app::{App, Change};
use super::autoscaler::{Scaler, SecondMetric};
use super::choices::Choices;

impl App {
    /// Uses only what that minor version of KEDA has.
    pub(super) fn draw_rare_settings(&mut self, keda: u32, duration: u32, choices: &Choices) {
        let Some(autoscaler) = self.autoscaler.as_mut().filter(|_| keda >= 14) else { return };
        match autoscaler.scaler {
            Scaler::Hpa => {}
            Scaler::Object => {
                autoscaler.more = json!({"initialCooldownPeriod": choices.pick(&[0, 100])});
                if choices.one_in(2) {
                    autoscaler.second_metric = Some(SecondMetric::Steady);
                    autoscaler.more["advanced"]["scalingModifiers"] = json!({
                        "formula": choices.pick(&["load + steady", "load > 50 ? load * 2 : steady"]),
                        "target": autoscaler.target.to_string(),
                        "activationTarget": choices.pick(&["0", "15"]),
                    });
                }
                let switches = ["paused-scale-in", "paused-scale-out", "force-activation"];
                let flip = || {
                    let change = Change::Switch(choices.pick(&switches), !choices.one_in(3));
                    (choices.seconds(0..=duration - 1), change)
                };
                let most = if keda >= 18 { 2 } else { 0 };
                self.changes.extend(choices.several::<_, Vec<_>>(0..=most, flip));
            }
            Scaler::Job => {
                autoscaler.second_metric = choices.one_in(2).then_some(SecondMetric::Steady);
                autoscaler.more = json!({
                    "rollout": {"strategy": choices.one_in(2).then_some("gradual")},
                    "scalingStrategy": {
                        "multipleScalersCalculation": choices.pick(&["max", "min", "sum", "avg"]),
                        "pendingPodConditions": choices.one_in(2).then_some(["PodScheduled"]),
                    },
                });
                if choices.one_in(3) {
                    autoscaler.strategy = "custom";
                    let strategy = &mut autoscaler.more["scalingStrategy"];
                    strategy["customScalingQueueLengthDeduction"] = choices.within(0..=2).into();
                    strategy["customScalingRunningJobPercentage"] =
                        choices.pick(&["1", "0.5"]).into();
                }
            }
        }
    }
}
