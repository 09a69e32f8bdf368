//! Keyed random draws.
//!
//! A draw depends on the seed, on who draws and why, and on a position such as the time. It never
//! depends on earlier draws, so two settings meet the same faults, and adding an entity changes
//! no other's luck. Only raw ChaCha words come from outside, so no upgrade changes what a seed means.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Who draws, and for what purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(u64);

impl Key {
    const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
    const FNV_PRIME: u64 = 0x0100_0000_01b3;

    pub(crate) fn new(name: &str) -> Self {
        Self(Self::FNV_OFFSET).and(name)
    }

    pub(crate) fn and(self, name: &str) -> Self {
        // No UTF-8 text holds 0xff, so ("ab", "c") and ("a", "bc") differ.
        self.mixed(name.bytes().chain([0xff]))
    }

    pub(crate) fn and_key(self, other: Self) -> Self {
        self.and_number(other.0)
    }

    pub(crate) fn and_number(self, number: u64) -> Self {
        self.mixed(number.to_le_bytes())
    }

    fn mixed(self, bytes: impl IntoIterator<Item = u8>) -> Self {
        let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(Self::FNV_PRIME);
        Self(bytes.into_iter().fold(self.0, mix))
    }

    pub(crate) fn draws(self, seed: u64, position: u64) -> Draws {
        let mut key = [0; 32];
        for (slot, word) in key.chunks_exact_mut(8).zip([seed, self.0, position]) {
            slot.copy_from_slice(&word.to_le_bytes());
        }
        Draws(ChaCha8Rng::from_seed(key))
    }
}

/// The draws for one seed, key and position.
pub(crate) struct Draws(ChaCha8Rng);

impl Draws {
    /// Uniform in `[0, 1)`.
    pub(crate) fn uniform(&mut self) -> f64 {
        const BITS: u32 = f64::MANTISSA_DIGITS;
        (self.0.next_u64() >> (u64::BITS - BITS)) as f64 / (1_u64 << BITS) as f64
    }

    /// Normal with a mean of 0 and a deviation of 1, by Box and Muller's method.
    pub(crate) fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    /// Exponential with a mean of 1.
    pub(crate) fn exponential(&mut self) -> f64 {
        -libm::log(1.0 - self.uniform())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_keeps_its_meaning() {
        let mut draws = Key::new("prom").and("error").draws(7, 0);
        assert_eq!(
            [draws.uniform(), draws.exponential()],
            [0.42359273895190286, 0.0896802427802123]
        );
    }

    #[test]
    fn keys_tell_where_their_names_end() {
        assert_ne!(Key::new("ab").and("c"), Key::new("a").and("bc"));
    }
}
