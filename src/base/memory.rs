//! Asking for memory before it is needed. An allocation that fails ends the process with no message
//! of ours, and under `ulimit -v` that can happen well within the stated limits.

use std::hint::black_box;

/// Whether this many bytes can be had now.
pub(crate) fn has_room(bytes: usize) -> bool {
    blocks_available(bytes, 1) == 1
}

/// How many of the `wanted` blocks can be had at once. None is touched, so asking costs little.
pub(crate) fn blocks_available(bytes: usize, wanted: usize) -> usize {
    let reserve = |_| {
        let mut block = Vec::<u8>::new();
        block.try_reserve_exact(bytes).ok().map(|()| block)
    };
    // The compiler would drop an allocation that nothing uses.
    black_box((0..wanted).map_while(reserve).collect::<Vec<_>>()).len()
}
