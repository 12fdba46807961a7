//! Declaring a state: its options first, its kind last.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::broadcast::{BroadcastState, Shared};
use super::entries::Entries;
use super::list::{Appends, ListState};
use super::value::{ValueState, Values};
use super::{Buffer, DeclaredState, Migration, Typed};
use crate::wit::{StateDescription, StateKind};
use crate::{Codec, MapState, Result};

/// A state that is being declared. `T` is the type of its values, list items or map values.
#[must_use = "end the declaration with `value`, `list`, `map` or `broadcast`"]
pub struct StateBuilder<'a, T> {
    states: &'a mut Vec<DeclaredState>,
    typed: Typed<T>,
    time_to_live: Option<Duration>,
    version: u32,
    migrations: Vec<(u32, Migration)>,
}

impl<'a, T: 'static> StateBuilder<'a, T> {
    /// Lets each value, item or entry vanish this long after it was written, by the wall clock.
    pub fn time_to_live(mut self, duration: Duration) -> Self {
        self.time_to_live = Some(duration);
        self
    }

    /// Sets the version, which is 0 at first. Raise it for any change but an added optional field.
    pub fn version(mut self, version: u32) -> Self {
        self.version = version;
        self
    }

    /// Turns the JSON values of an earlier version into today's when a snapshot is restored.
    pub fn migrate_from<Old: DeserializeOwned>(
        self,
        version: u32,
        migrate: impl Fn(Old) -> Result<T> + 'static,
    ) -> Self {
        self.migrate_bytes_from(version, move |bytes| migrate(serde_json::from_slice(bytes)?))
    }

    /// Like [`migrate_from`](Self::migrate_from), for a version that had a [`Codec`] of its own.
    pub fn migrate_bytes_from(
        mut self,
        version: u32,
        migrate: impl Fn(&[u8]) -> Result<T> + 'static,
    ) -> Self {
        let codec = self.typed.codec.clone();
        self.migrations
            .push((version, Box::new(move |old, out| codec.encode(&migrate(old)?, out))));
        self
    }

    /// Declares one value per key.
    pub fn value(self) -> ValueState<T> {
        ValueState(self.declare(StateKind::Value, Values::new))
    }

    /// Declares one list per key.
    pub fn list(self) -> ListState<T> {
        ListState(self.declare(StateKind::List, Appends::new))
    }

    /// Declares one map per key.
    pub fn map<K: Serialize + DeserializeOwned>(self) -> MapState<K, T> {
        MapState::new(self.declare(StateKind::Map, Entries::new))
    }

    /// Declares one map for all keys, which only the records of a broadcast input may write.
    pub fn broadcast<K: Serialize + DeserializeOwned + 'static>(self) -> BroadcastState<K, T> {
        BroadcastState(self.declare(StateKind::Broadcast, Shared::new))
    }

    pub(crate) fn new(
        states: &'a mut Vec<DeclaredState>,
        name: &str,
        codec: Rc<dyn Codec<T>>,
    ) -> Self {
        let typed = Typed { index: states.len() as u32, name: name.to_owned(), codec };
        Self { states, typed, time_to_live: None, version: 0, migrations: Vec::new() }
    }

    fn declare<B: Buffer + 'static>(
        self,
        kind: StateKind,
        new_buffer: fn(Typed<T>) -> B,
    ) -> Rc<RefCell<B>> {
        let codec = self.typed.codec.clone();
        let millis = |duration: Duration| duration.as_nanos().div_ceil(1_000_000);
        let description = StateDescription {
            name: self.typed.name.clone(),
            kind,
            time_to_live_ms: self.time_to_live.map(|d| millis(d).try_into().unwrap_or(u64::MAX)),
            encoding: codec.encoding(),
            fields: codec.fields(),
            version: self.version,
        };
        let buffer = Rc::new(RefCell::new(new_buffer(self.typed)));
        self.states.push(DeclaredState {
            description,
            buffer: Some(buffer.clone()),
            verify: Box::new(move |bytes| codec.decode(bytes).map(drop)),
            migrations: self.migrations,
        });
        buffer
    }
}
