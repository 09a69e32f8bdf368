//! An ordered list of places with free room, which finds one that fits without trying them all.

use crate::base::Resources;

/// The length from which a block is split in two.
const LONGEST: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Shelf<K> {
    /// The entries in order of their keys. No block is empty.
    blocks: Vec<Block<K>>,
}

#[derive(Clone, Debug)]
struct Block<K> {
    entries: Vec<(K, Resources)>,
    /// The most that any entry has free of each resource.
    most: Resources,
}

impl<K> Default for Shelf<K> {
    fn default() -> Self {
        Self { blocks: Vec::new() }
    }
}

impl<K: Copy + Ord> Block<K> {
    fn of(entries: Vec<(K, Resources)>) -> Self {
        let most = entries.iter().map(|(_, free)| *free).reduce(Resources::larger);
        Self { entries, most: most.unwrap_or_default() }
    }

    fn ends_before(&self, key: K) -> bool {
        self.entries.last().is_some_and(|(last, _)| *last < key)
    }
}

impl<K: Copy + Ord> Shelf<K> {
    /// A shelf of entries that are already in order.
    pub(super) fn of(entries: &[(K, Resources)]) -> Self {
        Self { blocks: entries.chunks(LONGEST / 2).map(|it| Block::of(it.to_vec())).collect() }
    }

    pub(super) fn insert(&mut self, key: K, free: Resources) {
        let index = self.block_of(key).min(self.blocks.len().saturating_sub(1));
        let Some(block) = self.blocks.get_mut(index) else {
            return self.blocks.push(Block::of(vec![(key, free)]));
        };
        let position = block.entries.partition_point(|(other, _)| *other < key);
        block.entries.insert(position, (key, free));
        block.most = block.most.larger(free);
        if block.entries.len() >= LONGEST {
            let halves = Self::of(&block.entries).blocks;
            self.blocks.splice(index..=index, halves);
        }
    }

    pub(super) fn remove(&mut self, key: K) {
        let index = self.block_of(key);
        let block = &mut self.blocks[index];
        let position = block.entries.binary_search_by_key(&key, |(key, _)| *key);
        let (_, free) = block.entries.remove(position.expect("only what was put in is removed"));
        if block.entries.is_empty() {
            self.blocks.remove(index);
        } else if free.cpu == block.most.cpu || free.memory == block.most.memory {
            *block = Block::of(std::mem::take(&mut block.entries));
        }
    }

    /// The entries that have room for `requests`, in order.
    pub(super) fn fitting(
        &self,
        requests: Resources,
    ) -> impl DoubleEndedIterator<Item = (K, Resources)> {
        fitting(&self.blocks, requests)
    }

    /// The entries from `key` on that have room for `requests`, in order.
    pub(super) fn fitting_from(
        &self,
        key: K,
        requests: Resources,
    ) -> impl Iterator<Item = (K, Resources)> {
        fitting(&self.blocks[self.block_of(key)..], requests)
            .skip_while(move |(other, _)| *other < key)
    }

    fn block_of(&self, key: K) -> usize {
        self.blocks.partition_point(|block| block.ends_before(key))
    }
}

fn fitting<K: Copy>(
    blocks: &[Block<K>],
    requests: Resources,
) -> impl DoubleEndedIterator<Item = (K, Resources)> {
    let roomy = blocks.iter().filter(move |block| requests.fits_in(block.most));
    roomy.flat_map(|block| &block.entries).copied().filter(move |(_, free)| requests.fits_in(*free))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_shelf_finds_what_a_plain_search_does(steps in prop::collection::vec((0..200_u32, 0..9_i128, 0..9_i128), 0..400)) {
            let (mut shelf, mut plain) = (Shelf::default(), BTreeMap::new());
            for (key, cpu, memory) in steps {
                let amount = Resources { cpu, memory };
                let expected = Vec::from_iter(plain.clone().into_iter().filter(|(_, free)| amount.fits_in(*free)));
                prop_assert_eq!(&Vec::from_iter(shelf.fitting(amount)), &expected);
                prop_assert_eq!(shelf.fitting_from(key, amount).next(), expected.into_iter().find(|(other, _)| *other >= key));
                if plain.remove(&key).is_some() {
                    shelf.remove(key);
                } else {
                    plain.insert(key, amount);
                    shelf.insert(key, amount);
                }
            }
        }
    }
}
