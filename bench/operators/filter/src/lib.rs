//! The `filter` workload: the bids whose auction is a multiple of 123.

use rillgate_sdk::{Context, Operator, Result, Setup, export};
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
struct Bid {
    auction: i64,
    price: i64,
}

struct Filter;

impl Operator for Filter {
    type Input = Bid;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.input().any_order();
        Ok(Self)
    }

    fn process(&self, cx: &Context, bid: Bid) -> Result<()> {
        if bid.auction % 123 == 0 {
            cx.emit(&bid)?;
        }
        Ok(())
    }
}

export!(Filter);
