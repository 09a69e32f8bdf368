//! Checks that memory is available before it is needed. A failed allocation aborts the process with
//! no helpful message, and under `ulimit -v` that can happen well within the stated limits.

use std::hint::black_box;

/// Whether this many bytes can be allocated now.
pub(crate) fn has_room(bytes: usize) -> bool {
    blocks_available(bytes, 1) == 1
}

/// The number of blocks, up to `wanted`, that can be allocated at once. None is written to, so the
/// check is cheap.
pub(crate) fn blocks_available(bytes: usize, wanted: usize) -> usize {
    let reserve = |_| {
        let mut block = Vec::<u8>::new();
        block.try_reserve_exact(bytes).ok().map(|()| block)
    };
    // The compiler would drop an allocation that nothing uses.
    black_box((0..wanted).map_while(reserve).collect::<Vec<_>>()).len()
}
