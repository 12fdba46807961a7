//! What the witness does with an ordinary record. Every record has an integer `id`.

use rillgate_sdk::{
    BroadcastState, Clock, Context, Error, Field, FieldId, Output, Result, Setup, Timer, ValueState,
};
use serde::{Deserialize, Serialize};

use crate::Witness;

/// How long after its record a timer is due.
const REMINDER_MS: i64 = 100;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RoleName {
    /// Forwards each record.
    Pass,
    /// Forwards even ids, and sends odd ones to the output `odd` and counts them.
    Split,
    /// Emits `[id, n]` for the `n`th record of a key.
    Number,
    /// Emits `[id, price]` for each of `orders`, by its `item` and the broadcast `prices`.
    LookUp,
    /// The same, where both inputs are keyed.
    Join,
    /// Sets a timer in event time, and emits a [`Reminder`] when it fires.
    RemindByEvents,
    /// The same by the wall clock.
    RemindByClock,
}

pub(crate) enum Role {
    Pass,
    Split { id: FieldId, odd: Output },
    Number { id: FieldId, count: ValueState<u64> },
    LookUp { id: FieldId, item: FieldId, prices: BroadcastState<i64, i64> },
    Join { id: FieldId, price: ValueState<i64> },
    Remind(Clock),
}

#[derive(Deserialize)]
struct Price {
    item: i64,
    price: i64,
}

#[derive(Deserialize)]
struct KeyedPrice {
    price: i64,
}

#[derive(Serialize)]
struct Reminder {
    key: i64,
    due: i64,
    /// What the timer's clock showed when it fired.
    fired: i64,
}

impl Role {
    pub(crate) fn declare(name: RoleName, setup: &mut Setup<Witness>) -> Self {
        let id = |setup: &mut Setup<Witness>| setup.input().field("id");
        match name {
            RoleName::Pass => Self::Pass,
            RoleName::Split => Self::Split { id: id(setup), odd: setup.output("odd") },
            RoleName::Number => Self::Number { id: id(setup), count: setup.state("count").value() },
            RoleName::LookUp => {
                let item = setup.input().named("orders").field("item");
                setup.add_input("prices", |witness, cx, Price { item, price }| {
                    let Self::LookUp { prices, .. } = &witness.role else { unreachable!() };
                    prices.insert(cx, &item, price)
                });
                Self::LookUp { id: id(setup), item, prices: setup.state("prices").broadcast() }
            }
            RoleName::Join => {
                setup.input().named("orders");
                setup.add_input("prices", |witness, cx, new: KeyedPrice| {
                    let Self::Join { price, .. } = &witness.role else { unreachable!() };
                    price.set(cx, new.price)
                });
                Self::Join { id: id(setup), price: setup.state("price").value() }
            }
            RoleName::RemindByEvents => Self::Remind(Clock::Event),
            RoleName::RemindByClock => Self::Remind(Clock::Processing),
        }
    }

    pub(crate) fn process(&self, cx: &Context) -> Result<()> {
        match self {
            Self::Pass => cx.forward(),
            Self::Split { id, .. } if integer(cx, *id)? % 2 == 0 => cx.forward(),
            Self::Split { odd, .. } => {
                cx.count("odd", 1);
                odd.forward(cx)
            }
            Self::Number { id, count } => {
                let number = count.get(cx)?.unwrap_or(0) + 1;
                count.set(cx, number)?;
                cx.emit(&(integer(cx, *id)?, number))
            }
            Self::LookUp { id, item, prices } => {
                cx.emit(&(integer(cx, *id)?, prices.get(cx, &integer(cx, *item)?)?))
            }
            Self::Join { id, price } => cx.emit(&(integer(cx, *id)?, price.get(cx)?)),
            Self::Remind(Clock::Event) => cx.set_timer(Clock::Event, cx.time()? + REMINDER_MS),
            Self::Remind(clock) => cx.set_timer(*clock, cx.now() + REMINDER_MS),
        }
    }
}

pub(crate) fn report_timer(cx: &Context, timer: Timer) -> Result<()> {
    let fired = if timer.clock == Clock::Event { cx.watermark() } else { cx.now() };
    cx.emit(&Reminder { key: cx.key()?, due: timer.time, fired })
}

fn integer(cx: &Context, id: FieldId) -> Result<i64> {
    match cx.field(id)? {
        Field::Int(value) => Ok(value),
        other => Err(Error::new(format!("expected an integer, not {other:?}"))),
    }
}
