//! Event-time windows over an aggregate of your own.
//!
//! Each record is added to one *pane*: a stretch of time that no window's bound cuts through. A
//! window's result is the merge of its panes, so a record costs the same however many windows hold
//! it. A session is a pane that grows.
//!
//! ```
//! use std::time::Duration;
//!
//! use rillgate_sdk::window::{Aggregate, Shape, Windows};
//! use rillgate_sdk::{Context, Operator, Result, Setup, Timer, export};
//!
//! #[derive(serde::Deserialize)]
//! struct Order {
//!     cents: u64,
//! }
//!
//! struct Revenue;
//!
//! impl Aggregate for Revenue {
//!     type Input = Order;
//!     type Accumulator = u64;
//!     type Output = f64;
//!
//!     fn create(&self) -> u64 {
//!         0
//!     }
//!
//!     fn add(&self, _: &Context, cents: &mut u64, order: Order) -> Result<()> {
//!         *cents += order.cents;
//!         Ok(())
//!     }
//!
//!     fn merge(&self, cents: &mut u64, other: u64) {
//!         *cents += other;
//!     }
//!
//!     fn result(&self, cents: u64) -> f64 {
//!         cents as f64 / 100.0
//!     }
//! }
//!
//! struct Hourly(Windows<Revenue>);
//!
//! impl Operator for Hourly {
//!     type Input = Order;
//!
//!     fn open(setup: &mut Setup<Self>) -> Result<Self> {
//!         let shape = Shape::tumbling(Duration::from_secs(3600))?;
//!         Ok(Self(Windows::new(setup, "revenue", shape, Revenue)?))
//!     }
//!
//!     fn process(&self, cx: &Context, order: Order) -> Result<()> {
//!         self.0.add(cx, order)
//!     }
//!
//!     fn on_timer(&self, cx: &Context, timer: Timer) -> Result<()> {
//!         match self.0.fire(cx, timer)? {
//!             Some((window, revenue)) => cx.emit(&(window.start, revenue)),
//!             None => Ok(()),
//!         }
//!     }
//! }
//!
//! export!(Hourly);
//! ```

mod calendar;
mod deadlines;
mod fold;
mod fragments;
mod grid;
mod node;
mod sessions;
mod shape;
mod sliding;
mod store;
mod tree;

use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::calendar::Calendar;
use self::deadlines::Deadlines;
use self::shape::Kind;
pub use self::shape::Shape;
use self::store::Store;
use crate::state::{DeclaredState, Json, lend};
use crate::wit::{StateDescription, StateKind};
use crate::{Clock, Codec, Context, Error, Operator, Output, Result, Setup, Timer};

/// How a window's records become its result.
pub trait Aggregate: 'static {
    /// What is added for each record.
    type Input;
    /// What is kept of the records so far.
    type Accumulator: 'static;
    /// A window's result.
    type Output;

    /// The accumulator of no records.
    fn create(&self) -> Self::Accumulator;

    /// Adds the record at hand.
    fn add(
        &self,
        cx: &Context,
        accumulator: &mut Self::Accumulator,
        input: Self::Input,
    ) -> Result<()>;

    /// Adds all the records of `other`. They may be earlier or later in time; but of two records
    /// with the same time, the one in `other` arrived later.
    fn merge(&self, accumulator: &mut Self::Accumulator, other: Self::Accumulator);

    /// The result of a window with at least one record.
    fn result(&self, accumulator: Self::Accumulator) -> Self::Output;
}

/// The bounds of a window, in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its first millisecond.
    pub start: i64,
    /// The millisecond after its last. For a session, its last record's time plus the gap.
    pub end: i64,
}

/// What became of a record.
enum Placement {
    Added,
    Late,
    BetweenWindows,
}

/// Takes a window's result.
type Report<'a, A> = &'a mut dyn FnMut(Window, <A as Aggregate>::Output) -> Result<()>;

/// The open windows of each key. They use the operator's event-time timers, so it should set none
/// of its own.
pub struct Windows<A: Aggregate> {
    shape: Shape,
    store: Rc<RefCell<Store<A>>>,
    deadlines: Deadlines,
    late: Output,
}

impl<A: Aggregate> Windows<A> {
    /// Declares the states `NAME`, `NAME-pages` and, with a calendar, `NAME-deadlines`, and the side
    /// output `late`. Accumulators are stored as JSON.
    pub fn new<O: Operator>(
        setup: &mut Setup<O>,
        name: &str,
        shape: Shape,
        aggregate: A,
    ) -> Result<Self>
    where
        A::Accumulator: Serialize + DeserializeOwned,
    {
        Self::with_codec(setup, name, shape, aggregate, Json)
    }

    /// Like [`new`](Self::new), with accumulators in a layout of their own.
    pub fn with_codec<O: Operator>(
        setup: &mut Setup<O>,
        name: &str,
        shape: Shape,
        aggregate: A,
        codec: impl Codec<A::Accumulator>,
    ) -> Result<Self> {
        if !setup.wirings.iter().any(|wiring| wiring.timed) {
            return Err(Error::new(
                "windows need event time, but the input has none; give each source that feeds it \
                 a `time`, such as `time = { field = \"timestamp\" }`",
            ));
        }
        let codec = Rc::new(codec);
        let encoding = format!("panes 1; {shape}; {}", codec.encoding());
        let first_state = setup.states.len() as u32;
        let store = Store::new(aggregate, codec.clone(), first_state, first_state + 1);
        let store = Rc::new(RefCell::new(store));
        let declare = |name, kind| {
            let codec = codec.clone();
            DeclaredState {
                description: StateDescription {
                    name,
                    kind,
                    time_to_live_ms: None,
                    encoding: encoding.clone(),
                    fields: codec.fields(),
                    version: 0,
                },
                buffer: None,
                verify: Box::new(move |page| node::verify(page, &*codec)),
                migrations: Vec::new(),
            }
        };
        let roots = declare(name.to_owned(), StateKind::Value);
        setup.states.push(DeclaredState { buffer: Some(store.clone()), ..roots });
        setup.states.push(declare(format!("{name}-pages"), StateKind::Map));
        let noted = shape.has_calendar().then(|| setup.state(&format!("{name}-deadlines")).map());
        Ok(Self { shape, store, deadlines: Deadlines(noted), late: setup.output("late") })
    }

    /// Adds the record at hand to those of its windows that are still open.
    ///
    /// If all have fired, it is forwarded to `late`. If it has none, because windows slide by more
    /// than their size, the counter `between_windows` counts it.
    pub fn add(&self, cx: &Context, input: A::Input) -> Result<()> {
        self.add_with(cx, input, |_, _| Err(Error::new("allowed lateness needs `add_with`")))
    }

    /// Like [`add`](Self::add), where lateness is allowed. `update` gets the new result of each of
    /// the record's windows that the watermark has passed, and should emit it at
    /// [`Shape::time_of`].
    pub fn add_with(
        &self,
        cx: &Context,
        input: A::Input,
        mut update: impl FnMut(Window, A::Output) -> Result<()>,
    ) -> Result<()> {
        let time = cx.time()?;
        self.shape.check_time(time)?;
        let store = &mut *lend(&self.store)?;
        let placement = match &self.shape.0 {
            Kind::Sliding(sliding) => sliding.add(store, cx, time, input)?,
            Kind::Grid(grid) => grid.add(store, &self.deadlines, cx, time, input, &mut update)?,
            Kind::Sessions(sessions) => sessions.add(store, cx, time, input, &mut update)?,
        };
        match placement {
            Placement::Added => {}
            Placement::Late => self.late.forward(cx)?,
            Placement::BetweenWindows => cx.count("between_windows", 1),
        }
        Ok(())
    }

    /// Closes the window that this timer is for, if any, and returns its result.
    ///
    /// The timer's time, which an emitted record takes by default, is `end - 1`, or `end` for a
    /// session.
    ///
    /// If `on_timer` fails and the timer is skipped, its window is lost. So are the key's next
    /// sliding windows, up to the first that holds a later record.
    pub fn fire(&self, cx: &Context, timer: Timer) -> Result<Option<(Window, A::Output)>> {
        let mut closed = None;
        self.fire_with(cx, timer, |window, result| match closed.replace((window, result)) {
            None => Ok(()),
            Some(_) => Err(Error::new("windows with a calendar need `fire_with`")),
        })?;
        Ok(closed)
    }

    /// Like [`fire`](Self::fire), and also right where a calendar skips a day, so that two windows
    /// end together.
    pub fn fire_with(
        &self,
        cx: &Context,
        timer: Timer,
        mut emit: impl FnMut(Window, A::Output) -> Result<()>,
    ) -> Result<()> {
        if timer.clock != Clock::Event {
            return Ok(());
        }
        let store = &mut *lend(&self.store)?;
        let closed = match &self.shape.0 {
            Kind::Sliding(sliding) => sliding.fire(store, cx, timer.time)?,
            Kind::Grid(grid) => {
                return grid.fire(store, &self.deadlines, cx, timer.time, &mut emit);
            }
            Kind::Sessions(sessions) => sessions.fire(store, cx, timer.time)?,
        };
        closed.map_or(Ok(()), |(window, merged)| emit(window, store.aggregate.result(merged)))
    }

    /// Which windows these are.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }
}
