//! One instance of a component, and the single path by which its code is run within limits.

mod bindings;
mod imports;
mod memory;
mod stopwatch;
mod trap;
mod wasi;

use std::sync::Arc;
use std::time::Duration;

use rillgate_model::job::Limits;
use rillgate_model::{Blobs, Description, Setup};
use wasmtime::component::{
    ComponentExportIndex, HasSelf, Instance, InstancePre, Linker, TypedFunc,
};
use wasmtime::{Engine, Store, UpdateDeadline};

pub(crate) use self::bindings::{BatchView, TimersView};
use self::bindings::{BlobsView, handler, types};
use self::memory::MemoryMeter;
pub(crate) use self::stopwatch::Stopwatch;
pub(crate) use self::trap::KEPT_FRAMES;
use self::wasi::Wasi;
use crate::fault::Fault;
use crate::log::{GuestLog, printable};
use crate::ticker::Ticker;
use crate::transaction::Transaction;
use crate::{Interrupt, OpenError, description};

/// What one import or result may hand over beyond the output limit, so that a low limit still
/// leaves room for descriptions, questions and messages.
const SPARE_LIFTED_BYTES: usize = 1 << 20;

/// A component that is linked and ready to be instantiated.
pub(crate) struct Linked {
    pub(crate) instances: InstancePre<Host>,
    pub(crate) open: ComponentExportIndex,
    pub(crate) process: ComponentExportIndex,
    pub(crate) fire: ComponentExportIndex,
    pub(crate) migrate: ComponentExportIndex,
    pub(crate) ticker: Arc<Ticker>,
}

/// All that an instance's imports can reach.
pub(crate) struct Host {
    limits: Limits,
    wasi: Wasi,
    log: GuestLog,
    memory: MemoryMeter,
    stopwatch: Stopwatch,
    /// There is one during `process` and `fire` only.
    transaction: Option<Transaction>,
}

type Answer<T> = (Result<T, handler::Failure>,);
type Opened = (Result<handler::Description, handler::SetupError>,);

/// An opened instance. After any fault but a refusal, it must be dropped.
pub(crate) struct Guest {
    store: Store<Host>,
    ticker: Arc<Ticker>,
    exports: Exports,
}

struct Exports {
    open: TypedFunc<(handler::Setup,), Opened>,
    process: TypedFunc<(BatchView<'static>,), Answer<()>>,
    fire: TypedFunc<(TimersView<'static>,), Answer<()>>,
    migrate: TypedFunc<(u32, u32, BlobsView<'static>), Answer<types::Blobs>>,
}

impl Exports {
    fn of(instance: &Instance, store: &mut Store<Host>, linked: &Linked) -> wasmtime::Result<Self> {
        Ok(Self {
            open: instance.get_typed_func(&mut *store, linked.open)?,
            process: instance.get_typed_func(&mut *store, linked.process)?,
            fire: instance.get_typed_func(&mut *store, linked.fire)?,
            migrate: instance.get_typed_func(store, linked.migrate)?,
        })
    }
}

/// All that a component may import.
pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<Host>> {
    let mut linker = Linker::new(engine);
    bindings::Operator::add_to_linker::<_, HasSelf<_>>(&mut linker, |host| host)?;
    wasi::add_to_linker(&mut linker)?;
    Ok(linker)
}

impl Guest {
    /// Instantiates `linked` and calls `open`, together within the limits of one call.
    pub(crate) fn open(
        linked: &Linked,
        setup: &Setup,
        limits: Limits,
        log: GuestLog,
    ) -> Result<(Self, Description), OpenError> {
        let mut store = new_store(linked.instances.engine(), limits, log);
        let mut is_no_operator = false;
        let opened = limited(&mut store, &linked.ticker, |store| {
            let instance =
                linked.instances.instantiate(&mut *store).map_err(trap::of_instantiating)?;
            let exports = Exports::of(&instance, store, linked).map_err(|error| {
                is_no_operator = true;
                Fault::misuse(format!(
                    "has exports that do not match the operator world: {error:#}"
                ))
            })?;
            let (answer,) = exports.open.call(store, (setup.into(),))?;
            Ok((answer, exports))
        });
        let (answer, exports) = opened.map_err(|fault| OpenError {
            is_no_operator,
            ..OpenError::new(format!("while it started, {fault}"))
        })?;
        let description = Description::from(answer?);
        description::check(&description).map_err(|mistake| {
            OpenError::new(printable(&format!("the operator's description is wrong: {mistake}")))
        })?;
        Ok((Self { store, ticker: linked.ticker.clone(), exports }, description))
    }

    pub(crate) fn process(
        &mut self,
        batch: BatchView,
        transaction: &mut Option<Transaction>,
    ) -> Result<(), Fault> {
        let process = self.exports.process;
        self.call(transaction, |store| process.call(store, (batch,)))
    }

    pub(crate) fn fire(
        &mut self,
        timers: TimersView,
        transaction: &mut Option<Transaction>,
    ) -> Result<(), Fault> {
        let fire = self.exports.fire;
        self.call(transaction, |store| fire.call(store, (timers,)))
    }

    pub(crate) fn migrate(
        &mut self,
        state: u32,
        from_version: u32,
        values: &Blobs,
    ) -> Result<Blobs, Fault> {
        let migrate = self.exports.migrate;
        let arguments = (state, from_version, values.into());
        self.call(&mut None, |store| migrate.call(store, arguments))?.checked()
    }

    pub(crate) fn interrupt_by(&mut self, interrupt: &Interrupt) {
        self.store.data_mut().stopwatch.interrupt.clone_from(interrupt);
    }

    /// Whether nothing has been called since `open`.
    pub(crate) fn is_fresh(&self) -> bool {
        self.store.data().memory.calls() == 0
    }

    /// Whether its memory has crept so near the limit that a new instance should take over.
    pub(crate) fn is_bloated(&self) -> bool {
        self.store.data().memory.is_bloated()
    }

    /// The time that counted against the last call, to within a tick.
    pub(crate) fn time_spent(&self) -> Duration {
        self.store.data().stopwatch.spent()
    }

    /// Runs an export. The imports have `transaction` meanwhile.
    fn call<T>(
        &mut self,
        transaction: &mut Option<Transaction>,
        export: impl FnOnce(&mut Store<Host>) -> wasmtime::Result<Answer<T>>,
    ) -> Result<T, Fault> {
        self.store.data_mut().transaction = transaction.take();
        let outcome = limited(&mut self.store, &self.ticker, export);
        let host = self.store.data_mut();
        *transaction = host.transaction.take();
        host.memory.end_call();
        let (answer,) = outcome?;
        Ok(answer?)
    }
}

fn new_store(engine: &Engine, limits: Limits, log: GuestLog) -> Store<Host> {
    let host = Host {
        limits,
        wasi: Wasi::new(&log),
        log,
        memory: MemoryMeter::new(limits.memory),
        stopwatch: Stopwatch::new(limits.call),
        transaction: None,
    };
    let mut store = Store::new(engine, host);
    store.limiter(|host| &mut host.memory);
    store.set_hostcall_fuel(limits.output.saturating_add(SPARE_LIFTED_BYTES));
    store.epoch_deadline_callback(|mut store| {
        store.data_mut().stopwatch.check()?;
        Ok(UpdateDeadline::Continue(1))
    });
    store
}

/// Runs guest code against the stopwatch, and puts whatever ends it early into words.
fn limited<T>(
    store: &mut Store<Host>,
    ticker: &Ticker,
    run: impl FnOnce(&mut Store<Host>) -> wasmtime::Result<T>,
) -> Result<T, Fault> {
    let _ticking = ticker.during_call();
    let limits = store.data().limits;
    store.data_mut().stopwatch.restart();
    store.set_epoch_deadline(1);
    let outcome = run(store);
    let complaints = store.data().log.end_call();
    let stack_bytes = store.engine().get_max_wasm_stack();
    outcome.map_err(|error| trap::explain(error, limits, stack_bytes, complaints))
}
