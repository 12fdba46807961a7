//! Runs an operator natively against a host in memory, for `cargo test`.
//!
//! ```
//! use rillgate_sdk::testing::{Harness, Record, Wiring};
//! use rillgate_sdk::{Context, Operator, Result, Setup, Unread, ValueState};
//!
//! struct Count(ValueState<u64>);
//!
//! impl Operator for Count {
//!     type Input = Unread;
//!
//!     fn open(setup: &mut Setup<Self>) -> Result<Self> {
//!         Ok(Self(setup.state("count").value()))
//!     }
//!
//!     fn process(&self, cx: &Context, _: Unread) -> Result<()> {
//!         self.0.update(cx, |count| *count += 1)?;
//!         cx.emit(&self.0.get(cx)?)
//!     }
//! }
//!
//! # fn main() -> Result<()> {
//! let mut count = Harness::<Count>::open("{}", [Wiring::new().key(["user"])])?;
//! count.send(&[Record::new(5, r#"{"user":"ann"}"#), Record::new(7, r#"{"user":"ann"}"#)])?;
//! assert_eq!(count.take("main"), [Record::new(5, "1"), Record::new(7, "2")]);
//! # Ok(())
//! # }
//! ```

mod batch;
mod host;
mod record;
mod storage;

use std::cell::RefCell;
use std::rc::Rc;

use self::host::Memory;
pub use self::host::Usage;
pub use self::record::{Record, Wiring};
use crate::instance::Instance;
use crate::wit::{self, Description, DueTimers};
use crate::{Clock, Error, Operator, Result};

/// An open operator with its state, timers and output.
///
/// As in a job, a call that fails leaves no trace. Misuse, such as naming an output that does not
/// exist, panics.
pub struct Harness<O> {
    instance: Instance<O>,
    description: Description,
    wirings: Vec<wit::Wiring>,
    memory: Rc<RefCell<Memory>>,
}

impl<O: Operator> Harness<O> {
    /// Opens the operator with this `config`, as JSON, and these inputs.
    pub fn open(config: &str, inputs: impl IntoIterator<Item = Wiring>) -> Result<Self> {
        let wirings = inputs.into_iter().map(|wiring| wiring.0).collect();
        let harness = Self::open_on(Rc::default(), config, wirings)?;
        harness.memory.borrow_mut().describe(&harness.description);
        Ok(harness)
    }

    /// Hands one batch to the first input.
    pub fn send(&mut self, records: &[Record]) -> Result<()> {
        self.send_to(&self.description.inputs[0].name.clone(), records)
    }

    /// Hands one batch to the input of this name.
    pub fn send_to(&mut self, input: &str, records: &[Record]) -> Result<()> {
        let inputs = &self.description.inputs;
        let index = inputs.iter().position(|known| known.name == input).expect("no such input");
        let wiring = self
            .wirings
            .iter()
            .find(|wiring| wiring.name.as_ref().map_or(index == 0, |name| name == input))
            .expect("the input is not connected");
        let mut batch = batch::build(&inputs[index], wiring, records)?;
        let mut memory = self.memory.borrow_mut();
        (batch.input, batch.watermark, batch.now) = (index as u32, memory.watermark, memory.now);
        memory.begin(&batch.keys, records);
        drop(memory);
        let outcome = self.instance.process(batch);
        self.memory.borrow_mut().end(outcome.is_ok());
        outcome?;
        self.fire_due(Clock::Event, self.watermark())?;
        self.fire_due(Clock::Processing, self.now())
    }

    /// Raises the watermark, and fires the event-time timers that are then due.
    pub fn advance_watermark(&mut self, to: i64) -> Result<()> {
        self.memory.borrow_mut().watermark = to.max(self.watermark());
        self.fire_due(Clock::Event, self.watermark())
    }

    /// Raises the wall clock, which starts at 0, and fires the timers that are then due.
    pub fn advance_clock(&mut self, to: i64) -> Result<()> {
        self.memory.borrow_mut().now = to.max(self.now());
        self.fire_due(Clock::Processing, self.now())
    }

    /// Ends the input, which fires all timers.
    pub fn finish(&mut self) -> Result<()> {
        self.advance_watermark(i64::MAX)?;
        self.memory.borrow_mut().ended = true;
        self.fire_due(Clock::Processing, i64::MAX)?;
        self.fire_due(Clock::Event, i64::MAX)
    }

    /// Removes and returns what has reached an output. The main one is named `main`.
    pub fn take(&mut self, output: &str) -> Vec<Record> {
        let outputs = &self.description.outputs;
        let index = outputs.iter().position(|name| name == output).expect("no such output");
        std::mem::take(&mut self.memory.borrow_mut().outputs[index])
    }

    /// Whether the operator has declared [`any_order`](crate::InputSetup::any_order) for an input.
    pub fn takes_any_order(&self, input: &str) -> bool {
        let inputs = &self.description.inputs;
        inputs.iter().find(|known| known.name == input).expect("no such input").any_order
    }

    /// The total of a counter.
    pub fn counter(&self, name: &str) -> u64 {
        self.memory.borrow().counters.get(name).copied().unwrap_or(0)
    }

    /// The lines that have been logged.
    pub fn logs(&self) -> Vec<String> {
        self.memory.borrow().logs.clone()
    }

    /// What the operator holds, and what it has asked of the host so far.
    pub fn usage(&self) -> Usage {
        self.memory.borrow().usage()
    }

    /// Hands state and timers to a new operator, as restoring a snapshot would: state is found by
    /// its name, and is migrated or refused if it has changed.
    pub fn upgrade<N: Operator>(self, config: &str) -> Result<Harness<N>> {
        let next = Harness::<N>::open_on(self.memory, config, self.wirings)?;
        for (index, new) in next.description.states.iter().enumerate() {
            let Some(old) = self.description.states.iter().find(|old| old.name == new.name) else {
                continue;
            };
            let fits = old.encoding == new.encoding
                && old.fields.iter().all(|field| new.fields.contains(field));
            if old.kind != new.kind || (!fits && new.version <= old.version) {
                return Err(Error::new(format!("the stored state `{}` does not fit", new.name)));
            }
            let values = next.memory.borrow().storage.values_of(&new.name);
            let values = next.instance.migrate(index as u32, old.version, &values)?;
            next.memory.borrow_mut().storage.replace_values_of(&new.name, &values);
        }
        next.memory.borrow_mut().describe(&next.description);
        Ok(next)
    }

    fn open_on(
        memory: Rc<RefCell<Memory>>,
        config: &str,
        wirings: Vec<wit::Wiring>,
    ) -> Result<Self> {
        let setup =
            wit::Setup { node: "test".into(), config: config.into(), inputs: wirings.clone() };
        let (instance, description) = Instance::open(memory.clone(), setup)?;
        Ok(Self { instance, description, wirings, memory })
    }

    fn watermark(&self) -> i64 {
        self.memory.borrow().watermark
    }

    fn now(&self) -> i64 {
        self.memory.borrow().now
    }

    /// A call that fails loses its timers, and the others stay due.
    fn fire_due(&mut self, clock: Clock, until: i64) -> Result<()> {
        loop {
            let (keys, times) = self.memory.borrow_mut().storage.take_due(clock, until);
            if times.is_empty() {
                return Ok(());
            }
            self.memory.borrow_mut().begin(&keys, &[]);
            let (watermark, now) = (self.watermark(), self.now());
            let timers = DueTimers { clock: clock.to_wit(), keys, times, watermark, now };
            let outcome = self.instance.fire(timers);
            self.memory.borrow_mut().end(outcome.is_ok());
            outcome?;
        }
    }
}
