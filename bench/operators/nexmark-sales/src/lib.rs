//! The first step of Nexmark's queries 4 and 6: when an auction expires, the highest price that was
//! bid while it was open. An auction without such a bid is no sale.

use rillgate_sdk::{Clock, Context, Operator, Result, Setup, Timer, ValueState, export};
use serde::{Deserialize, Serialize};

/// Waiting bids share one timer per this many milliseconds.
const SWEEP_INTERVAL: i64 = 1000;

#[derive(Deserialize)]
struct Bid {
    price: i64,
}

#[derive(Deserialize)]
struct Auction {
    id: i64,
    seller: i64,
    category: i64,
    expires: i64,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Sale {
    auction: i64,
    seller: i64,
    category: i64,
    opens: i64,
    expires: i64,
    /// Zero until the first bid.
    price: i64,
}

impl Sale {
    fn is_raised_by(&self, time: i64, price: i64) -> bool {
        price > self.price && (self.opens..=self.expires).contains(&time)
    }
}

struct Sales {
    open: ValueState<Sale>,
    /// The time and price of each bid whose auction may still arrive.
    waiting: ValueState<Vec<(i64, i64)>>,
}

impl Sales {
    fn on_auction(&self, cx: &Context, auction: Auction) -> Result<()> {
        let Auction { id, seller, category, expires } = auction;
        let mut sale = Sale { auction: id, seller, category, opens: cx.time()?, expires, price: 0 };
        for (time, price) in self.waiting.take(cx)?.unwrap_or_default() {
            if sale.is_raised_by(time, price) {
                sale.price = price;
            }
        }
        self.open.set(cx, sale)?;
        cx.set_timer(Clock::Event, expires)
    }
}

impl Operator for Sales {
    type Input = Bid;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.input().named("bids").any_order();
        setup.add_input("auctions", Self::on_auction).any_order();
        Ok(Self { open: setup.state("open").value(), waiting: setup.state("waiting").value() })
    }

    fn process(&self, cx: &Context, Bid { price }: Bid) -> Result<()> {
        let time = cx.time()?;
        match self.open.get(cx)? {
            Some(sale) if sale.is_raised_by(time, price) => {
                self.open.set(cx, Sale { price, ..sale })
            }
            Some(_) => Ok(()),
            None => {
                self.waiting.update(cx, |waiting| waiting.push((time, price)))?;
                cx.set_timer(Clock::Event, (time.div_euclid(SWEEP_INTERVAL) + 1) * SWEEP_INTERVAL)
            }
        }
    }

    fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
        if let Some(sale) = self.open.get(cx)?
            && sale.expires <= timer.time
        {
            self.open.clear(cx)?;
            if sale.price > 0 {
                cx.emit(&sale)?;
            }
        }
        // An auction that is still to come opens after the watermark, too late for older bids.
        let mut waiting = self.waiting.take(cx)?.unwrap_or_default();
        waiting.retain(|&(time, _)| time > cx.watermark());
        if waiting.is_empty() { Ok(()) } else { self.waiting.set(cx, waiting) }
    }
}

export!(Sales);

#[cfg(test)]
mod tests {
    use rillgate_sdk::testing::{Harness, Record, Wiring};

    use super::{Sale, Sales};

    #[test]
    fn sells_at_the_highest_bid_within_the_auction_whichever_arrives_first() {
        let auction = [Record::new(1500, r#"{"id":1,"seller":2,"category":3,"expires":2500}"#)];
        let bids = [(1499, 90), (1500, 10), (2500, 30), (2000, 20), (2501, 80)]
            .map(|(time, price)| Record::new(time, format!(r#"{{"auction":1,"price":{price}}}"#)));
        for early in 0..=bids.len() {
            let inputs = [("bids", "auction"), ("auctions", "id")]
                .map(|(name, key)| Wiring::new().named(name).key([key]));
            let mut sales = Harness::<Sales>::open("{}", inputs).unwrap();
            sales.send(&bids[..early]).unwrap();
            sales.send_to("auctions", &auction).unwrap();
            sales.send(&bids[early..]).unwrap();
            sales.advance_watermark(2499).unwrap();
            assert_eq!(sales.take("main"), []);
            sales.finish().unwrap();
            let price = |sale: &Record| sale.parse::<Sale>().unwrap().price;
            assert_eq!(sales.take("main").iter().map(price).collect::<Vec<_>>(), [30]);
        }
    }
}
