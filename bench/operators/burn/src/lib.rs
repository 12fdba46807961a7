//! The `backpressure` workload: passes each record on after a fixed amount of computation.

use std::hint::black_box;

use rillgate_sdk::{Context, Operator, Result, Setup, Unread, export};
use serde::Deserialize;

/// What a core of about 3 GHz gets through. A component need not have a clock to ask.
const ROUNDS_PER_MICROSECOND: u64 = 500;

#[derive(Deserialize)]
struct Config {
    /// Roughly how long a record takes. The default is 200.
    micros: Option<u64>,
    /// Exactly how much work a record takes, in place of `micros`.
    rounds: Option<u64>,
}

struct Burn {
    rounds: u64,
}

impl Operator for Burn {
    type Input = Unread;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let Config { micros, rounds } = setup.config()?;
        let estimate = micros.unwrap_or(200).saturating_mul(ROUNDS_PER_MICROSECOND);
        Ok(Self { rounds: rounds.unwrap_or(estimate) })
    }

    fn process(&self, cx: &Context, _: Unread) -> Result<()> {
        // Each round needs the one before, and `black_box` hides both ends from the optimizer.
        let mut bits = black_box(1_u64);
        for _ in 0..self.rounds {
            bits ^= bits << 13;
            bits ^= bits >> 7;
            bits ^= bits << 17;
        }
        black_box(bits);
        cx.forward()
    }
}

export!(Burn);

#[cfg(test)]
mod tests {
    use rillgate_sdk::testing::{Harness, Record, Wiring};

    #[test]
    fn passes_records_on_unchanged() {
        let mut burn = Harness::<super::Burn>::open(r#"{"micros":1}"#, [Wiring::new()]).unwrap();
        let records = [Record::new(1, "{}"), Record::new(2, "not JSON")];
        burn.send(&records).unwrap();
        assert_eq!(burn.take("main"), records);
    }
}
