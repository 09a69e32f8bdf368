//! A quantile that stops at the bound of its histogram's last bucket.

use super::Context;
use crate::analysis::metric_reading::{MetricReading, Status};
use crate::diagnostic::{WarningKind, spoken};
use crate::plan::GaugeOrigin;

pub(super) fn sync(context: &mut Context, readings: &[MetricReading]) {
    let (now, plan) = (context.now, context.plan);
    for reading in readings.iter().filter(|reading| reading.status == Status::Read) {
        let gauge = &plan.gauges[reading.gauge];
        if let GaugeOrigin::Source(source) = gauge.measures
            && let Some(statistic) = &plan.sources[source].statistic
            && let Some(last) =
                statistic.bounds().last().filter(|last| reading.value == Some(**last))
        {
            context.warn(WarningKind::QuantileCapped, &gauge.location, |name| {
                let message = format!("At {now:#}, `{}` of {name} read {}, which is the bound of its last bucket: however slow the requests are, a histogram's quantile goes no higher.", gauge.label, spoken(*last));
                (message, "give the histogram a bucket above the longest timeout, and list it in the source's `buckets`")
            });
        }
    }
}
