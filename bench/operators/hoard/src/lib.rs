//! The `large-state` workload: gives each key a kilobyte, and then changes one key in a hundred.

use rillgate_sdk::{Context, Operator, Result, Setup, ValueState, export};
use serde::Deserialize;

const VALUE_BYTES: usize = 1000;

/// A record of the generator, which goes round its keys in order.
#[derive(Deserialize)]
struct Generated {
    id: u64,
    key: u64,
    value: u64,
}

struct Hoard {
    text: ValueState<String>,
}

impl Operator for Hoard {
    type Input = Generated;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        Ok(Self { text: setup.state("text").value() })
    }

    fn process(&self, cx: &Context, Generated { id, key, value }: Generated) -> Result<()> {
        let is_first_round = id == key;
        if is_first_round || value % 100 == 0 {
            self.text.set(cx, noise(id))?;
        }
        Ok(())
    }
}

/// Letters that do not repeat, so that compression cannot hide the size of the state.
fn noise(seed: u64) -> String {
    let mut bits = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let mut text = String::with_capacity(VALUE_BYTES);
    for _ in 0..VALUE_BYTES / 8 {
        bits ^= bits << 13;
        bits ^= bits >> 7;
        bits ^= bits << 17;
        text.extend(bits.to_le_bytes().map(|byte| char::from(b'a' + byte % 26)));
    }
    text
}

export!(Hoard);
