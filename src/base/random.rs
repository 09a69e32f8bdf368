//! Keyed random draws.
//!
//! A draw depends on the seed, on a key for the entity and purpose, and on a position such as the
//! time. It never depends on earlier draws, so two settings meet the same faults, and adding an
//! entity changes no other's draws. Only raw ChaCha words come from a library, so no upgrade
//! changes what a seed means.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// `count` consecutive seeds from `first`, wrapping around to 0 after the largest.
pub(crate) fn seeds_from(first: u64, count: u32) -> Vec<u64> {
    (0..count).map(|offset| first.wrapping_add(offset.into())).collect()
}

/// A hash of names and numbers, such as the entity that draws and the purpose of the draw.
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

    /// The key in hexadecimal, for use as a fingerprint in a file or its name.
    pub(crate) fn as_hex(self) -> String {
        format!("{:016x}", self.0)
    }

    pub(crate) fn draws(self, seed: u64, position: u64) -> Draws {
        let mut key = [0; 32];
        for (slot, word) in key.chunks_exact_mut(8).zip([seed, self.0, position]) {
            slot.copy_from_slice(&word.to_le_bytes());
        }
        Draws(ChaCha8Rng::from_seed(key))
    }

    pub(crate) fn stream(self, seed: u64) -> Stream {
        Stream(self.draws(seed, 0).0.next_u64())
    }
}

/// Draws by position, for things that come in millions, such as requests. Seeding ChaCha for each
/// would take longer than serving it, so ChaCha only picks where SplitMix64 starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stream(u64);

impl Stream {
    #[inline]
    pub(crate) fn word(self, position: u64) -> u64 {
        let mut word = self.0.wrapping_add(position.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ (word >> 31)
    }

    /// A stream of its own for the thing at this position, which needs more than one draw.
    #[inline]
    pub(crate) fn branch(self, position: u64) -> Self {
        Self(self.word(position))
    }

    /// A uniform draw from `[0, 1)`.
    #[inline]
    pub(crate) fn uniform(self, position: u64) -> f64 {
        uniform(self.word(position))
    }

    /// An exponential draw with a mean of 1.
    #[inline]
    pub(crate) fn exponential(self, position: u64) -> f64 {
        -quick_log(1.0 - self.uniform(position))
    }

    /// A standard normal draw.
    pub(crate) fn normal(self, position: u64) -> f64 {
        let branch = self.branch(position);
        normal(branch.uniform(0), branch.uniform(1))
    }
}

#[inline]
fn uniform(word: u64) -> f64 {
    const BITS: u32 = f64::MANTISSA_DIGITS;
    (word >> (u64::BITS - BITS)) as i64 as f64 / (1_u64 << BITS) as f64
}

#[inline]
fn exponential(uniform: f64) -> f64 {
    -libm::log(1.0 - uniform)
}

/// The logarithm of a positive number, within 1e-9. An exact one would take a fifth of a request's time.
#[inline]
fn quick_log(number: f64) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    // The number is a power of two times a factor from 0.71 to 1.41, for which the series of the
    // inverse hyperbolic tangent converges fast.
    let bits = number.to_bits() as i64;
    let power = (bits - FRAC_1_SQRT_2.to_bits() as i64) >> FRACTION_BITS;
    let factor = f64::from_bits((bits - (power << FRACTION_BITS)) as u64);
    let ratio = (factor - 1.0) / (factor + 1.0);
    let square = ratio * ratio;
    let series = 2.0
        + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * (2.0 / 9.0))));
    power as f64 * LN_2 + ratio * series
}

/// The Box-Muller transform of two uniform draws.
fn normal(radius: f64, angle: f64) -> f64 {
    (2.0 * exponential(radius)).sqrt() * libm::cos(TAU * angle)
}

/// The draws for one seed, key and position.
pub(crate) struct Draws(ChaCha8Rng);

impl Draws {
    /// The standard normal distribution's 95th percentile.
    pub(crate) const NORMAL_P95: f64 = 1.644_853_626_951_472_2;
    /// The bound on a normal draw's distance from 0, since a uniform draw has only 53 bits.
    pub(crate) const FURTHEST_NORMAL: f64 = 8.6;

    /// A uniform draw from `[0, 1)`.
    pub(crate) fn uniform(&mut self) -> f64 {
        uniform(self.0.next_u64())
    }

    /// A uniform draw from the whole numbers below `count`.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }

    /// An exponential draw with a mean of 1.
    pub(crate) fn exponential(&mut self) -> f64 {
        exponential(self.uniform())
    }

    /// A standard normal draw.
    pub(crate) fn normal(&mut self) -> f64 {
        normal(self.uniform(), self.uniform())
    }

    /// A Poisson draw with this mean. Its running time does not grow with the mean.
    pub(crate) fn poisson(&mut self, mean: f64) -> f64 {
        match mean {
            ..=0.0 => 0.0,
            ..10.0 => self.poisson_by_inversion(mean),
            ..1e9 => self.poisson_by_rejection(mean),
            // Rounding would spoil the rejection test, and the skew is down to 3e-5.
            _ => (mean + mean.sqrt() * self.normal()).round(),
        }
    }

    fn poisson_by_inversion(&mut self, mean: f64) -> f64 {
        let (mut count, mut chance, mut left) = (0.0, libm::exp(-mean), self.uniform());
        // Rounding may leave the sum of the probabilities a little short of 1.
        while left >= chance && chance > f64::EPSILON / 4.0 {
            left -= chance;
            count += 1.0;
            chance *= mean / count;
        }
        count
    }

    /// Hörmann's transformed rejection with a squeeze (PTRS, 1993), with its constants.
    fn poisson_by_rejection(&mut self, mean: f64) -> f64 {
        let width = 0.931 + 2.53 * mean.sqrt();
        let tails = 0.02483 * width - 0.059;
        let squeeze = 0.9277 - 3.6224 / (width - 2.0);
        loop {
            let (position, height) = (self.uniform() - 0.5, self.uniform());
            let margin = 0.5 - position.abs();
            let count = ((2.0 * tails / margin + width) * position + mean + 0.43).floor();
            if margin >= 0.07 && height <= squeeze {
                return count;
            }
            let hat = (1.1239 + 1.1328 / (width - 3.4)) / (tails / (margin * margin) + width);
            let log_chance = || count * libm::log(mean) - mean - libm::lgamma(count + 1.0);
            if count >= 0.0 && libm::log(height * hat) <= log_chance() {
                return count;
            }
        }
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
    fn a_stream_keeps_its_meaning() {
        let stream = Key::new("web").and("service").stream(7);
        assert_eq!(
            [stream.uniform(0), stream.exponential(1), stream.normal(2)],
            [0.9344540093518952, 0.4173447092593557, -0.3772271641385421]
        );
    }

    #[test]
    fn the_quick_logarithm_is_close_to_the_exact_one() {
        let stream = Key::new("log").stream(0);
        let numbers = (0..DRAWS).map(|position| 1.0 - stream.uniform(position));
        for number in numbers.chain([1.0, FRAC_1_SQRT_2, 0.5, f64::EPSILON / 2.0]) {
            let log = quick_log(number);
            assert!(log <= 0.0 && (log - libm::log(number)).abs() < 1e-9, "{number}");
        }
    }

    const DRAWS: u64 = 100_000;

    fn counts(mean: f64) -> impl Iterator<Item = f64> {
        (0..DRAWS).map(move |position| Key::new("load").draws(1, position).poisson(mean))
    }

    #[test]
    fn poisson_counts_come_as_often_as_their_law_says() {
        for mean in [0.05, 3.0, 9.9, 10.0, 42.5] {
            let mut seen = [0.0; 100];
            counts(mean).for_each(|count| seen[count as usize] += 1.0);
            let mut expected = DRAWS as f64 * libm::exp(-mean);
            for (count, seen) in seen.into_iter().enumerate() {
                assert!((seen - expected).abs() < 4.0 * expected.sqrt() + 2.0, "{count} of {mean}");
                expected *= mean / (count + 1) as f64;
            }
        }
    }

    #[test]
    fn large_poisson_counts_have_their_mean_as_their_variance() {
        for mean in [1e3, 9e8, 1e9, 1e15] {
            let scores: Vec<f64> = counts(mean).map(|count| (count - mean) / mean.sqrt()).collect();
            let average = |of: fn(&f64) -> f64| scores.iter().map(of).sum::<f64>() / DRAWS as f64;
            assert!(average(|score| *score).abs() < 0.015, "{mean}");
            assert!((average(|score| score * score) - 1.0).abs() < 0.02, "{mean}");
        }
    }

    #[test]
    fn keys_tell_where_their_names_end() {
        assert_ne!(Key::new("ab").and("c"), Key::new("a").and("bc"));
    }
}
