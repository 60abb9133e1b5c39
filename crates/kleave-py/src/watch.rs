//! Running a fit while Python stays responsive.
//!
//! Python handles signals on its main thread only, and the engine works on threads of its own. So the
//! fit gets a thread, and the calling thread waits for its events and polls for Ctrl-C between them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{panic, thread};

use kleave::{Error, Monitor, Progress};
use pyo3::prelude::*;

use crate::errors::raise;

const POLL: Duration = Duration::from_millis(50);
const BETWEEN_REPORTS: Duration = Duration::from_millis(500);

/// What a main thread has. Rust gives other threads a quarter of it.
const STACK: usize = 8 << 20;

/// Work that the fit leaves to the calling thread.
type Errand = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

enum Event {
    Progress(Progress),
    Errand(Errand),
}

/// The fit's side of the arrangement.
pub(crate) struct Watch<'a> {
    events: Sender<Event>,
    cancelled: &'a AtomicBool,
    verbose: bool,
}

impl Monitor for Watch<'_> {
    fn report(&self, progress: Progress) {
        if self.verbose {
            // Nobody listens once the fit is cancelled.
            self.events.send(Event::Progress(progress)).ok();
        }
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

impl Watch<'_> {
    /// Runs `call` on the calling thread. An exception there ends the fit and reaches the caller.
    pub(crate) fn in_python<T: Send + 'static>(
        &self,
        call: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, result) = mpsc::channel();
        let errand = move |py: Python<'_>| call(py).map(|value| drop(reply.send(value)));
        self.events.send(Event::Errand(Box::new(errand))).map_err(|_| Error::Cancelled)?;
        result.recv().map_err(|_| Error::Cancelled)
    }
}

/// Runs `fit` without the GIL, until it ends or a signal handler raises. `show` hears of its progress.
pub(crate) fn watched<T: Send>(
    py: Python<'_>,
    show: Option<&Py<PyAny>>,
    fit: impl FnOnce(&Watch) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let cancelled = AtomicBool::new(false);
    py.detach(|| {
        thread::scope(|scope| {
            let (events, inbox) = mpsc::channel();
            let watch = Watch { events, cancelled: &cancelled, verbose: show.is_some() };
            let fitting =
                thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || fit(&watch))?;
            let served = serve(inbox, show);
            cancelled.store(true, Ordering::Relaxed);
            let result = fitting.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
            served.and_then(|()| result.map_err(raise))
        })
    })
}

/// Returns when the fit drops its [`Watch`], or with an exception.
fn serve(inbox: Receiver<Event>, show: Option<&Py<PyAny>>) -> PyResult<()> {
    let mut shown: Option<(&str, Instant)> = None;
    let mut polled = Instant::now();
    loop {
        match (inbox.recv_timeout(POLL), show) {
            (Err(RecvTimeoutError::Disconnected), _) => return Ok(()),
            (Ok(Event::Errand(errand)), _) => Python::attach(errand)?,
            (Ok(Event::Progress(Progress { stage, done, total })), Some(show))
                if shown.is_none_or(|(last, at)| last != stage || at.elapsed() >= BETWEEN_REPORTS) =>
            {
                Python::attach(|py| show.call1(py, (stage, done, total)).map(drop))?;
                shown = Some((stage, Instant::now()));
            }
            _ => {}
        }
        if polled.elapsed() >= POLL {
            Python::attach(|py| py.check_signals())?;
            polled = Instant::now();
        }
    }
}
