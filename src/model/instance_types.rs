//! A small catalogue of EC2's instance types, for NodePools whose scenario lists none.
//!
//! The prices are approximate: Linux on demand in us-east-1, as listed in 2025.

use crate::base::{Milli, Resources};
use crate::control::node::karpenter::{InstanceType, InstanceTypes};

/// The part of the on-demand price that spot is taken to cost. Real ones vary by the hour.
const SPOT_SHARE: f64 = 0.4;

struct Family {
    name: &'static str,
    cpu_maker: &'static str,
    gibibytes_per_cpu: i128,
    /// The price of an hour of the size `large`. The others cost the same for each CPU.
    price: f64,
    most_cpus: i128,
}

const fn family(
    name: &'static str,
    cpu_maker: &'static str,
    gibibytes_per_cpu: i128,
    price: f64,
    most_cpus: i128,
) -> Family {
    Family { name, cpu_maker, gibibytes_per_cpu, price, most_cpus }
}

const FAMILIES: [Family; 21] = [
    family("c5", "intel", 2, 0.085, 16),
    family("c6a", "amd", 2, 0.0765, 32),
    family("c6g", "aws", 2, 0.068, 32),
    family("c6i", "intel", 2, 0.085, 32),
    family("c7g", "aws", 2, 0.0725, 32),
    family("c7i", "intel", 2, 0.08925, 32),
    family("m5", "intel", 4, 0.096, 32),
    family("m6a", "amd", 4, 0.0864, 32),
    family("m6g", "aws", 4, 0.077, 32),
    family("m6i", "intel", 4, 0.096, 32),
    family("m7g", "aws", 4, 0.0816, 32),
    family("m7i", "intel", 4, 0.1008, 32),
    family("r5", "intel", 8, 0.126, 32),
    family("r6a", "amd", 8, 0.1134, 32),
    family("r6g", "aws", 8, 0.1008, 32),
    family("r6i", "intel", 8, 0.126, 32),
    family("r7g", "aws", 8, 0.1071, 32),
    family("r7i", "intel", 8, 0.1323, 32),
    family("t3", "intel", 4, 0.0832, 8),
    family("t3a", "amd", 4, 0.0752, 8),
    family("t4g", "aws", 4, 0.0672, 8),
];

/// Each size with its CPUs, the millicores that EKS keeps back, and the most pods that it takes.
const SIZES: [(&str, i128, i128, i128); 5] = [
    ("large", 2, 70, 29),
    ("xlarge", 4, 80, 58),
    ("2xlarge", 8, 90, 58),
    ("4xlarge", 16, 110, 234),
    ("8xlarge", 32, 150, 234),
];

pub(crate) fn catalogue() -> InstanceTypes {
    let sizes = |family: &'static Family| {
        let usual = SIZES.into_iter().filter(|size| size.1 <= family.most_cpus);
        // A burstable family's `medium` is its `large` with half the memory, at half the price.
        let halved = Family {
            gibibytes_per_cpu: family.gibibytes_per_cpu / 2,
            price: family.price / 2.0,
            ..*family
        };
        let medium = family.name.starts_with('t').then(|| halved.sized(("medium", 2, 70, 17)));
        usual.map(|size| family.sized(size)).chain(medium)
    };
    let mut types = Vec::from_iter(FAMILIES.iter().flat_map(sizes));
    types.sort_by(|a, b| a.name.cmp(&b.name));
    types.into_iter().collect()
}

impl Family {
    fn sized(
        &self,
        (size, cpus, reserved_cpu, most_pods): (&str, i128, i128, i128),
    ) -> InstanceType {
        let mebibytes = cpus * self.gibibytes_per_cpu * 1_024;
        // Karpenter reckons that the hypervisor takes 7.5%. The kubelet keeps 255Mi and 11Mi for
        // each pod, and evicts below 100Mi.
        let capacity = Resources {
            cpu: cpus * 1_000,
            memory: mebibytes * 925 / 1_000 * i128::from(Milli::MEBI.0),
        };
        let reserved = Resources {
            cpu: reserved_cpu,
            memory: (355 + 11 * most_pods) * i128::from(Milli::MEBI.0),
        };
        let of_provider = [
            ("category", &self.name[..1]),
            ("generation", &self.name[1..2]),
            ("family", self.name),
            ("size", size),
            ("cpu", &cpus.to_string()),
            ("memory", &mebibytes.to_string()),
            ("cpu-manufacturer", self.cpu_maker),
            ("hypervisor", "nitro"),
        ];
        let of_provider =
            ["karpenter.k8s.aws", "eks.amazonaws.com"].into_iter().flat_map(|domain| {
                of_provider
                    .map(|(key, value)| (format!("{domain}/instance-{key}"), value.to_owned()))
            });
        let of_kubernetes =
            [("os", "linux"), ("arch", if self.cpu_maker == "aws" { "arm64" } else { "amd64" })];
        let of_kubernetes =
            of_kubernetes.map(|(key, value)| (format!("kubernetes.io/{key}"), value.to_owned()));
        let price = self.price * (cpus / 2) as f64;
        InstanceType {
            name: format!("{}.{size}", self.name),
            allocatable: capacity - reserved,
            capacity,
            price,
            spot_price: Some(price * SPOT_SHARE),
            labels: of_provider.chain(of_kubernetes).collect(),
        }
    }
}
