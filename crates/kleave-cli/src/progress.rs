//! A progress bar on standard error, for work that takes long on a terminal.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use kleave::{Monitor, Progress};

/// Shorter work would only make the bar flicker.
const DELAY: Duration = Duration::from_millis(400);

/// Appears once the work has lasted, and clears itself when dropped.
pub struct Bar {
    bar: Option<ProgressBar>,
    started: Instant,
}

impl Bar {
    pub fn start(quiet: bool) -> Self {
        let bar = (!quiet && std::io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{msg:10} [{bar:30}] {pos}/{len}  {elapsed}");
            let style = style.expect("the template is well formed").progress_chars("=> ");
            ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        Self { bar, started: Instant::now() }
    }
}

impl Monitor for Bar {
    fn report(&self, progress: Progress) {
        let Some(bar) = self.bar.as_ref().filter(|_| self.started.elapsed() > DELAY) else {
            return;
        };
        bar.update(|state| {
            state.set_len(progress.total as u64);
            state.set_pos(progress.done as u64);
        });
        bar.set_message(progress.stage);
        if bar.is_hidden() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}
