//! The progress of a long job, and whether the user has asked it to stop.

use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

/// The exit status that a shell gives a command that Ctrl-C stopped.
pub(crate) const INTERRUPTED: u8 = 130;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A bar on standard error, which draws nothing unless that is a terminal.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// Starts the bar. From now on a first Ctrl-C asks the job to stop, and a second exits.
    pub(crate) fn start() -> Self {
        // Without a handler, Ctrl-C still ends the process.
        let _ = ctrlc::set_handler(|| {
            if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED.into());
            }
        });
        let style = ProgressStyle::with_template(
            "{msg} {wide_bar} {human_pos}/{human_len}, about {eta} left",
        );
        Self(ProgressBar::new(0).with_style(style.expect("the template is well formed")))
    }

    pub(crate) fn begin_phase(&self, name: &'static str, steps: u64) {
        self.0.reset();
        self.0.set_length(steps);
        self.0.set_message(name);
    }

    pub(crate) fn step(&self) {
        self.0.inc(1);
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        IS_INTERRUPTED.load(Ordering::Relaxed)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
