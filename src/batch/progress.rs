//! The progress of a long job, and whether the user has asked it to stop.

use indicatif::{ProgressBar, ProgressStyle};

use super::interruption;

/// A bar on standard error, which draws nothing unless that is a terminal.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// Starts the bar. From now on Ctrl-C or SIGTERM asks the job to stop.
    pub(crate) fn start() -> Self {
        interruption::allow_stopping_early();
        Self::shown()
    }

    /// Starts the bar of a job that has nothing to write if it is cut short, and so ends at once.
    pub(crate) fn shown() -> Self {
        let style = ProgressStyle::with_template(
            "{msg} {wide_bar} {human_pos}/{human_len}, about {eta} left",
        );
        Self(ProgressBar::new(0).with_style(style.expect("the template is well formed")))
    }

    /// A bar that is never drawn, for a job that is one of many.
    pub(crate) fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub(crate) fn begin_phase(&self, name: &'static str, steps: u64) {
        self.0.reset();
        self.0.set_length(steps);
        self.0.set_message(name);
    }

    pub(crate) fn step(&self) {
        self.0.inc(1);
    }

    /// Clears the bar, so that results can be printed.
    pub(crate) fn finish(&self) {
        self.0.finish_and_clear();
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        interruption::is_interrupted()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}
