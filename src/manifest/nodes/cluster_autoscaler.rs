//! The Cluster Autoscaler's own Deployment, whose command line has its flags.

use super::flags::{default_of, is_switch, simulated_flags};
use crate::diagnostic::{Error, Location, Result, Warning, WarningKind, abridged, listed};
use crate::document::Field;
use crate::document::yaml::{Node, ScalarKind, Value};
use crate::manifest::Object;

/// The start of the path of a flag in a scenario.
pub(crate) const FLAGS: &str = "controllers.clusterAutoscaler.";
const PROGRAM: &str = "cluster-autoscaler";
const CONTAINERS: [&str; 4] = ["spec", "template", "spec", "containers"];
const LISTS: [&str; 2] = ["command", "args"];
/// The minor version whose rules are simulated.
const SIMULATED: u32 = 36;
/// The last minor version in which a flag had another default, and that default.
const EARLIER_DEFAULTS: [(u32, &str, &str); 2] =
    [(34, "frequent-loops-enabled", "false"), (32, "expander", "random")];
/// The beginnings of the flags that change no decision of a run.
const HARMLESS: [&str; 16] = [
    "address",
    "alsologtostderr",
    "aws-",
    "cloud-",
    "cluster-name",
    "cordon-node",
    "emit-",
    "kube",
    "leader-elect",
    "log",
    "namespace",
    "node-group-auto-discovery",
    "skip-nodes-with",
    "status-",
    "stderrthreshold",
    "write-status",
];

/// One flag of the command line.
pub(crate) struct Argument<'a> {
    pub(crate) flag: String,
    pub(crate) value: &'a str,
    pub(crate) location: &'a Location,
}

/// The index of the container that runs the Cluster Autoscaler, with that container.
pub(super) fn container_in(deployment: &Node) -> Option<(usize, &Node)> {
    let Value::List(containers) = &deployment.descendant(&CONTAINERS)?.value else {
        return None;
    };
    containers.iter().enumerate().find(|(_, container)| is_run_by(container))
}

/// Whether a container's image or command is the Cluster Autoscaler.
pub(in crate::manifest) fn is_run_by(container: &Node) -> bool {
    let image = Field::manifest(container).untracked().text_at("image");
    image.into_iter().chain(words(container, "command").map(|(word, _)| word)).any(|word| {
        let file = word.split('@').next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
        !word.starts_with('-') && file.split(':').next() == Some(PROGRAM)
    })
}

/// The words of a container's `command` or `args`, which may be one line for a shell.
fn words<'a>(
    container: &'a Node,
    list: &str,
) -> impl Iterator<Item = (&'a str, &'a Location)> + use<'a> {
    let items = Field::manifest(container).untracked().get(list).and_then(|it| it.items());
    items.into_iter().flatten().flat_map(|item| {
        let (text, location) = (item.text().unwrap_or_default(), item.location());
        text.split_whitespace().map(move |word| (word, location))
    })
}

/// The flags in the order written, in which a later one overrules an earlier.
pub(crate) fn arguments(deployment: &Object) -> Vec<Argument<'_>> {
    let container = container_in(&deployment.node).into_iter();
    let mut words =
        container.flat_map(|(_, it)| LISTS.into_iter().flat_map(|list| words(it, list))).peekable();
    let mut arguments = Vec::new();
    while let Some((word, location)) = words.next() {
        let Some(word) = word.strip_prefix("--") else { continue };
        let (flag, value) =
            word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        let flag = flag.replace('_', "-");
        let next = || words.next_if(|(next, _)| !is_switch(&flag) && !next.starts_with('-'));
        let value = value.map(|it| (it, location)).or_else(next).map_or("true", |(value, _)| value);
        arguments.push(Argument { value: value.trim_matches(['"', '\'']), flag, location });
    }
    arguments
}

pub(crate) fn value_of<'a>(deployment: &'a Object, flag: &str) -> Option<&'a str> {
    arguments(deployment).into_iter().rfind(|it| it.flag == flag).map(|it| it.value)
}

/// Gives a flag a new value: in its own item if it has one, and else at the end.
pub(crate) fn set_flag(deployment: &mut Node, flag: &str, value: &str, at: &Location) {
    let Some((index, container)) = container_in(deployment) else { return };
    let list = if words(container, "args").next().is_some() || !container.has_key("command") {
        "args"
    } else {
        "command"
    };
    let containers = deployment.entry_at(&CONTAINERS, at);
    let Value::List(containers) = &mut containers.value else { return };
    let list = containers[index].entry(list, at);
    let mut items =
        if let Value::List(items) = &mut list.value { std::mem::take(items) } else { Vec::new() };
    let text_of =
        |item: &Node| Field::root(item).untracked().text().unwrap_or_default().trim().to_owned();
    let (name, written) = (format!("--{flag}"), format!("--{flag}={value}"));
    let is_own = |item: &Node| match text_of(item).split_once('=') {
        Some((before, _)) => before == name,
        None => text_of(item) == name && is_switch(flag),
    };
    let (position, text) = match (items.iter().rposition(is_own), items.last().map(text_of)) {
        (Some(position), _) => (position, written),
        (None, Some(line)) if line.contains(&format!("{PROGRAM} ")) => {
            (items.len() - 1, format!("{line} {written}"))
        }
        (None, _) => (items.len(), written),
    };
    let item = Node { value: Value::Scalar(text, ScalarKind::Text), location: at.clone() };
    items.splice(position..items.len().min(position + 1), [item]);
    list.value = Value::List(items);
}

/// The minimum and the maximum of each group that a `--nodes=MIN:MAX:NAME` names, in the order written.
pub(crate) fn groups_of(deployment: &Object) -> Result<Vec<(&str, (u32, u32))>> {
    let mut groups = Vec::new();
    for Argument { value, location, .. } in
        arguments(deployment).into_iter().filter(|it| it.flag == "nodes")
    {
        // A value with a placeholder in it gives no limits, and is passed over.
        let [min, max, name] = value.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        let Some((min, max)) = min.parse().ok().zip(max.parse().ok()) else { continue };
        if min > max {
            let problem =
                format!("`--nodes={}` has its minimum above its maximum", abridged(value));
            return Err(Error::new(problem, "write it as `--nodes=MIN:MAX:NAME`").at(location));
        }
        location.text.mark_consulted();
        groups.retain(|(other, _)| *other != name);
        groups.push((name, (min, max)));
    }
    Ok(groups)
}

/// The warnings for the flags with which the Cluster Autoscaler would not start.
pub(crate) fn mistakes(deployment: &Object) -> Vec<Warning> {
    let mistake = |Argument { flag, value, location }: Argument| {
        let (problem, fix) = match default_of(&flag) {
            Some(default)
                if is_duration(default) && value != "0" && value.parse::<f64>().is_ok() =>
            {
                (format!("`--{flag}={value}` has no unit"), format!("write it like `{default}`"))
            }
            Some(_) => return None,
            None => {
                let meant =
                    simulated_flags().find(|known| strsim::osa_distance(known, &flag) <= 2)?;
                (
                    format!("it has no flag `--{}`", abridged(&flag)),
                    format!("did you mean `--{meant}`?"),
                )
            }
        };
        let message = format!("The Cluster Autoscaler would not start: {problem}.");
        Some(Warning::new(WarningKind::CannotWork, location, message, fix))
    };
    arguments(deployment).into_iter().filter_map(mistake).collect()
}

fn is_duration(default: &str) -> bool {
    default.starts_with(|c: char| c.is_ascii_digit()) && default.ends_with(char::is_alphabetic)
}

/// The warnings for the flags that a run leaves out, and for an earlier version than it follows.
pub(crate) fn unmodelled(deployment: &Object) -> Vec<Warning> {
    let is_left_out = |flag: &String| {
        default_of(flag).is_none()
            && !["v", "nodes"].contains(&&**flag)
            && !HARMLESS.iter().any(|start| flag.starts_with(start))
    };
    let flags = arguments(deployment).into_iter().map(|it| it.flag).filter(is_left_out);
    let flags = Vec::from_iter(flags.map(|flag| format!("`--{}`", abridged(&flag))));
    let of_flags = (!flags.is_empty()).then(|| {
        let message = format!("The Cluster Autoscaler is simulated without {}.", listed(&flags));
        deployment.root().warning(WarningKind::NotModelled, message, "check that by other means")
    });
    let of_version = minor_version(deployment).filter(|minor| *minor < SIMULATED).map(|minor| {
        let message = format!("{} runs the Cluster Autoscaler 1.{minor}, and the rules and defaults of 1.{SIMULATED} are simulated.", deployment.title());
        let differ = EARLIER_DEFAULTS.iter().filter(|(last, flag, _)| minor <= *last && value_of(deployment, flag).is_none());
        let fix = match &Vec::from_iter(differ.map(|(_, flag, value)| format!("`{flag}: {value}`")))[..] {
            [] => "expect it to order fewer nodes after losing some".to_owned(),
            settings => format!("for its own defaults, set {} under `controllers.clusterAutoscaler`", listed(settings)),
        };
        deployment.root().warning(WarningKind::NotModelled, message, fix)
    });
    of_flags.into_iter().chain(of_version).collect()
}

fn minor_version(deployment: &Object) -> Option<u32> {
    let image = Field::manifest(container_in(&deployment.node)?.1).untracked().text_at("image")?;
    image.split_once(":v1.")?.1.split('.').next()?.parse().ok()
}
