//! The size of a node, and exact shares of it.

use std::cmp::Ordering;

use crate::base::Resources;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Size {
    pub(crate) allocatable: Resources,
    /// What the DaemonSets request on each node.
    pub(crate) overhead: Resources,
}

/// A share of a node's CPU plus a share of its memory. It is a fraction, so that ties are exact.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub(super) parts: i128,
    whole: i128,
}

impl Size {
    /// The room for pods on an empty node.
    pub(crate) fn room(self) -> Resources {
        self.allocatable - self.overhead
    }

    pub(crate) fn share_of(self, requests: Resources) -> Share {
        let Resources { cpu, memory } = self.allocatable;
        let parts = (requests.cpu * memory).saturating_add(requests.memory * cpu);
        Share { parts, whole: cpu * memory }
    }
}

impl Ord for Share {
    /// Compares continued fractions, since multiplying across would overflow.
    fn cmp(&self, other: &Self) -> Ordering {
        if self.whole == other.whole || self.parts == 0 || other.parts == 0 {
            return self.parts.cmp(&other.parts);
        }
        let rest = |share: &Self| share.parts % share.whole;
        (self.parts / self.whole).cmp(&(other.parts / other.whole)).then_with(|| {
            match (rest(self), rest(other)) {
                (ours @ 1.., theirs @ 1..) => Self { parts: other.whole, whole: theirs }
                    .cmp(&Self { parts: self.whole, whole: ours }),
                (ours, theirs) => ours.cmp(&theirs),
            }
        })
    }
}

impl PartialOrd for Share {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Share {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Share {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_compare_as_fractions_do() {
        let shares = || (0..12).flat_map(|parts| (1..12).map(move |whole| Share { parts, whole }));
        for (a, b) in shares().flat_map(|a| shares().map(move |b| (a, b))) {
            assert_eq!(a.cmp(&b), (a.parts * b.whole).cmp(&(b.parts * a.whole)), "{a:?} {b:?}");
            assert_eq!(a == b, a.parts * b.whole == b.parts * a.whole, "{a:?} {b:?}");
        }
    }
}
