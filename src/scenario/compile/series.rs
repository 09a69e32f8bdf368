//! The names of numbers: signals, series and scores.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::fleet::ClusterNames;
use super::nodes::Groups;
use super::signals::SignalNames;
use crate::base::{ClusterId, GroupId, Named, SignalId, SourceId, Table, WorkloadId};
use crate::diagnostic::{Error, Result, abridged, suggestion};
use crate::document::yaml::Node;
use crate::document::{Directory, Field, pick};
use crate::model::histogram::Statistic;
use crate::model::serving::FlowSeries;
use crate::model::signal::Signal;
use crate::plan::{
    GroupSeries, Layout, Operand, Score, SeriesRef, ServingScore, Source, Workload, WorkloadScore,
    WorkloadSeries,
};

/// The resolver of the names of signals, series and scores.
pub(super) struct SeriesNames<'a> {
    pub(super) signals: SignalNames<'a>,
    pub(super) signal_values: &'a Table<SignalId, Signal>,
    pub(super) workloads: &'a Directory<WorkloadId>,
    pub(super) groups: &'a Groups,
    pub(super) cluster_names: &'a ClusterNames,
    /// The needs of the names resolved so far, each with the error to give if it is unmet.
    pub(super) unchecked: RefCell<Vec<(Need, Error)>>,
    /// The names of the signals that were resolved so far.
    pub(super) used: RefCell<BTreeSet<String>>,
}

/// A thing that a name needs, which can be checked only once all workloads are read.
#[derive(Clone, Copy)]
pub(super) enum Need {
    Instance(WorkloadId, ClusterId),
    Pool(GroupId, ClusterId),
    Queue(WorkloadId),
    Requests(WorkloadId),
}

impl SeriesNames<'_> {
    /// Refuses a `--set` of an unused signal: a misspelt name would leave the real one as it was.
    pub(super) fn refuse_unused_settings(&self, signals: &Field) -> Result<()> {
        let used = self.used.borrow();
        for (name, signal) in signals.entries()? {
            let setting = signal.node().and_then(Node::setting);
            if let Some(location) = setting.filter(|_| !used.contains(name)) {
                let path = signal.path();
                let problem = format!("nothing reads `{path}`, so setting it would change nothing");
                return Err(Error::new(problem, suggestion(name, used.iter().map(String::as_str)))
                    .at(location));
            }
        }
        Ok(())
    }

    /// Resolves the name of a signal or a series.
    pub(super) fn resolve(&self, field: &Field) -> Result<SeriesRef> {
        let Some((name, _)) = field.scalar() else {
            let fix = "define it under `signals`, and name it here";
            return Err(field.expected("the name of a signal or a series", fix));
        };
        if !name.contains('.') && !self.signals.contains_key(name) {
            let fix = suggestion(name, self.signals.keys().copied());
            return Err(field.refuse("there is no such signal", fix));
        }
        match self.operand(field, name, &Table::default())? {
            Operand::Series(series) => Ok(series),
            _ => Err(field.refuse(
                "that is a score, which is known only at the end",
                "name a series; the rates of work are `arrivals`, `throughput` and `drops`",
            )),
        }
    }

    /// Resolves the `name` of a signal, a series or a score. Errors point at `field`.
    pub(super) fn operand(
        &self,
        field: &Field,
        name: &str,
        sources: &Table<SourceId, Source>,
    ) -> Result<Operand> {
        if let Some(signal) = self.signals.get(name) {
            self.used.borrow_mut().insert(name.to_owned());
            return Ok(Operand::Series(SeriesRef::Signal(*signal)));
        }
        let operand = match name.rsplit_once('.') {
            Some((owner, part)) => field.blame(self.part_of(owner, part, sources))?,
            None if name == "cost" => Operand::Score(Score::Cost),
            None => {
                let known = self.signals.keys().copied().chain(["cost", "WORKLOAD.SERIES"]);
                let problem =
                    format!("there is no series, score or signal named `{}`", abridged(name));
                return field.blame(Err(Error::new(problem, suggestion(name, known))));
            }
        };
        let not_placed = (
            "no rule places that, so it has no copy in each cluster",
            "leave out the `@` and the cluster",
        );
        let no_queue = (
            "that workload serves no work",
            "add `serves: {arrivals: SIGNAL, perPod: N}` to its entry under `workloads`",
        );
        let no_requests = (
            "only single requests have that, and the workload serves none",
            "add a `serviceTime` to the `serves` of its entry under `workloads`",
        );
        let (need, (problem, fix)) = match operand {
            Operand::Series(SeriesRef::Flow(id, series)) if series.needs_requests() => {
                (Need::Requests(id), no_requests)
            }
            Operand::Score(Score::Serving(id, score)) if score.needs_requests() => {
                (Need::Requests(id), no_requests)
            }
            Operand::Series(SeriesRef::Workload(id, Some(cluster), _))
            | Operand::Score(Score::Workload(id, Some(cluster), _)) => {
                (Need::Instance(id, cluster), not_placed)
            }
            Operand::Series(SeriesRef::Group(id, Some(cluster), _))
            | Operand::Score(
                Score::NodeHours(id, Some(cluster)) | Score::NodeCost(id, Some(cluster)),
            ) => (Need::Pool(id, cluster), not_placed),
            Operand::Series(SeriesRef::Flow(id, _)) | Operand::Score(Score::Serving(id, _)) => {
                (Need::Queue(id), no_queue)
            }
            _ => return Ok(operand),
        };
        self.unchecked.borrow_mut().push((need, field.refuse(problem, fix)));
        Ok(operand)
    }

    pub(super) fn check_needs(
        &self,
        workloads: &Table<WorkloadId, Workload>,
        layout: &Layout,
    ) -> Result<()> {
        let is_unmet = |need: Need| match need {
            Need::Instance(workload, cluster) => {
                layout.instances_in(workload, Some(cluster)).next().is_none()
            }
            Need::Pool(group, cluster) => layout.pools_in(group, Some(cluster)).next().is_none(),
            Need::Queue(workload) => workloads[workload].serves.is_none(),
            Need::Requests(workload) => workloads[workload].requests().is_none(),
        };
        let unmet = self.unchecked.take().into_iter().find(|(need, _)| is_unmet(*need));
        unmet.map_or(Ok(()), |(_, refusal)| Err(refusal))
    }

    /// Resolves a series of `GROUP`, or the nodes of `POOL/TYPE`.
    fn of_group(
        &self,
        owner: &str,
        cluster: Option<ClusterId>,
        series: GroupSeries,
    ) -> Result<SeriesRef> {
        let of_type = owner
            .split_once('/')
            .filter(|_| series == GroupSeries::Nodes && self.groups.find(owner).is_err());
        let group = self.groups.find(of_type.map_or(owner, |(pool, _)| pool))?;
        if (of_type.is_some() || series == GroupSeries::Spot)
            && self.groups.planned[group].node_pool().is_none()
        {
            let fix = format!("write `{}.nodes`", self.groups.planned[group].name);
            return Err(Error::new("only a NodePool has nodes of several kinds", fix));
        }
        let of_type = of_type.map(|(_, name)| self.groups.find_type(name)).transpose()?;
        Ok(SeriesRef::Group(group, cluster, of_type.map_or(series, GroupSeries::OfType)))
    }

    /// Resolves `OWNER.PART`. The part tells the owner's kind, so two kinds may share a name.
    fn part_of(
        &self,
        whole_owner: &str,
        part: &str,
        sources: &Table<SourceId, Source>,
    ) -> Result<Operand> {
        fn named<T: Copy>(table: &[(&str, T)], part: &str) -> Option<T> {
            table.iter().find(|(name, _)| *name == part).map(|(_, value)| *value)
        }
        let (owner, cluster) = match whole_owner.rsplit_once('@') {
            Some((owner, cluster)) => (owner, Some(self.cluster_names.find_cluster(cluster)?)),
            None => (whole_owner, None),
        };
        let queue = || match cluster {
            Some(_) => Err(Error::new(
                "one queue serves all of a workload's clusters",
                format!("write `{owner}.{part}`"),
            )),
            None => self.workloads.find(owner),
        };
        let source_names = || sources.iter().map(|(id, source)| (source.name.as_str(), id));
        let source = || pick("source", whole_owner, source_names());
        Ok(if let Some(series) = named(&WorkloadSeries::named(), part) {
            Operand::Series(SeriesRef::Workload(self.workloads.find(owner)?, cluster, series))
        } else if let Some(series) = named(&FlowSeries::named(), part) {
            Operand::Series(SeriesRef::Flow(queue()?, series))
        } else if let Some(series) = named(&GroupSeries::NAMED, part) {
            Operand::Series(self.of_group(owner, cluster, series)?)
        } else if let Some(score) = named(&WorkloadScore::named(), part) {
            Operand::Score(Score::Workload(self.workloads.find(owner)?, cluster, score))
        } else if let Some(score) = named(&ServingScore::NAMED, part) {
            Operand::Score(Score::Serving(queue()?, score))
        } else {
            let no_cluster = || {
                let fix = format!("write `{owner}@CLUSTER.placed`");
                Error::new("`placed` is a series of a rule and a cluster", fix)
            };
            match part {
                "placed" => Operand::Series(SeriesRef::Placed(
                    self.cluster_names.rules.find(owner)?,
                    cluster.ok_or_else(no_cluster)?,
                )),
                "nodeHours" => Operand::Score(Score::NodeHours(self.groups.find(owner)?, cluster)),
                "cost" => Operand::Score(Score::NodeCost(self.groups.find(owner)?, cluster)),
                "value" => match sources[source()?].reads {
                    SeriesRef::Average(..) => {
                        return Err(Error::new(
                            "the value of a source with `averagedOver` is recorded only for reports",
                            "use its signal, or the workload's `wanted`",
                        ));
                    }
                    _ if matches!(sources[source()?].statistic, Some(Statistic::Quantile(..))) => {
                        return Err(Error::new(
                            "the value of a source with a `quantile` is recorded only for reports",
                            "use the workload's `latency95`, or its score `latencyP95`",
                        ));
                    }
                    series => Operand::Series(series),
                },
                "tokensIssued" => Operand::Score(Score::TokensIssued(source()?)),
                _ => return Err(unknown_part(part)),
            }
        })
    }
}

fn unknown_part(part: &str) -> Error {
    if ["seen", "readable", "faults"].contains(&part) {
        let fix = "use a workload's series, such as `wanted` or `fallback`";
        return Error::new(format!("`{part}` is recorded only for reports"), fix);
    }
    fn names<T>(named: &[(&'static str, T)]) -> Vec<&'static str> {
        named.iter().map(|(name, _)| *name).collect()
    }
    let known = [
        names(&WorkloadSeries::named()),
        names(&FlowSeries::named()),
        names(&GroupSeries::NAMED),
        vec!["placed", "value"],
        names(&WorkloadScore::named()),
        names(&ServingScore::NAMED),
        vec!["nodeHours", "cost", "tokensIssued"],
    ];
    let fix = suggestion(part, known.concat());
    Error::new(format!("there is no series or score `{}`", abridged(part)), fix)
}
