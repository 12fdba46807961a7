//! Nexmark's queries 0 and 1: five fields of each bid, with the price as it is or converted.

use rillgate_sdk::{Context, Error, Field, FieldId, Operator, Result, Setup, export};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Config {
    euros_per_1000_dollars: Option<i64>,
}

#[derive(Deserialize)]
struct Bid {
    auction: i64,
    bidder: i64,
    price: i64,
    date_time: i64,
}

#[derive(Serialize)]
struct Row<'a, Price> {
    auction: i64,
    bidder: i64,
    price: Price,
    date_time: i64,
    extra: &'a str,
}

struct Project {
    euros_per_1000_dollars: Option<i64>,
    /// Not a member of `Bid`, where its text would be copied.
    extra: FieldId,
}

impl Operator for Project {
    type Input = Bid;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        let Config { euros_per_1000_dollars } = setup.config()?;
        Ok(Self { euros_per_1000_dollars, extra: setup.input().any_order().field("extra") })
    }

    fn process(&self, cx: &Context, bid: Bid) -> Result<()> {
        let Bid { auction, bidder, price, date_time } = bid;
        let Field::String(extra) = cx.field(self.extra)? else {
            return Err(Error::new("the bid's `extra` is not text"));
        };
        match self.euros_per_1000_dollars {
            None => cx.emit(&Row { auction, bidder, price, date_time, extra }),
            Some(rate) => {
                // With only one rounding, the float prints as the exact decimal.
                let price = (price * rate) as f64 / 1000.0;
                cx.emit(&Row { auction, bidder, price, date_time, extra })
            }
        }
    }
}

export!(Project);

#[cfg(test)]
mod tests {
    use rillgate_sdk::testing::{Harness, Record, Wiring};

    #[test]
    fn keeps_five_fields_and_converts_the_price_exactly() {
        let bid = r#"{"auction":1,"bidder":2,"price":13,"url":"u","date_time":4,"extra":"e"}"#;
        for (config, price) in [("{}", "13"), (r#"{"euros_per_1000_dollars":908}"#, "11.804")] {
            let mut project = Harness::<super::Project>::open(config, [Wiring::new()]).unwrap();
            project.send(&[Record::new(4, bid)]).unwrap();
            let row =
                format!(r#"{{"auction":1,"bidder":2,"price":{price},"date_time":4,"extra":"e"}}"#);
            assert_eq!(project.take("main"), [Record::new(4, row)]);
        }
    }
}
