//! An open operator: turns each call of the host into one call per record or timer.

use std::rc::Rc;

use crate::context::Call;
use crate::imports::Imports;
use crate::setup::DeclaredInput;
use crate::state::DeclaredState;
use crate::wit::{self, Batch, Blobs, Description, DueTimers};
use crate::{Clock, Context, Operator, Result, Setup, Timer};

pub(crate) struct Instance<O> {
    operator: O,
    inputs: Vec<DeclaredInput<O>>,
    states: Vec<DeclaredState>,
    cx: Context,
}

impl<O: Operator> Instance<O> {
    pub(crate) fn open(imports: Rc<dyn Imports>, given: wit::Setup) -> Result<(Self, Description)> {
        let mut setup = Setup::new(imports.clone(), given)?;
        let operator = O::open(&mut setup)?;
        let description = setup.describe()?;
        let cx = Context::new(imports, description.outputs.len());
        Ok((Self { operator, inputs: setup.inputs, states: setup.states, cx }, description))
    }

    pub(crate) fn process(&mut self, batch: Batch) -> Result<()> {
        let input = &self.inputs[batch.input as usize];
        self.cx.call = Call::of_batch(batch, input.description.fields.len(), input.broadcast);
        let outcome = (input.handle_batch)(&self.operator, &self.cx);
        self.finish(outcome)
    }

    pub(crate) fn fire(&mut self, timers: DueTimers) -> Result<()> {
        let clock = Clock::from_wit(timers.clock);
        self.cx.call = Call::of_timers(timers);
        let cx = &self.cx;
        let outcome =
            cx.for_each_row(|| self.operator.on_timer(cx, Timer { clock, time: cx.raw_time() }));
        self.finish(outcome)
    }

    pub(crate) fn migrate(&self, state: u32, from_version: u32, values: &Blobs) -> Result<Blobs> {
        self.states[state as usize].migrate(from_version, values)
    }

    /// Hands over what a successful call has buffered. Either way, nothing stays for the next.
    fn finish(&mut self, outcome: Result<()>) -> Result<()> {
        let buffers = || self.states.iter().filter_map(|state| state.buffer.as_ref());
        let outcome = outcome
            .and_then(|()| buffers().try_for_each(|buffer| buffer.borrow_mut().flush(&self.cx)))
            .map(|()| self.cx.flush());
        buffers().for_each(|buffer| buffer.borrow_mut().reset());
        self.cx.reset();
        outcome
    }
}
