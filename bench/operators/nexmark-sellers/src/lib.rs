//! The join of Nexmark's query 3: each auction with its seller, whichever comes first.
//!
//! The stock `join` does not fit, as the two may be any time apart.

use rillgate_sdk::{Context, Operator, Result, Setup, ValueState, export};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Auction {
    id: i64,
}

#[derive(Deserialize, Serialize)]
struct Person {
    name: String,
    city: String,
    state: String,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    seller: &'a Person,
    id: i64,
}

struct Sellers {
    seller: ValueState<Person>,
    /// The ids of the auctions that came before their seller.
    waiting: ValueState<Vec<i64>>,
}

impl Sellers {
    fn on_person(&self, cx: &Context, seller: Person) -> Result<()> {
        for id in self.waiting.take(cx)?.unwrap_or_default() {
            cx.emit(&Row { seller: &seller, id })?;
        }
        self.seller.set(cx, seller)
    }
}

impl Operator for Sellers {
    type Input = Auction;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.input().named("auctions").any_order();
        setup.add_input("people", Self::on_person).any_order();
        Ok(Self { seller: setup.state("seller").value(), waiting: setup.state("waiting").value() })
    }

    fn process(&self, cx: &Context, Auction { id }: Auction) -> Result<()> {
        self.seller.read(cx, |seller| match seller {
            Some(seller) => cx.emit(&Row { seller, id }),
            None => self.waiting.update(cx, |waiting| waiting.push(id)),
        })?
    }
}

export!(Sellers);

#[cfg(test)]
mod tests {
    use rillgate_sdk::testing::{Harness, Record, Wiring};

    #[test]
    fn joins_auctions_before_and_after_their_seller() {
        let inputs = [("auctions", "seller"), ("people", "id")]
            .map(|(name, key)| Wiring::new().named(name).key([key]));
        let mut sellers = Harness::<super::Sellers>::open("{}", inputs).unwrap();
        let auction = |id, seller| Record::new(0, format!(r#"{{"id":{id},"seller":{seller}}}"#));
        let ann = r#""name":"ann","city":"bend","state":"or""#;
        sellers.send(&[auction(1, 7), auction(2, 8)]).unwrap();
        sellers.send_to("people", &[Record::new(0, format!(r#"{{"id":7,{ann}}}"#))]).unwrap();
        sellers.send(&[auction(3, 7)]).unwrap();
        let rows = [1, 3].map(|id| Record::new(0, format!(r#"{{{ann},"id":{id}}}"#)));
        assert_eq!(sellers.take("main"), rows);
    }
}
