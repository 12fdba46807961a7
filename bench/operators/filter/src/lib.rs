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

#[cfg(test)]
mod tests {
    use rillgate_sdk::testing::{Harness, Record, Wiring};

    #[test]
    fn keeps_two_fields_of_the_matching_bids() {
        let mut filter = Harness::<super::Filter>::open("{}", [Wiring::new()]).unwrap();
        let bid = |auction| Record::new(1, format!(r#"{{"price":5,"auction":{auction},"x":0}}"#));
        filter.send(&[bid(245), bid(246)]).unwrap();
        assert_eq!(filter.take("main"), [Record::new(1, r#"{"auction":246,"price":5}"#)]);
    }
}
