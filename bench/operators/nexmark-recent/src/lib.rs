//! The last step of Nexmark's query 6: after each sale, the average price of its seller's last ten.

use rillgate_sdk::{Context, Operator, Result, Setup, ValueState, export};
use serde::{Deserialize, Serialize};

const SALES: usize = 10;

#[derive(Deserialize)]
struct Sale {
    auction: i64,
    seller: i64,
    expires: i64,
    price: i64,
}

#[derive(Serialize)]
struct Row {
    seller: i64,
    average: f64,
}

struct Recent {
    /// Each sale's expiry, auction and price, in ascending order.
    latest: ValueState<Vec<(i64, i64, i64)>>,
}

impl Operator for Recent {
    type Input = Sale;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        setup.input().any_order();
        Ok(Self { latest: setup.state("latest").value() })
    }

    fn process(&self, cx: &Context, sale: Sale) -> Result<()> {
        let average = self.latest.update(cx, |latest| {
            let entry = (sale.expires, sale.auction, sale.price);
            latest.insert(latest.partition_point(|&other| other < entry), entry);
            if latest.len() > SALES {
                latest.remove(0);
            }
            latest.iter().map(|&(.., price)| price).sum::<i64>() as f64 / latest.len() as f64
        })?;
        cx.emit(&Row { seller: sale.seller, average })
    }
}

export!(Recent);

#[cfg(test)]
mod tests {
    use rillgate_sdk::testing::{Harness, Record, Wiring};

    #[test]
    fn averages_the_ten_sales_that_expired_last() {
        let mut recent =
            Harness::<super::Recent>::open("{}", [Wiring::new().key(["seller"])]).unwrap();
        let sale = |n: i64| {
            let expires = n / 2;
            Record::new(
                0,
                format!(r#"{{"auction":{n},"seller":1,"expires":{expires},"price":{n}}}"#),
            )
        };
        recent.send(&(0..13).rev().map(sale).collect::<Vec<_>>()).unwrap();
        let last = recent.take("main").pop();
        assert_eq!(last, Some(Record::new(0, r#"{"seller":1,"average":7.5}"#)));
    }
}
