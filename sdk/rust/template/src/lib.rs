//! Keeps a running total per user.

use rillgate_sdk::{Context, Error, Operator, Result, Setup, ValueState, export};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Payment {
    user: String,
    amount: i64,
}

#[derive(Serialize)]
struct Total {
    user: String,
    total: i64,
}

struct Totals {
    total: ValueState<i64>,
}

impl Operator for Totals {
    type Input = Payment;

    fn open(setup: &mut Setup<Self>) -> Result<Self> {
        Ok(Self { total: setup.state("total").value() })
    }

    fn process(&self, cx: &Context, Payment { user, amount }: Payment) -> Result<()> {
        if amount < 0 {
            return Err(Error::new("the amount is negative"));
        }
        let total = self.total.get(cx)?.unwrap_or(0) + amount;
        self.total.set(cx, total)?;
        cx.emit(&Total { user, total })
    }
}

export!(Totals);
