//! Runs one subtask's operator.

use std::sync::{Arc, LazyLock};
use std::thread;

use rillgate_model::job::Role;
use rillgate_model::key::{Key, Keys};
use rillgate_model::state::Clock;
use rillgate_model::{Batch, Blobs, Failure};
use rillgate_sandbox::{Code, Compiler, Interrupt, Moment, Operator, Sandbox};

use super::inlets::Inlets;
use super::outlets::Outlets;
use super::seat::Seat;
use super::{Peer, lasting, succession, unknown};
use crate::RolePlan;
use crate::store::FlinkStore;
use crate::wire::{Reader, Writer};

/// A Java thread has 1 MiB in all, and running past that would end the JVM.
const GUEST_STACK_BYTES: usize = 256 << 10;
const COMPILER_STACK_BYTES: usize = 16 << 20;

/// It serves all jobs of the JVM that were packaged by the same Rillgate.
static COMPILER: LazyLock<Result<Compiler, Failure>> = LazyLock::new(|| {
    let cache = dirs::cache_dir().map(|cache| cache.join("rillgate/components"));
    Sandbox::with_stack(cache.as_deref(), GUEST_STACK_BYTES).map(Compiler::of)
});

pub(super) struct OperatorPeer {
    seat: Arc<Seat>,
    operator: Operator<FlinkStore>,
    inlets: Inlets,
    outlets: Outlets,
    /// What the last call left undone, as its output had to be taken first.
    task: Option<Task>,
    /// Lets the node's other subtasks find the machine code.
    _code: Arc<Code>,
}

struct Task {
    work: Work,
    at: Moment,
    done: usize,
}

enum Work {
    Rows(usize, Box<Batch>),
    Timers(Clock, Keys, Vec<i64>),
}

impl OperatorPeer {
    pub(super) fn open(
        seat: Arc<Seat>,
        mut request: Reader,
        interrupt: &Interrupt,
    ) -> Result<Self, Failure> {
        let (Role::Operator(settings), RolePlan::Operator { inputs, .. }) =
            (&seat.node().role, &seat.node_plan().role)
        else {
            return Err(lasting("it is no operator"));
        };
        let code = compile(request.bytes().to_vec())?;
        let setup = settings.setup(&seat.node().name, inputs.clone());
        let store = Some(FlinkStore(seat.java.clone()));
        let started = code.component.start(setup, settings.limits, store, seat.clone());
        let mut operator = started.map_err(lasting)?;
        operator.interrupt_by(interrupt.clone());
        succession::check_description(&seat, operator.description())?;
        let (inlets, outlets) = (Inlets::new(&seat), Outlets::new(seat.clone()));
        Ok(Self { seat, operator, inlets, outlets, task: None, _code: code })
    }

    /// Replies with what came of a part of the task, and whether more of it is left.
    fn go_on(&mut self, reply: &mut Writer) -> Result<(), Failure> {
        let Self { operator, outlets, .. } = self;
        let Task { work, at, done } = self.task.take().ok_or_else(|| lasting("nothing is left"))?;
        let rejects = &mut outlets.rejects;
        let (done, all) = match &work {
            Work::Rows(input, batch) => {
                (operator.process(*input, batch, done, at, rejects)?, batch.len())
            }
            Work::Timers(clock, keys, times) => {
                (operator.fire(*clock, keys, times, done, at, rejects)?, times.len())
            }
        };
        for (output, records) in operator.take_output() {
            outlets.emit(output, records);
        }
        for (name, amount) in operator.take_counters() {
            outlets.count(&format!("counters.{name}"), amount);
        }
        outlets.pass_on(reply);
        reply.flag(done < all);
        self.task = (done < all).then_some(Task { work, at, done });
        Ok(())
    }

    fn migrate(&mut self, mut request: Reader, reply: &mut Writer) -> Result<(), Failure> {
        let (state, from_version) = (request.index(), request.index() as u32);
        let values = std::iter::from_fn(|| (!request.is_empty()).then(|| request.bytes()));
        let migrated = self.operator.migrate(state, from_version, &Blobs::from_iter(values))?;
        migrated.iter().for_each(|value| _ = reply.bytes(value));
        Ok(())
    }
}

impl Peer for OperatorPeer {
    fn call(&mut self, verb: &str, mut request: Reader, reply: &mut Writer) -> Result<(), Failure> {
        match verb {
            "process" | "fire" => {
                let at = Moment { watermark: request.number(), now: request.number() };
                let work = if verb == "fire" {
                    read_timers(request)
                } else {
                    let (input, batch) = self.inlets.read(request);
                    Work::Rows(input, Box::new(batch))
                };
                self.task = Some(Task { work, at, done: 0 });
                self.go_on(reply)
            }
            "go on" => self.go_on(reply),
            "take over" => {
                let states = &self.operator.description().states;
                succession::take_over(&self.seat, states, request.optional(), reply)
            }
            "migrate" => self.migrate(request, reply),
            _ => Err(unknown(verb)),
        }
    }
}

fn read_timers(mut request: Reader) -> Work {
    let clock = if request.flag() { Clock::Event } else { Clock::Processing };
    let (mut keys, mut times) = (Keys::default(), Vec::new());
    while !request.is_empty() {
        keys.push(Key::new(request.bytes()));
        times.push(request.number());
    }
    Work::Timers(clock, keys, times)
}

/// On a thread of its own, as no one has bounded how much stack compiling takes.
fn compile(component: Vec<u8>) -> Result<Arc<Code>, Failure> {
    let compile =
        || COMPILER.as_ref().map_err(Clone::clone)?.compile(component.into()).map_err(lasting);
    let thread = thread::Builder::new().stack_size(COMPILER_STACK_BYTES).spawn(compile);
    let thread = thread.map_err(|error| Failure::io("cannot start the compiler", &error))?;
    thread.join().map_err(|_| lasting("the compiler has panicked"))?
}
