//! A histogram of waits or latencies, in bins that are each under 0.4% wide.

/// The end of the first bin, in seconds. All shorter waits share that bin.
const SHORTEST: f64 = 1.0 / 1024.0;
/// The low bits that binning drops, which leaves a float's exponent and 8 bits of its fraction.
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 1 - 8;
const PAGE: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Waits {
    work: f64,
    /// The work that did not wait at all.
    at_once: f64,
    longest: f64,
    /// The bins, in pages that are made on first use. Most runs touch few of the thousands.
    pages: Vec<Option<Box<[Bin; PAGE]>>>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Bin {
    work: f64,
    /// The change, from this bin on, in the work per second of a bin's width. It lets a long range
    /// of waits be added at its two ends alone.
    density_change: f64,
    /// One exact wait and its work, so that a timeout or a steady wait comes out exactly.
    plateau: (f64, f64),
}

impl Waits {
    #[inline]
    pub(super) fn add_without_wait(&mut self, work: f64) {
        (self.work, self.at_once) = (self.work + work, self.at_once + work);
    }

    /// Adds one request's wait.
    #[inline(always)]
    pub(super) fn add_one(&mut self, wait: f64) {
        if wait == 0.0 {
            return self.add_without_wait(1.0);
        }
        self.work += 1.0;
        if wait > self.longest {
            self.longest = wait;
        }
        let bin = self.bin(bin_of(wait));
        if bin.plateau.1 == 0.0 || bin.plateau.0 == wait {
            bin.plateau = (wait, bin.plateau.1 + 1.0);
        } else {
            bin.work += 1.0;
        }
    }

    /// Adds `work` whose waits are spread evenly between two values.
    #[inline]
    pub(super) fn add(&mut self, one: f64, other: f64, work: f64) {
        let (low, high) = (one.min(other), one.max(other));
        self.work += work;
        if high == 0.0 { self.at_once += work } else { self.spread(low, high, work) }
    }

    fn spread(&mut self, low: f64, high: f64, work: f64) {
        self.longest = self.longest.max(high);
        let (first, last) = (bin_of(low), bin_of(high));
        let bin = self.bin(first);
        if low == high && (bin.plateau.1 == 0.0 || bin.plateau.0 == high) {
            bin.plateau = (high, bin.plateau.1 + work);
        } else if first == last {
            bin.work += work;
        } else {
            let density = work / (high - low);
            bin.work += density * (start_of(first + 1) - low);
            self.bin(last).work += density * (high - start_of(last));
            if first + 1 < last {
                self.bin(first + 1).density_change += density;
                self.bin(last).density_change -= density;
            }
        }
    }

    #[inline(always)]
    fn bin(&mut self, index: usize) -> &mut Bin {
        if self.pages.get(index / PAGE).is_none_or(Option::is_none) {
            self.make_page(index / PAGE);
        }
        &mut self.pages[index / PAGE].as_mut().expect("it is made by now")[index % PAGE]
    }

    #[cold]
    fn make_page(&mut self, page: usize) {
        self.pages.resize(self.pages.len().max(page + 1), None);
        self.pages[page] = Some(Box::default());
    }

    pub(super) fn quantile(&self, share: f64) -> f64 {
        if share >= 1.0 {
            return self.longest;
        }
        let (mut rest, mut density) = (share * self.work - self.at_once, 0.0);
        if rest <= 0.0 {
            return 0.0;
        }
        let unused = [Bin::default(); PAGE];
        let bins = self.pages.iter().flat_map(|page| page.as_deref().unwrap_or(&unused));
        for (index, bin) in bins.enumerate().take(bin_of(self.longest) + 1) {
            let (low, high) = (start_of(index), start_of(index + 1).min(self.longest));
            density += bin.density_change;
            let (spread, (level, on_level)) = (bin.work + density * (high - low), bin.plateau);
            if rest <= spread + on_level {
                let after = |work: f64| {
                    if spread > 0.0 {
                        low + (high - low) * (work / spread).clamp(0.0, 1.0)
                    } else {
                        level
                    }
                };
                return if on_level > 0.0 {
                    level.clamp(after(rest - on_level), after(rest))
                } else {
                    after(rest)
                };
            }
            rest -= spread + on_level;
        }
        self.longest
    }
}

#[inline]
fn bin_of(wait: f64) -> usize {
    if wait < SHORTEST {
        0
    } else {
        1 + ((wait.to_bits() - SHORTEST.to_bits()) >> DROPPED_BITS) as usize
    }
}

fn start_of(bin: usize) -> f64 {
    bin.checked_sub(1)
        .map_or(0.0, |above| f64::from_bits(SHORTEST.to_bits() + ((above as u64) << DROPPED_BITS)))
}
