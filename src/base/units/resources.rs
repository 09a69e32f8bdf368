//! CPU and memory together.

use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

use super::quantity::Milli;

/// CPU and memory, in thousandths of a core and of a byte. No total over pods can overflow them.
/// They sort by CPU, then by memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Resources {
    pub(crate) cpu: i128,
    pub(crate) memory: i128,
}

impl Resources {
    pub(crate) fn new(cpu: Milli, memory: Milli) -> Self {
        Self { cpu: cpu.0.into(), memory: memory.0.into() }
    }

    pub(crate) fn fits_in(self, room: Self) -> bool {
        self.cpu <= room.cpu && self.memory <= room.memory
    }

    /// The larger of each resource.
    pub(crate) fn larger(self, other: Self) -> Self {
        Self { cpu: self.cpu.max(other.cpu), memory: self.memory.max(other.memory) }
    }

    /// The smaller of each resource.
    pub(crate) fn smaller(self, other: Self) -> Self {
        Self { cpu: self.cpu.min(other.cpu), memory: self.memory.min(other.memory) }
    }

    /// The larger of its shares of the CPU and of the memory of `whole`.
    pub(crate) fn utilization_of(self, whole: Self) -> f64 {
        let (used, all) = (self.as_floats(), whole.as_floats());
        (used[0] / all[0]).max(used[1] / all[1])
    }

    pub(crate) fn as_floats(self) -> [f64; 2] {
        // The result is the same, and converting 128 bits takes many times as long.
        [self.cpu, self.memory]
            .map(|wide| i64::try_from(wide).map_or_else(|_| wide_as_float(wide), |it| it as f64))
    }
}

#[cold]
#[inline(never)]
fn wide_as_float(amount: i128) -> f64 {
    amount as f64
}

impl Add for Resources {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { cpu: self.cpu + other.cpu, memory: self.memory + other.memory }
    }
}

impl Sub for Resources {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { cpu: self.cpu - other.cpu, memory: self.memory - other.memory }
    }
}

impl Mul<u32> for Resources {
    type Output = Self;

    fn mul(self, count: u32) -> Self {
        Self { cpu: self.cpu * i128::from(count), memory: self.memory * i128::from(count) }
    }
}

impl AddAssign for Resources {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resources {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
