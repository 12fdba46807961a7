//! An operator's state and timers, which `StateService.java` keeps in Flink.

use std::sync::Arc;

use rillgate_model::key::Key;
use rillgate_model::state::{Clock, Lookup, Page, Picked, ReadError, StateStore};
use rillgate_model::{Blobs, Failure};

use crate::java::Java;
use crate::wire::{Reader, Writer};

pub(crate) struct FlinkStore(pub(crate) Arc<Java>);

/// A verb with its state, and for each key a name and a value, which are empty where not given.
fn request(verb: &str, state: usize, keys: Picked, columns: [Option<&Blobs>; 2]) -> Writer {
    let mut request = Writer::default();
    request.bytes(verb).index(state).index(keys.indexes.len());
    for (row, key) in keys.iter().enumerate() {
        let [name, value] = columns.map(|column| column.map_or(&[][..], |column| column.get(row)));
        request.bytes(key.bytes).bytes(name).bytes(value);
    }
    request
}

impl FlinkStore {
    fn get(
        &self,
        state: usize,
        keys: Picked,
        names: Option<&Blobs>,
        max_bytes: usize,
    ) -> Result<Lookup, ReadError> {
        let mut request = request("get", state, keys, [names, None]);
        let reply = self.0.ask(request.number(max_bytes as i64))?;
        let (mut reply, mut lookup) = (Reader(&reply), Lookup::default());
        while !reply.is_empty() {
            lookup.push(reply.optional());
        }
        // The answers stop where they would pass the limit.
        (lookup.found.len() == keys.indexes.len()).then_some(lookup).ok_or(ReadError::TooLarge)
    }

    fn tell(&self, request: &Writer) -> Result<(), Failure> {
        self.0.ask(request).map(drop)
    }

    fn change_timers(
        &self,
        verb: &str,
        clock: Clock,
        keys: Picked,
        times: &[i64],
    ) -> Result<(), Failure> {
        let mut request = Writer::default();
        request.bytes(verb).flag(clock == Clock::Event);
        for (key, &time) in keys.iter().zip(times) {
            request.bytes(key.bytes).number(time);
        }
        self.tell(&request)
    }
}

impl StateStore for FlinkStore {
    /// Flink measures time to live by its own clock.
    fn set_now(&mut self, _: i64) {}

    fn get_values(
        &mut self,
        state: usize,
        keys: Picked,
        max_bytes: usize,
    ) -> Result<Lookup, ReadError> {
        self.get(state, keys, None, max_bytes)
    }

    fn put_values(&mut self, state: usize, keys: Picked, values: &Blobs) -> Result<(), Failure> {
        self.tell(&request("put", state, keys, [None, Some(values)]))
    }

    fn append_items(&mut self, state: usize, keys: Picked, items: &Blobs) -> Result<(), Failure> {
        self.put_values(state, keys, items)
    }

    fn get_entries(
        &mut self,
        state: usize,
        keys: Picked,
        names: &Blobs,
        max_bytes: usize,
    ) -> Result<Lookup, ReadError> {
        self.get(state, keys, Some(names), max_bytes)
    }

    fn put_entries(
        &mut self,
        state: usize,
        keys: Picked,
        names: &Blobs,
        values: &Blobs,
    ) -> Result<(), Failure> {
        self.tell(&request("put", state, keys, [Some(names), Some(values)]))
    }

    fn remove_entries(&mut self, state: usize, keys: Picked, names: &Blobs) -> Result<(), Failure> {
        self.tell(&request("remove", state, keys, [Some(names), None]))
    }

    /// A position is the number of entries before it.
    fn read_page(&mut self, state: usize, key: Key, after: Option<&[u8]>) -> Result<Page, Failure> {
        let (start, mut request) = (after.map_or(0, |at| Reader(at).number()), Writer::default());
        let reply =
            self.0.ask(request.bytes("page").index(state).bytes(key.bytes).number(start))?;
        let (mut reply, mut page) = (Reader(&reply), Page::default());
        while reply.flag() {
            reply.optional().into_iter().for_each(|name| page.names.push(name));
            page.values.push(reply.bytes());
        }
        let end = start + page.values.len() as i64;
        page.next = reply.flag().then(|| end.to_be_bytes().into());
        Ok(page)
    }

    fn clear(&mut self, state: usize, keys: Picked) -> Result<(), Failure> {
        self.tell(&request("clear", state, keys, [None, None]))
    }

    fn set_timers(&mut self, clock: Clock, keys: Picked, times: &[i64]) -> Result<(), Failure> {
        self.change_timers("set timers", clock, keys, times)
    }

    fn delete_timers(&mut self, clock: Clock, keys: Picked, times: &[i64]) -> Result<(), Failure> {
        self.change_timers("delete timers", clock, keys, times)
    }
}
