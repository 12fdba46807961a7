//! A link of the `chain` workload: reads a bid, and writes it anew with its price raised by one.

use rillgate_sdk::{Context, Operator, Result, Setup, export};
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
struct Bid {
    bidder: i64,
    price: i64,
}

struct Raise;

impl Operator for Raise {
    type Input = Bid;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.input().any_order();
        Ok(Self)
    }

    fn process(&self, cx: &Context, bid: Bid) -> Result<()> {
        cx.emit(&Bid { price: bid.price + 1, ..bid })
    }
}

export!(Raise);
