//! Karpenter with its NodePools and instance types.

use serde_json::{Value, json};

use super::choices::Choices;
use super::draining::{node_size, taints};
use super::items;
use super::platform::{GROUP, Group};

#[derive(Clone)]
pub(crate) struct Karpenter {
    /// The name and the `spec` of each NodePool.
    pub(crate) pools: Vec<(&'static str, Value)>,
    /// The entry under `controllers`.
    settings: Value,
    uses_catalogue: bool,
    /// The entries of `changes` that patch a NodePool.
    patches: Vec<Value>,
}

impl Karpenter {
    pub(super) fn draw(names: &[&'static str], duration: u32, choices: &Choices) -> Self {
        let patch = || {
            json!({
                "at": choices.seconds(0..=duration - 1),
                "object": format!("NodePool/{}", choices.pick(names)),
                "patch": {"spec": draw_policy(choices)},
            })
        };
        let (idle, most) = choices.pick(&[(1, 10), (1, 10), (5, 7), (20, 60)]);
        Self {
            pools: names.iter().map(|name| (*name, draw_node_pool(choices))).collect(),
            settings: json!({"batch-idle-duration": idle, "batch-max-duration": most}),
            uses_catalogue: choices.one_in(10),
            patches: choices.several(if choices.one_in(3) { 1..=2 } else { 0..=0 }, patch),
        }
    }

    /// The names of three instance types, from the smallest up.
    pub(super) fn types(&self) -> [&'static str; 3] {
        match self.uses_catalogue {
            true => ["m5.large", "m5.xlarge", "m5.2xlarge"],
            false => ["small", "medium", "large"],
        }
    }

    pub(super) fn add_to(&self, group: &Group, scenario: &mut Value) {
        scenario["controllers"]["karpenter"] = self.settings.clone();
        let offers = self.types().into_iter().zip([(1, 0.15), (2, 0.25), (4, 0.45)]);
        for (name, (halves, price)) in offers.filter(|_| !self.uses_catalogue) {
            // The largest is not what it seems to `limits`, and the smallest is not sold as spot.
            scenario["instanceTypes"][name] = json!({
                "allocatable": node_size(halves), "capacity": (halves == 4).then(|| node_size(5)),
                "pricePerHour": price, "spotPricePerHour": (halves > 1).then_some(price / 3.0),
            });
        }
        for (name, spec) in &self.pools {
            let mut pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": spec});
            pool["spec"]["template"]["spec"]["taints"] = taints();
            pool["spec"]["template"]["metadata"] = json!({"labels": {"team": name}});
            items(scenario, "manifests").push(pool);
            let nodes = match (*name, group.min_nodes) {
                (GROUP, 0) => json!("auto"),
                (GROUP, _) => json!({self.types()[1]: group.nodes}),
                _ => Value::Null,
            };
            scenario["nodeGroups"][name] = group.entry(json!({"nodes": nodes}));
        }
        items(scenario, "changes").extend(self.patches.iter().cloned());
    }
}

fn draw_node_pool(choices: &Choices) -> Value {
    let capacities = choices.pick(&[&["on-demand"][..], &["spot", "on-demand"], &["spot"]]);
    let mut spec = draw_policy(choices);
    spec["template"] = json!({"spec": {
        "requirements": [{"key": "karpenter.sh/capacity-type", "operator": "In", "values": capacities}],
        "expireAfter": choices.pick(&["Never", "Never", "4m", "11m"]),
        "terminationGracePeriod": choices.one_in(4).then_some("50s"),
    }});
    spec
}

/// All of a NodePool's `spec` that a change may patch.
fn draw_policy(choices: &Choices) -> Value {
    let budgets = [
        Value::Null,
        json!([{"nodes": "100%"}]),
        json!([{"nodes": "2"}]),
        json!([{"nodes": "50%"}, {"nodes": "0", "schedule": "*/5 * * * *", "duration": "2m"}]),
        json!([{"nodes": "1", "reasons": ["Empty"]}, {"nodes": "3", "reasons": ["Underutilized"]}]),
    ];
    json!({
        "weight": choices.one_in(3).then_some(10),
        "limits": {
            "cpu": choices.one_in(3).then(|| choices.within(4..=40)),
            "memory": choices.one_in(8).then_some("48Gi"),
            "nodes": choices.one_in(8).then(|| choices.within(1..=6)),
        },
        "disruption": {
            "consolidationPolicy": if choices.one_in(5) { "WhenEmpty" } else { "WhenEmptyOrUnderutilized" },
            "consolidateAfter": choices.pick(&["0s", "0s", "0s", "30s", "30s", "100s", "Never"]),
            "budgets": choices.pick(&budgets),
        },
    })
}
