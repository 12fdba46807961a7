//! The record or timer at hand, and all that an operator can do about it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::imports::Imports;
use crate::output::OutputBuffer;
use crate::timers::TimerBuffer;
use crate::wit::{self, Batch, Blobs, DueTimers, Fields, NO_TIME};
use crate::{Clock, Error, Field, FieldId, Output, Result};

/// How much a line of the job's log matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// For the operator's author.
    Debug,
    /// Worth knowing.
    Info,
    /// Probably wrong.
    Warn,
    /// Wrong.
    Error,
}

impl Level {
    pub(crate) fn to_wit(self) -> wit::Level {
        match self {
            Self::Debug => wit::Level::Debug,
            Self::Info => wit::Level::Info,
            Self::Warn => wit::Level::Warn,
            Self::Error => wit::Level::Error,
        }
    }
}

/// What the host passed to the running call. Timers are rows too, each with a key of its own.
pub(crate) struct Call {
    /// The input that the rows come from, or none if they are timers.
    pub(crate) input: Option<u32>,
    pub(crate) broadcast: bool,
    pub(crate) keys: Blobs,
    row_keys: Vec<u32>,
    times: Vec<i64>,
    pub(crate) values: Blobs,
    pub(crate) fields: Fields,
    pub(crate) field_count: usize,
    watermark: i64,
    now: i64,
}

impl Call {
    const NONE: Self = Self {
        input: None,
        broadcast: false,
        keys: Blobs::new(),
        row_keys: Vec::new(),
        times: Vec::new(),
        values: Blobs::new(),
        fields: Fields { kinds: Vec::new(), cells: Vec::new(), text: Vec::new() },
        field_count: 0,
        watermark: NO_TIME,
        now: NO_TIME,
    };

    pub(crate) fn of_batch(batch: Batch, field_count: usize, broadcast: bool) -> Self {
        let Batch { input, keys, row_keys, times, values, fields, watermark, now } = batch;
        let input = Some(input);
        Self {
            input,
            broadcast,
            keys,
            row_keys,
            times,
            values,
            fields,
            field_count,
            watermark,
            now,
        }
    }

    pub(crate) fn of_timers(timers: DueTimers) -> Self {
        let DueTimers { keys, times, watermark, now, .. } = timers;
        let row_keys = (0..times.len() as u32).collect();
        Self { keys, row_keys, times, watermark, now, ..Self::NONE }
    }
}

/// The record or timer at hand. Times are milliseconds since the Unix epoch.
pub struct Context {
    pub(crate) imports: Rc<dyn Imports>,
    pub(crate) call: Call,
    row: Cell<usize>,
    pub(crate) outputs: Vec<RefCell<OutputBuffer>>,
    timers: [RefCell<TimerBuffer>; 2],
    counters: RefCell<BTreeMap<String, u64>>,
}

impl Context {
    /// The key, as a type that serde can read. A key of several fields reads as a tuple.
    pub fn key<K: DeserializeOwned>(&self) -> Result<K> {
        let json = self.key_json()?;
        serde_json::from_slice(json).map_err(|error| {
            let key = String::from_utf8_lossy(json);
            Error::from(error).context(format_args!("cannot read the key {key}"))
        })
    }

    /// The key as canonical JSON.
    #[inline]
    pub fn key_json(&self) -> Result<&[u8]> {
        Ok(self.call.keys.get(self.key_index()? as usize))
    }

    /// The record's event time, or the timer's time. Fails for a record that has none.
    #[inline]
    pub fn time(&self) -> Result<i64> {
        match self.raw_time() {
            NO_TIME => Err(Error::new("the record has no event time; give its source a `time`")),
            time => Ok(time),
        }
    }

    /// Like [`time`](Self::time), for an operator that also takes records without one.
    #[inline]
    pub fn time_if_any(&self) -> Option<i64> {
        Some(self.raw_time()).filter(|&time| time != NO_TIME)
    }

    /// No record with a time at or before this is expected any more. It starts at `i64::MIN`, and
    /// is `i64::MAX` at the end of the input.
    #[inline]
    pub fn watermark(&self) -> i64 {
        self.call.watermark
    }

    /// The wall clock, as the host read it for this batch.
    #[inline]
    pub fn now(&self) -> i64 {
        self.call.now
    }

    /// A field of the record that was declared by [`InputSetup::field`](crate::InputSetup::field).
    #[inline]
    pub fn field(&self, id: FieldId) -> Result<Field<'_>> {
        if self.call.input != Some(id.input) {
            return Err(Error::new("a field can be read only from a record of its own input"));
        }
        Ok(Field::read(self, id.index)?)
    }

    /// The bytes of the record, if its input asked for
    /// [`whole_records`](crate::InputSetup::whole_records).
    #[inline]
    pub fn record(&self) -> Result<&[u8]> {
        if self.row() >= self.call.values.len() {
            return Err(Error::new("only an input that asks for `whole_records` has them"));
        }
        Ok(self.call.values.get(self.row()))
    }

    /// Emits a record as JSON to the main output, with the time of the record or timer at hand.
    pub fn emit<T: Serialize + ?Sized>(&self, record: &T) -> Result<()> {
        Output::MAIN.emit(self, record)
    }

    /// Emits a record as JSON to the main output, with this event time.
    pub fn emit_at<T: Serialize + ?Sized>(&self, time: i64, record: &T) -> Result<()> {
        Output::MAIN.emit_at(self, time, record)
    }

    /// Emits these very bytes to the main output, with the time of the record or timer at hand.
    pub fn emit_bytes(&self, record: &[u8]) -> Result<()> {
        Output::MAIN.emit_bytes(self, record)
    }

    /// Passes the whole record at hand on to the main output, without copying it.
    #[inline]
    pub fn forward(&self) -> Result<()> {
        Output::MAIN.forward(self)
    }

    /// Asks for a call of `on_timer` for this key. Setting the same timer twice sets one.
    #[inline]
    pub fn set_timer(&self, clock: Clock, time: i64) -> Result<()> {
        self.change_timer(clock, time, true)
    }

    /// Deletes this key's timer at that time, if there is one.
    #[inline]
    pub fn delete_timer(&self, clock: Clock, time: i64) -> Result<()> {
        self.change_timer(clock, time, false)
    }

    /// Adds to one of the node's named counters.
    pub fn count(&self, name: &str, amount: u64) {
        let mut counters = self.counters.borrow_mut();
        if let Some(total) = counters.get_mut(name) {
            *total = total.saturating_add(amount);
        } else {
            counters.insert(name.to_owned(), amount);
        }
    }

    /// Writes to the job's log. The host limits the rate.
    pub fn log(&self, level: Level, message: impl Display) {
        self.imports.log(level.to_wit(), &message.to_string());
    }

    pub(crate) fn new(imports: Rc<dyn Imports>, outputs: usize) -> Self {
        Self {
            imports,
            call: Call::NONE,
            row: Cell::new(0),
            outputs: (0..outputs as u32).map(|index| OutputBuffer::new(index).into()).collect(),
            timers: [Clock::Event, Clock::Processing].map(|clock| TimerBuffer::new(clock).into()),
            counters: RefCell::default(),
        }
    }

    /// Puts each row at hand in turn, and stops at the first that fails.
    #[inline]
    pub(crate) fn for_each_row(&self, mut handle: impl FnMut() -> Result<()>) -> Result<()> {
        for row in 0..self.call.times.len() {
            self.row.set(row);
            handle().map_err(|error| error.at_row(row))?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn row(&self) -> usize {
        self.row.get()
    }

    #[inline]
    pub(crate) fn raw_time(&self) -> i64 {
        self.call.times[self.row()]
    }

    #[inline]
    pub(crate) fn key_index(&self) -> Result<u32> {
        self.call.row_keys.get(self.row()).copied().ok_or_else(|| {
            Error::new("keyed state and timers need a key, but this record's input has no `key`")
        })
    }

    /// Reads one value state for every key of the call.
    pub(crate) fn get_all_values(&self, state: u32) -> wit::Lookup {
        let keys: Vec<u32> = (0..self.call.keys.len() as u32).collect();
        self.imports.get_values(state, &keys)
    }

    #[inline]
    fn change_timer(&self, clock: Clock, time: i64, set: bool) -> Result<()> {
        self.timers[clock as usize].borrow_mut().change(self, self.key_index()?, time, set);
        Ok(())
    }

    pub(crate) fn flush(&self) {
        self.outputs.iter().for_each(|output| output.borrow_mut().flush(self));
        self.timers.iter().for_each(|timers| timers.borrow_mut().flush(self));
        for (name, amount) in self.counters.borrow().iter() {
            self.imports.count(name, *amount);
        }
    }

    pub(crate) fn reset(&mut self) {
        self.call = Call::NONE;
        self.outputs.iter_mut().for_each(|output| output.get_mut().reset());
        self.timers.iter_mut().for_each(|timers| timers.get_mut().reset());
        self.counters.get_mut().clear();
    }
}
