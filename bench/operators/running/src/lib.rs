//! The `running` workload: each bidder's count and sum of prices, written at every tenth bid.

use rillgate_sdk::{Context, Operator, Result, Setup, ValueState, export};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Bid {
    bidder: i64,
    price: i64,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
struct Totals {
    count: u64,
    sum: i64,
}

#[derive(Serialize)]
struct Report {
    bidder: i64,
    count: u64,
    sum: i64,
}

struct Running {
    totals: ValueState<Totals>,
}

impl Operator for Running {
    type Input = Bid;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        Ok(Self { totals: setup.state("totals").value() })
    }

    fn process(&self, cx: &Context, bid: Bid) -> Result<()> {
        let Totals { count, sum } = self.totals.update(cx, |totals| {
            totals.count += 1;
            totals.sum += bid.price;
            *totals
        })?;
        if count % 10 == 0 {
            cx.emit(&Report { bidder: bid.bidder, count, sum })?;
        }
        Ok(())
    }
}

export!(Running);

#[cfg(test)]
mod tests {
    use rillgate_sdk::testing::{Harness, Record, Wiring};

    #[test]
    fn reports_every_tenth_bid_of_a_bidder() {
        let mut running =
            Harness::<super::Running>::open("{}", [Wiring::new().key(["bidder"])]).unwrap();
        let bid = |n: i64| Record::new(n, format!(r#"{{"bidder":{},"price":{n}}}"#, n % 2));
        let bids: Vec<Record> = (1..20).map(bid).collect();
        bids.chunks(7).for_each(|batch| running.send(batch).unwrap());
        assert_eq!(running.take("main"), [Record::new(19, r#"{"bidder":1,"count":10,"sum":100}"#)]);
    }
}
