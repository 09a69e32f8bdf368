//! The keys of `serves` that describe single requests.

use crate::base::{Named, Span, limits};
use crate::diagnostic::{Result, Warning, WarningKind, abridged, significant};
use crate::document::Field;
use crate::model::serving::requests::{Balance, Jobs, Replay, Retries, Row, ServiceTime, Settings};
use crate::plan::{Plan, TraceInfo};
use crate::scenario::schema::keys_of;
use crate::telemetry::trace::Traces;

/// The share by which `perPod` may differ from what the slots and the service time give.
const ROUNDING: f64 = 0.05;

/// The files of requests, and what reading them has shown so far.
pub(super) struct Logs<'a> {
    pub(super) traces: &'a Traces,
    pub(super) read: Vec<TraceInfo>,
}

/// Reads the single requests of `serves`, or gives `None` for a fluid.
pub(super) fn read(
    serves: &Field,
    is_scaled_job: bool,
    logs: &mut Logs,
    warnings: &mut Vec<Warning>,
) -> Result<Option<Settings>> {
    let (service_time, file) = (serves.get("serviceTime")?, serves.get("requests")?);
    if !service_time.is_present() && !file.is_present() {
        let fix = "add a `serviceTime`, such as `{exponential: {mean: 250ms}}`";
        for key in keys_of("singleRequests") {
            serves
                .get(key)?
                .forbid("only single requests have it, and this work is a fluid", fix)?;
        }
        return Ok(None);
    }
    let replay = serves.optional("requests", |file| read_replay(file, logs, warnings))?;
    if let Some(replay) = replay.as_ref().filter(|_| !service_time.is_present()) {
        require_own_service_times(&replay.rows, &service_time)?;
    }
    let mut settings = Settings {
        service_time: serves.optional("serviceTime", read_service_time)?,
        slowness: 1.0,
        replay,
        concurrency: 1,
        balance: read_balance(serves, is_scaled_job)?,
        client_timeout: serves.optional("clientTimeout", Field::positive_span)?,
        retries: serves.optional("retries", read_retries)?.unwrap_or_default(),
        jobs: is_scaled_job.then(|| read_jobs(serves)).transpose()?,
    };
    if settings.mean_service_time() <= 0.0 {
        let named = if file.is_present() { file } else { service_time };
        return Err(named.refuse("no request takes any time", "give service times above 0"));
    }
    settings.concurrency = read_concurrency(serves, settings.mean_service_time(), is_scaled_job)?;
    Ok(Some(settings))
}

/// Warns of each file whose requests all come after the run, which would pass any expectation.
pub(super) fn warn_of_late_files(plan: &Plan, warnings: &mut Vec<Warning>) {
    for workload in plan.workloads.values() {
        if let Some((serves, replay)) = workload.serves.as_ref().zip(workload.replay())
            && replay.rows[0].time as f64 / 1e9 >= plan.end.seconds()
        {
            let message =
                format!("The run ends before the first request of {} comes.", workload.name);
            let fix = "lengthen `duration`, or count the file's times from 0";
            warnings.push(Warning::new(WarningKind::AfterTheEnd, &serves.location, message, fix));
        }
    }
}

fn require_own_service_times(rows: &[Row], service_time: &Field) -> Result<()> {
    let Some(first) = rows.iter().position(|row| row.service.is_none()) else { return Ok(()) };
    Err(if rows.iter().all(|row| row.service.is_none()) {
        let fix = "add one, or name the column of service times in `requests.column`";
        service_time.refuse("no request in the file has its own", fix)
    } else {
        let problem =
            format!("request {} of the file, in time order, has none of its own", first + 1);
        service_time.refuse(problem, "add one for such requests, or fill in or remove their rows")
    })
}

fn read_replay(field: &Field, logs: &mut Logs, warnings: &mut Vec<Warning>) -> Result<Replay> {
    if !field.is_map() {
        return Err(field.expected("a map", "write it like `{file: requests.csv}`"));
    }
    field.only(keys_of("requestLog"))?;
    let (file, log) = (field.get("file")?, logs.traces.request_log(field)?);
    for doubt in &log.doubts {
        let message = format!("{}. {}", file.described(), doubt.sign);
        warnings.push(file.warning(WarningKind::TraceMayBeMisread, message, &doubt.fix));
    }
    let (path, name) = (field.path(), abridged(file.text()?));
    let assumed = format!("`{path}` replays `{name}`. {}", log.assumptions.join(" "));
    logs.read.push(TraceInfo { assumed, step: Span::MILLISECOND });
    Ok(Replay { rows: log.rows, copies: 1.0 })
}

fn read_service_time(field: &Field) -> Result<ServiceTime> {
    let seconds = |field: &Field| {
        let fix = "write it like `250ms`, `1.5s` or `400us`, in whole microseconds; a bare number is seconds";
        field.parsed("a duration", fix, Span::parse_seconds)
    };
    if field.is_list() {
        return match field.each(seconds)? {
            samples if samples.is_empty() => {
                Err(field.refuse("it needs a sample", "write it like `[80ms, 100ms, 2s]`"))
            }
            samples => Ok(ServiceTime::Samples(samples)),
        };
    } else if !field.is_map() {
        return seconds(field).map(ServiceTime::Fixed);
    }
    field.only(keys_of("serviceTime"))?;
    let exponential = field.get("exponential")?;
    if exponential.is_present() {
        field.only(&["exponential"])?;
        if !exponential.is_map() {
            return Err(exponential.expected("a map", "write it like `{mean: 250ms}`"));
        }
        exponential.only(keys_of("exponential"))?;
        return Ok(ServiceTime::Exponential { mean: seconds(&exponential.get("mean")?)? });
    }
    let (is_uniform, [low_field, high_field]) = super::delays::ends(field)?;
    let (low, high) = (seconds(&low_field)?, seconds(&high_field)?);
    if high < low {
        return Err(high_field.refuse(low_field.described(), "make it at least that long"));
    } else if low == 0.0 && !is_uniform {
        return Err(
            low_field.expected("longer than 0", "give the time that half of the requests take")
        );
    }
    Ok(if is_uniform {
        ServiceTime::Uniform { min: low, max: high }
    } else {
        ServiceTime::log_normal(low, high)
    })
}

fn read_balance(serves: &Field, is_scaled_job: bool) -> Result<Option<Balance>> {
    let balance = serves.choice_at("balance", &Balance::named())?;
    let is_per_pod = serves.choice_at("queue", &[("shared", false), ("perPod", true)])?;
    if is_per_pod != Some(true) {
        let fix = "add `queue: perPod`, or remove it";
        return serves.get("balance")?.forbid("a shared queue has no balancer", fix).map(|()| None);
    } else if is_scaled_job {
        return Err(serves
            .get("queue")?
            .refuse("jobs take their messages from a shared queue", "remove it"));
    }
    Ok(Some(balance.unwrap_or(Balance::RoundRobin)))
}

fn read_retries(field: &Field) -> Result<Retries> {
    if !field.is_map() {
        return Err(field.expected("a map", "write it like `{attempts: 2, backoff: 1s}`"));
    }
    field.only(keys_of("retries"))?;
    let fix = "give the most tries that follow the first";
    Ok(Retries {
        attempts: field.get("attempts")?.count_within(0..=limits::RETRIES, fix)?,
        backoff: field.optional("backoff", Field::span)?.unwrap_or_default(),
    })
}

fn read_jobs(serves: &Field) -> Result<Jobs> {
    let messages = |field: &Field| {
        field.count_within(1..=1_000_000, "give the whole messages that one job takes")
    };
    Ok(Jobs {
        messages: serves.optional("perJob", messages)?.unwrap_or(1),
        idle_timeout: serves.optional("idleTimeout", Field::span)?.unwrap_or_default(),
    })
}

/// The slots of a pod. A `perPod` that is left from the fluid gives them, so that adding a service
/// time keeps the pod's capacity.
fn read_concurrency(serves: &Field, mean: f64, is_scaled_job: bool) -> Result<u32> {
    let field = serves.get("concurrency")?;
    let slots = |field: &Field| {
        field.count_within(1..=1_000_000, "give the requests that one pod serves at once")
    };
    let (stated, per_pod) =
        (serves.optional("concurrency", slots)?, serves.optional("perPod", Field::number)?);
    if is_scaled_job && stated.is_some_and(|slots| slots > 1) {
        return Err(field.refuse("a job serves one message at a time", "remove it"));
    }
    let implied = per_pod.filter(|_| !is_scaled_job).map(|per_pod| (per_pod * mean).round() as u32);
    let concurrency = stated.or(implied).unwrap_or(1).max(1);
    let capacity = f64::from(concurrency) / mean;
    if per_pod.is_some_and(|per_pod| (per_pod - capacity).abs() > ROUNDING * capacity) {
        let (mean, capacity) = (significant(mean), significant(capacity));
        let problem = match stated {
            Some(_) => format!(
                "a `concurrency` of {concurrency} and a mean service time of {mean}s give {capacity} a second"
            ),
            None => format!(
                "at a mean service time of {mean}s, no whole number of slots serves that many; the nearest serves {capacity}"
            ),
        };
        let fix =
            "remove `perPod`, and give the requests that a pod serves at once as `concurrency`";
        return Err(serves.get("perPod")?.refuse(problem, fix));
    }
    Ok(concurrency)
}
