//! The signal that drives one workload.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::choices::Choices;
use super::requests::LOG;

#[derive(Clone)]
pub(crate) struct Load {
    pub(crate) shape: Shape,
    /// The values of steps or a ramp, by time.
    pub(crate) points: BTreeMap<u32, f64>,
    /// A key such as `noise`, and its value.
    pub(crate) modifier: Option<(&'static str, Value)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Steps,
    Ramp,
    Sine {
        max: u32,
        period: u32,
    },
    /// The rate of the rows of [`LOG`], in buckets of this length.
    Replay {
        bucket: u32,
    },
}

impl Load {
    /// Steps with no modifier.
    pub(crate) fn draw_steps(duration: u32, choices: &Choices) -> Self {
        let value = || match choices.within(0..=4) {
            0 => 0.0,
            1 => choices.pick(&[20.0, 7.7, 100.0, 250.0]),
            _ => choices.within(1..=choices.pick(&[100, 400])).into(),
        };
        let most = (duration / 75).clamp(4, 16);
        let points = choices.several(1..=most, || (choices.seconds(0..=duration), value()));
        Self { shape: Shape::Steps, points, modifier: None }
    }

    pub(super) fn draw(duration: u32, choices: &Choices) -> Self {
        let shape = match choices.within(0..=5) {
            0..=3 => Shape::Steps,
            4 => Shape::Ramp,
            _ => Shape::Sine { max: choices.within(1..=400), period: choices.seconds(60..=900) },
        };
        let modifier = choices.one_in(2).then(|| {
            choices.pick(&[
                ("repeat", json!(100)),
                ("spikes", json!({"at": 30, "for": 10, "every": 95, "height": 200})),
                ("noise", json!({"spread": "30%", "every": choices.pick(&[20, 10])})),
                ("poisson", json!(choices.pick(&[13, 3]))),
                ("bursts", json!({"every": 120, "for": 7, "times": 9})),
            ])
        });
        Self { shape, modifier, ..Self::draw_steps(duration, choices) }
    }

    pub(super) fn replay(&mut self, choices: &Choices) {
        self.shape = Shape::Replay { bucket: choices.pick(&[10, 7, 60]) };
    }

    pub(super) fn signal(&self) -> Value {
        let mut signal = match self.shape {
            Shape::Steps => json!({"steps": self.points}),
            Shape::Ramp => json!({"ramp": self.points}),
            Shape::Sine { max, period } => {
                json!({"sine": {"min": 0, "max": max, "period": period}})
            }
            Shape::Replay { bucket } => {
                json!({"file": LOG, "rows": "requests", "bucket": bucket, "scale": 40})
            }
        };
        if let Some((key, value)) = &self.modifier {
            signal[key] = value.clone();
        }
        signal
    }
}
