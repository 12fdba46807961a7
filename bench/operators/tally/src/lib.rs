//! The `latency` workload: answers every record with the number of records that its key has had.

use rillgate_sdk::{Context, Operator, Result, Setup, ValueState, export};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Event {
    id: u64,
}

#[derive(Serialize)]
struct Answer {
    id: u64,
    count: u64,
}

struct Tally {
    count: ValueState<u64>,
}

impl Operator for Tally {
    type Input = Event;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        Ok(Self { count: setup.state("count").value() })
    }

    fn process(&self, cx: &Context, Event { id }: Event) -> Result<()> {
        let count = self.count.update(cx, |count| {
            *count += 1;
            *count
        })?;
        cx.emit(&Answer { id, count })
    }
}

export!(Tally);
