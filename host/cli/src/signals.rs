//! Turns signals into commands to a running job.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

use rillgate_runtime::Control;
use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
use signal_hook::flag;
use signal_hook::iterator::Signals;

use crate::terminal::Terminal;

/// Signals that wait for the job to start.
pub(crate) struct Caught(Signals);

/// Catches signals from now on. The second SIGINT or SIGTERM ends the process at once.
pub(crate) fn catch() -> io::Result<Caught> {
    let stopping = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, stopping.clone())?;
        flag::register(signal, stopping.clone())?;
    }
    // Once SIGXFSZ is caught, a file that passes `ulimit -f` gives an error that names it.
    Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGXFSZ]).map(Caught)
}

impl Caught {
    /// Passes them on from a thread that lasts as long as the process.
    pub(crate) fn forward(mut self, control: Control, drain: bool, terminal: Arc<Terminal>) {
        thread::spawn(move || {
            for signal in self.0.forever() {
                match signal {
                    SIGUSR1 => control.savepoint(),
                    SIGINT | SIGTERM => {
                        let how = if drain { "Draining" } else { "Stopping with a checkpoint" };
                        terminal.say(format!("{how}; a second signal quits at once"));
                        control.stop(drain);
                    }
                    _ => {}
                }
            }
        });
    }
}
