//! The `spill` workloads: each record reads, changes and writes its key's account of 256 bytes.

use rillgate_sdk::{Codec, Context, Operator, Result, Setup, ValueState, export};
use serde::{Deserialize, Serialize};

const WORDS: usize = 32;
/// The two figures lie at the ends of an account, so that the output depends on both.
const COUNT: usize = 0;
const SUM: usize = WORDS - 1;
/// One key in this many reports its changes. That is never key 0, which skew makes the busiest.
const SAMPLE: u64 = 997;

#[derive(Deserialize)]
struct Drawn {
    id: u64,
    key: u64,
}

#[derive(Serialize)]
struct Report {
    id: u64,
    key: u64,
    count: u64,
    sum: u64,
}

type Account = [u64; WORDS];

struct Words;

impl Codec<Account> for Words {
    fn encoding(&self) -> String {
        "words".to_owned()
    }

    fn encode(&self, account: &Account, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(account.map(u64::to_le_bytes).as_flattened());
        Ok(())
    }

    fn decode(&self, bytes: &[u8]) -> Result<Account> {
        let words: &[[u8; 8]; WORDS] = bytes.as_chunks().0.try_into()?;
        Ok(words.map(u64::from_le_bytes))
    }
}

struct Ledger {
    account: ValueState<Account>,
}

impl Operator for Ledger {
    type Input = Drawn;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        Ok(Self { account: setup.state_with_codec("account", Words).value() })
    }

    fn process(&self, cx: &Context, Drawn { id, key }: Drawn) -> Result<()> {
        let (count, sum) = self.account.update(cx, |account| {
            if account[COUNT] == 0 {
                fill(&mut account[COUNT + 1..SUM], key);
            }
            account[COUNT] += 1;
            account[SUM] += id;
            (account[COUNT], account[SUM])
        })?;
        if key % SAMPLE == 1 {
            cx.emit(&Report { id, key, count, sum })?;
        }
        Ok(())
    }
}

/// With noise, so that compression cannot hide the size of the state.
fn fill(words: &mut [u64], seed: u64) {
    let mut bits = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    for word in words {
        bits ^= bits << 13;
        bits ^= bits >> 7;
        bits ^= bits << 17;
        *word = bits;
    }
}

export!(Ledger);
