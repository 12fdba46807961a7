//! The `timers` workload: each record sets a timer for a key of its own, and all fire at the end.

use rillgate_sdk::{Clock, Context, Error, Operator, Result, Setup, Timer, export};
use serde::{Deserialize, Serialize};

/// A prime, so that multiplying by it shuffles the order in which the timers are due.
const SHUFFLE: i64 = 2_654_435_761;
/// One key in this many reports its record and its timer.
const SAMPLE: i64 = 997;

#[derive(Deserialize)]
struct Generated {
    id: i64,
}

#[derive(Serialize)]
struct Report {
    id: i64,
    /// The timer's time, or 0 for a record.
    due: i64,
}

#[derive(Deserialize)]
struct Alarm {
    timers: i64,
}

impl Operator for Alarm {
    type Input = Generated;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.config()
    }

    fn process(&self, cx: &Context, Generated { id }: Generated) -> Result<()> {
        if cx.watermark() > 0 {
            return Err(Error::new("the watermark has moved, so not all timers stay pending"));
        }
        cx.set_timer(Clock::Event, 1 + id * SHUFFLE % self.timers)?;
        report(cx, Report { id, due: 0 })
    }

    fn on_timer(&self, cx: &Context, _: Timer) -> Result<()> {
        report(cx, Report { id: cx.key()?, due: cx.time()? })
    }
}

fn report(cx: &Context, report: Report) -> Result<()> {
    if report.id % SAMPLE == 0 { cx.emit(&report) } else { Ok(()) }
}

export!(Alarm);
