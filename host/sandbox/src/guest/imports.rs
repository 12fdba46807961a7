//! The imports of the operator world. Each hands its arguments to the running transaction.

use wasmtime::Result;

use super::Host;
use super::bindings::state::{Lookup, Page};
use super::bindings::types::{Blobs, Clock};
use super::bindings::{output, state, telemetry, timers, types};
use crate::fault::Fault;
use crate::transaction::{TimerVerb, Transaction, Write};

fn running(transaction: &mut Option<Transaction>) -> Result<&mut Transaction, Fault> {
    transaction.as_mut().ok_or_else(|| {
        Fault::misuse("used state, timers, output or counters outside `process` and `fire`")
    })
}

impl Host {
    fn write(&mut self, state: u32, keys: Vec<u32>, write: Write) -> Result<()> {
        Ok(running(&mut self.transaction)?.write(state as usize, keys, write)?)
    }

    fn look_up(&mut self, state: u32, keys: &[u32], names: Option<Blobs>) -> Result<Lookup> {
        let names = names.map(Blobs::checked).transpose()?;
        let transaction = running(&mut self.transaction)?;
        Ok(transaction.look_up(state as usize, keys, names.as_ref(), &mut self.stopwatch)?.into())
    }
}

impl types::Host for Host {}

impl state::Host for Host {
    fn get_values(&mut self, state: u32, keys: Vec<u32>) -> Result<Lookup> {
        self.look_up(state, &keys, None)
    }

    fn put_values(&mut self, state: u32, keys: Vec<u32>, values: Blobs) -> Result<()> {
        self.write(state, keys, Write::PutValues { values: values.checked()? })
    }

    fn append_items(&mut self, state: u32, keys: Vec<u32>, items: Blobs) -> Result<()> {
        self.write(state, keys, Write::AppendItems { values: items.checked()? })
    }

    fn get_entries(&mut self, state: u32, keys: Vec<u32>, names: Blobs) -> Result<Lookup> {
        self.look_up(state, &keys, Some(names))
    }

    fn put_entries(
        &mut self,
        state: u32,
        keys: Vec<u32>,
        names: Blobs,
        values: Blobs,
    ) -> Result<()> {
        let write = Write::PutEntries { names: names.checked()?, values: values.checked()? };
        self.write(state, keys, write)
    }

    fn remove_entries(&mut self, state: u32, keys: Vec<u32>, names: Blobs) -> Result<()> {
        self.write(state, keys, Write::RemoveEntries { names: names.checked()? })
    }

    fn read_page(&mut self, state: u32, key: u32, after: Option<Vec<u8>>) -> Result<Page> {
        let transaction = running(&mut self.transaction)?;
        Ok(transaction
            .read_page(state as usize, key, after.as_deref(), &mut self.stopwatch)?
            .into())
    }

    fn clear(&mut self, state: u32, keys: Vec<u32>) -> Result<()> {
        self.write(state, keys, Write::Clear)
    }
}

impl timers::Host for Host {
    fn set_timers(&mut self, clock: Clock, keys: Vec<u32>, times: Vec<i64>) -> Result<()> {
        let transaction = running(&mut self.transaction)?;
        Ok(transaction.change_timers(TimerVerb::Set, clock.into(), keys, times)?)
    }

    fn delete_timers(&mut self, clock: Clock, keys: Vec<u32>, times: Vec<i64>) -> Result<()> {
        let transaction = running(&mut self.transaction)?;
        Ok(transaction.change_timers(TimerVerb::Delete, clock.into(), keys, times)?)
    }
}

impl output::Host for Host {
    fn emit(&mut self, output: u32, values: Blobs, times: Vec<i64>) -> Result<()> {
        Ok(running(&mut self.transaction)?.emit(output as usize, values.checked()?, times)?)
    }

    fn forward(&mut self, output: u32, rows: Vec<u32>) -> Result<()> {
        Ok(running(&mut self.transaction)?.forward(output as usize, rows)?)
    }
}

impl telemetry::Host for Host {
    fn log(&mut self, level: telemetry::Level, message: String) -> Result<()> {
        self.log.write(level.into(), &message);
        Ok(())
    }

    fn count(&mut self, name: String, amount: u64) -> Result<()> {
        running(&mut self.transaction)?.counters.add(name, amount);
        Ok(())
    }
}
