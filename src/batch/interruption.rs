//! What Ctrl-C and SIGTERM do to a command that writes files.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::output;

/// The exit status that a shell gives a command that Ctrl-C stopped.
pub(crate) const INTERRUPTED: u8 = 130;

/// Whether a job is running that can stop early and still give a result.
static CAN_STOP_EARLY: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on an interruption removes whatever is staged before it ends the process.
pub(crate) fn catch_interruptions() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(listen);
}

/// From now on an interruption only asks the job to stop, and a second Ctrl-C ends the process.
pub(super) fn allow_stopping_early() {
    CAN_STOP_EARLY.store(true, Ordering::Relaxed);
    catch_interruptions();
}

pub(super) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

fn interrupt(is_ctrl_c: bool, exit: impl FnOnce()) {
    // `timeout` sends its SIGTERM twice, so only a second Ctrl-C shows impatience.
    let is_impatient = IS_INTERRUPTED.swap(true, Ordering::Relaxed) && is_ctrl_c;
    if is_impatient || !CAN_STOP_EARLY.load(Ordering::Relaxed) {
        output::abandon_and(exit);
    }
}

/// `ctrlc` would catch SIGHUP along with SIGTERM, and so undo `nohup`.
#[cfg(unix)]
fn listen() {
    use signal_hook::consts::{SIGINT, SIGTERM};

    // Without a handler, a signal still ends the process.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            interrupt(signal == SIGINT, || {
                // A shell leaves its loop only if the command died of the Ctrl-C.
                if signal == SIGINT && !CAN_STOP_EARLY.load(Ordering::Relaxed) {
                    let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
                }
                std::process::exit(INTERRUPTED.into())
            });
        }
    });
}

#[cfg(not(unix))]
fn listen() {
    // Without a handler, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(|| interrupt(true, || std::process::exit(INTERRUPTED.into())));
}
