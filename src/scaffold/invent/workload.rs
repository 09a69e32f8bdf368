//! A load for an autoscaled workload. It is counted in pods' worth: at a load of 8, each metric is
//! at its target with 8 pods.

use jiff::SignedDuration;

use super::dial::{Dial, Driver};
use super::metrics::{HEADROOM, Load, backends, metrics, needs_source};
use super::usage::Capacity;
use super::{Brief, InventedScenario, MINUTE, Moment, RAMP, minute};
use crate::base::Span;
use crate::control::cron::Window;
use crate::control::hpa::Settings;
use crate::control::keda::Scaler;
use crate::diagnostic::{counted, grouped, significant, spoken};
use crate::document::yaml::{Node, map};
use crate::manifest::{Autoscaler, Origin};
use crate::scaffold::survey::{Scalable, ScaledWorkload};
use crate::scenario::compile::DEFAULT_START;

/// The peak's share of the maximum, which leaves room for a fault to push the count up.
const PEAK: f64 = 0.8;
const MOST_PODS_ADDED: u32 = 500;
/// The wait after which work is dropped, if nothing says.
pub(crate) const TIMEOUT: Span = Span::from_seconds(30);
const LONGEST_FAULT: Span = Span::from_seconds(3 * 3_600);

pub(super) fn assumptions_of_any_load() -> [String; 2] {
    [
        "The load rises from minute 10 to minute 20. Every metric follows it, CPU and memory too. A Prometheus is scraped every 15 seconds and takes its window from the query, and any other source averages a total over a minute. A Prometheus that is down also loses its scrapes, and so does the source of an HPA.".to_owned(),
        format!("One pod's worth of load puts one pod on its target. Work that waits {} is dropped.", spoken(TIMEOUT.seconds())),
    ]
}

/// The length of a fault, which outlasts the scale-down window and the cooldown to show their end.
pub(super) fn fault_length(scaled: &ScaledWorkload) -> Span {
    let manifest = scaled.autoscaler();
    let window = manifest.behavior.as_ref().map(|behavior| behavior.down.window);
    let window = window.unwrap_or(Settings::default().downscale_stabilization);
    let cooldown =
        manifest.keda.as_ref().filter(|_| manifest.jobs.is_none() && range(manifest).0 == 0);
    (window.max(cooldown.map_or(Span::ZERO, |keda| keda.cooldown)) + MINUTE.times(5))
        .min(LONGEST_FAULT)
}

/// The load before the rise, and at the peak.
fn range(manifest: &Autoscaler) -> (u32, u32) {
    // The HPA undoes any idle count but 0.
    let sleeps = manifest.idles_at_zero();
    let (floor, least, most) = match manifest.jobs {
        Some(jobs) => (0, 0, jobs.room.max(1)),
        None if sleeps && manifest.metrics.iter().any(|it| it.is_trigger()) => {
            (0, manifest.min, manifest.max)
        }
        None => (manifest.min, manifest.min, manifest.max),
    };
    let peak = (f64::from(most) * PEAK).round() as u32;
    (floor, peak.clamp(least + 1, least + MOST_PODS_ADDED).min(most))
}

impl InventedScenario {
    pub(super) fn add_workload(
        &mut self,
        scalable: &Scalable,
        scaled: &ScaledWorkload,
        brief: Brief,
    ) {
        let (name, like) = (&scalable.name, brief.like.and_then(Scalable::workload));
        let (manifest, sizer) = (scaled.autoscaler(), like.unwrap_or(scaled).autoscaler());
        let ((floor, peak), has_jobs) = (range(sizer), manifest.jobs.is_some());
        let peak = brief.given.peak.unwrap_or(peak);
        let floor = floor.min(peak);
        if let Some((refusal, version)) = scaled.outdated.as_ref().zip(scalable.keda()) {
            self.assume(scalable, format!("KEDA {version} or older, since {refusal}."));
        }
        self.follow_cron(scalable, scaled);
        let startup = brief.given.startup.unwrap_or(brief.startup().max(scaled.pod.probe_delay));
        if startup > brief.startup() {
            let wait = spoken(startup.seconds());
            self.assume(
                scalable,
                format!("A pod is ready after {wait}, since its probes wait that long."),
            );
        }
        let mut entry = map! {startup: startup};
        // An HPA of its own may wake only a workload that it took to zero itself.
        let first_pods = if manifest.keda.is_none() { floor.max(1) } else { floor };
        if has_jobs {
            entry.merge(&map! {jobDuration: MINUTE.times(2)});
            self.assume(scalable, "Each job runs for 2 minutes.".to_owned());
        } else if scaled.manifest.as_ref().and_then(|own| own.replicas).is_none_or(|own| own == 0) {
            entry.merge(&map! {replicas: first_pods});
        }
        if scaled.manifest.is_none() {
            let pods = counted(first_pods, "pod");
            self.assume(
                scalable,
                format!("`{name}` has no manifest here, and starts with {pods}."),
            );
        }
        if !backends(scaled).is_empty() {
            let signal = self.fresh_name(scalable, "load");
            let load = Load { scalable, signal, peak: peak.into(), dominant: brief.dominant, like };
            let (ends, fallen) = (self.peak_ends(), self.peak_ends() + RAMP);
            let points = [(minute(10), floor), (minute(20), peak), (ends, peak), (fallen, floor)];
            let ramp = Node::map(points.map(|(time, pods)| (time, pods.into())));
            self.sections.signals.push((load.signal.clone(), map! {ramp: ramp}));
            let unit = if has_jobs { "jobs" } else { "pods" };
            let [from, to] = [floor, peak].map(|pods| grouped(pods.into()));
            self.assume(scalable, format!("The load rises from {from} to {to} {unit}' worth."));
            scaled.autoscalers.iter().for_each(|each| self.feed(&load, each));
            let (usage, capacity) = self.usage(&load, scaled);
            entry.merge(&usage);
            let given =
                |pods_worth| Capacity { pods_worth, reason: "as `--capacity` says".to_owned() };
            let capacity = brief.given.capacity.map(given).or(capacity);
            let per_pod = capacity.as_ref().map_or(HEADROOM, |capacity| capacity.pods_worth);
            if !has_jobs {
                let reason = capacity.map_or(String::new(), |it| format!(", {}", it.reason));
                let times = grouped(per_pod);
                self.assume(scalable, format!("A pod can serve {times} times its worth{reason}."));
                let per_pod = Node::plain(significant(per_pod));
                entry.merge(&map! {serves: map! {arrivals: &load.signal, perPod: per_pod, timeout: TIMEOUT}});
            }
            self.dial = Some(Dial {
                floor,
                peak,
                usual: (peak / 4).max(if has_jobs { 1 } else { sizer.min }),
                max: manifest.jobs.map_or(manifest.max, |jobs| jobs.standing + jobs.room),
                capacity: per_pod,
                startup,
                workload: name.clone(),
                driver: Driver::Signal(load.signal),
            });
        }
        self.sections.workloads.push((name.clone(), entry));
        self.autoscaled.insert(name.clone());
    }

    /// Sets the clock so that a cron window opens with the load, unless it would then hide the
    /// faults of other triggers.
    fn follow_cron(&mut self, scalable: &Scalable, scaled: &ScaledWorkload) {
        let window = metrics(scaled).find_map(|metric| match &metric.origin {
            Origin::Trigger { scaler: Scaler::Cron { window, .. }, .. } => Some(&**window),
            _ => None,
        });
        let Some(Window { start, end }) = window.filter(|_| self.start.is_none()) else { return };
        let (instant, event) = if metrics(scaled).any(needs_source) {
            (end.next_after(DEFAULT_START), "as its cron window closes")
        } else {
            let lead_in = SignedDuration::from_millis(RAMP.millis());
            let opens = start.next_after(DEFAULT_START);
            let before = opens.and_then(|opens| opens.checked_sub(lead_in).ok());
            (before, "10 minutes before its cron window opens")
        };
        self.start = instant;
        if let Some(instant) = instant {
            self.assume(scalable, format!("The run starts at {instant}, {event}."));
        }
        if backends(scaled).is_empty() {
            self.moments = vec![
                (Moment::Peak, minute(13)),
                (Moment::Zero, minute(9)),
                (Moment::Rise, minute(9)),
            ];
        }
    }
}
