//! The first stop signal, its echo, and the second.

use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use super::fixtures::set;
use super::numbering::{self, CRAWL, FAR_LINE};
use crate::support::wait_until;

#[test]
fn two_signals_at_once_stop_the_job_with_a_checkpoint() {
    let project = numbering::project();
    let mut process = project.start(&CRAWL);
    process.wait_for("it has begun", |process| process.log().contains("Starting"));

    // A paused process gets both together, however busy the machine is.
    for signal in [Signal::STOP, Signal::TERM, Signal::INT, Signal::CONT] {
        process.signal(signal);
    }

    process.wait().exits(3).says(&["its latest checkpoint is"]);
    numbering::assert_resumes(&project, &[]);
}

#[test]
fn a_later_second_signal_ends_a_job_that_cannot_stop() {
    let project = numbering::project();
    numbering::spoil(&project, &numbering::record(FAR_LINE, Some("sleep 3600")));
    numbering::stop_early(&project);
    let mut process = project.start(&set(&["operators.number.limits.call=2h"]));
    process.wait_for("the guest sleeps", |process| process.log().contains("falling asleep"));

    process.signal(Signal::TERM);
    process.wait_for("it tries to stop", |process| process.log().contains("a second signal quits"));
    wait_until("a signal is no longer taken for an echo", || {
        process.signal(Signal::TERM);
        process.has_ended()
    });

    assert_eq!(process.wait().status.signal(), Some(Signal::TERM.as_raw()));
    numbering::mend(&project);
    numbering::assert_resumes(&project, &[]);
}
