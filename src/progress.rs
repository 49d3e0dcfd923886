//! A progress line, drawn only when standard error is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sluice::scan::Progress;

const TICK: Duration = Duration::from_millis(100);

/// Clears itself when dropped.
pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    pub fn start() -> Self {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.set_message("Finding files");
            bar.enable_steady_tick(TICK);
        }
        Self(bar)
    }

    pub fn update(&self, progress: Progress) {
        let Self(bar) = self;
        match progress {
            Progress::Found(files) => {
                let style = ProgressStyle::with_template("{spinner} Reading {pos}/{len} files");
                bar.set_style(style.expect("the template is valid"));
                bar.set_length(files as u64);
            }
            Progress::Read => bar.inc(1),
            Progress::Analysing(language) => {
                self.say(format!("Following {} flows", language.name()))
            }
        }
    }

    pub fn clear(&self) {
        self.0.finish_and_clear();
    }

    pub fn say(&self, message: String) {
        self.0.set_style(ProgressStyle::default_spinner());
        self.0.set_message(message);
    }
}
