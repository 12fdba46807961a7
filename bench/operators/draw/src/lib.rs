//! Gives the records of the `spill` workloads their keys: each key once, and then random ones.
//!
//! `GeneratedPeer.java` and `expected_generated.py` have the same arithmetic.

use std::num::NonZeroU64;

use rillgate_sdk::{Context, Operator, Result, Setup, export};
use serde::{Deserialize, Serialize};

/// A prime, so that multiplying by it shuffles the keys, and frequent ones are no neighbours.
const SHUFFLE: u64 = 2_654_435_761;

#[derive(Deserialize)]
struct Generated {
    id: u64,
}

#[derive(Serialize)]
struct Drawn {
    id: u64,
    key: u64,
}

#[derive(Deserialize)]
struct Draw {
    keys: NonZeroU64,
    /// A key is drawn from all, the first half, the first quarter and so on, for this many steps
    /// that are equally likely. One step is uniform, and many are close to Zipf's law.
    scales: NonZeroU64,
}

impl Operator for Draw {
    type Input = Generated;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.config()
    }

    fn process(&self, cx: &Context, Generated { id }: Generated) -> Result<()> {
        let keys = self.keys.get();
        let random = u64::from(mix(id as u32));
        let among = (keys >> (random % self.scales)).max(1);
        let rank = if id < keys { id } else { random / self.scales % among };
        cx.emit(&Drawn { id, key: rank * SHUFFLE % keys })
    }
}

/// A hash of 32 bits, so that SQL can follow it without an overflow.
fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x21f0_aaad);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x735a_2d97);
    bits ^ (bits >> 15)
}

export!(Draw);
