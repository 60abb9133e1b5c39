//! Ctrl-C and its like, put off while outputs go into place.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// While this lives, a request to end the process waits. It takes effect when this is dropped.
pub struct Deferred {
    /// The signal that has arrived, or 0.
    pending: Arc<AtomicUsize>,
    is_over: Arc<AtomicBool>,
}

impl Deferred {
    pub fn begin() -> io::Result<Self> {
        let deferred = Self { pending: Arc::default(), is_over: Arc::default() };
        #[cfg(unix)]
        let signals = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP, signal_hook::consts::SIGQUIT];
        #[cfg(not(unix))]
        let signals = [SIGINT, SIGTERM];
        for signal in signals {
            flag::register_usize(signal, deferred.pending.clone(), signal as usize)?;
            flag::register_conditional_default(signal, deferred.is_over.clone())?;
        }
        Ok(deferred)
    }

    /// Whether the user has asked to stop. A hang-up does not count, since `nohup` may have disarmed it.
    pub fn is_interrupted(&self) -> bool {
        [SIGINT, SIGTERM].contains(&(self.pending.load(SeqCst) as i32))
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
        if let signal @ 1.. = self.pending.load(SeqCst) {
            // This fails only for a signal that it does not know.
            let _ = low_level::emulate_default_handler(signal as i32);
        }
    }
}
