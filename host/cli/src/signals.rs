//! Turns signals into commands to a running job or server.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rillgate_model::Failure;
use rillgate_runtime::Control;
use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::terminal::Terminal;

/// Signals this close count as one: `timeout` signals its child, and then the whole group.
const ECHO: Duration = Duration::from_millis(500);

enum Request {
    Stop,
    Savepoint,
}

/// Requests that wait for the job to start.
pub(crate) struct Caught(mpsc::Receiver<Request>);

/// Catches signals from now on. A second SIGINT or SIGTERM ends the process at once.
pub(crate) fn catch() -> Result<Caught, Failure> {
    // Once SIGXFSZ is caught, a file that passes `ulimit -f` gives an error that names it.
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGXFSZ])
        .map_err(|error| Failure::io("cannot catch signals", &error))?;
    let (requests, caught) = mpsc::channel();
    thread::spawn(move || {
        let mut stopping_since = None::<Instant>;
        for signal in signals.forever() {
            match (signal, stopping_since) {
                (SIGUSR1, _) => drop(requests.send(Request::Savepoint)),
                (SIGINT | SIGTERM, None) => {
                    stopping_since = Some(Instant::now());
                    requests.send(Request::Stop).ok();
                }
                (SIGINT | SIGTERM, Some(since)) if since.elapsed() > ECHO => {
                    emulate_default_handler(signal).ok();
                }
                _ => {}
            }
        }
    });
    Ok(Caught(caught))
}

impl Caught {
    pub(crate) fn wait_for_stop(self) {
        self.0.iter().find(|request| matches!(request, Request::Stop));
    }

    /// Passes the requests on, from a thread that lasts as long as the process.
    pub(crate) fn forward(self, control: Control, drain: bool, terminal: Arc<Terminal>) {
        thread::spawn(move || {
            for request in self.0 {
                match request {
                    Request::Savepoint => drop(control.savepoint(None)),
                    Request::Stop => {
                        let how = if drain { "Draining" } else { "Stopping with a checkpoint" };
                        terminal.say(format!("{how}; a second signal quits at once"));
                        control.stop(drain);
                    }
                }
            }
        });
    }
}
