//! Writes to state, and reads of values and entries.

use std::sync::LazyLock;

use rillgate_model::key::{Key, Keys};
use rillgate_model::state::{Lookup, Picked, ReadError, StateDescription, StateKind, StateStore};
use rillgate_model::{Blobs, Description, Failure};

use super::overlay::Known;
use super::{Scope, Transaction, Write, check_keys, check_parallel, first_longer, no_store};
use crate::fault::Fault;
use crate::guest::Stopwatch;

/// An answer's offsets have 32 bits, whatever the memory limit.
const MAX_ANSWER_BYTES: usize = 2 << 30;

/// Broadcast state has no keys. This stands in as its key 0, which the store ignores.
static BROADCAST_KEY: LazyLock<Keys> = LazyLock::new(|| Keys::from_iter([Key::new(b"")]));

const MAPS: &[StateKind] = &[StateKind::Map, StateKind::Broadcast];
const ANY_KIND: &[StateKind] =
    &[StateKind::Value, StateKind::List, StateKind::Map, StateKind::Broadcast];

impl Scope {
    fn keys_of(&self, state: &StateDescription) -> Option<&Keys> {
        if state.kind == StateKind::Broadcast { Some(&BROADCAST_KEY) } else { self.keys.as_deref() }
    }

    /// A state that has one of `kinds` and is within this call's reach, with its keys.
    pub(super) fn reach<'a>(
        &'a self,
        description: &'a Description,
        state: usize,
        kinds: &[StateKind],
    ) -> Result<(&'a StateDescription, &'a Keys), Fault> {
        let declared = description.states.get(state).ok_or_else(|| {
            Fault::misuse(format!("named state {state}, but declared {}", description.states.len()))
        })?;
        let name = &declared.name;
        if !kinds.contains(&declared.kind) {
            let kind = format!("{:?}", declared.kind).to_lowercase();
            let mistake = format!("used the {kind} state `{name}` as another kind of state");
            return Err(Fault::misuse(mistake));
        }
        let keys = self.keys_of(declared).ok_or_else(|| {
            Fault::misuse(format!("used the keyed state `{name}` for an input that has no `key`"))
        })?;
        Ok((declared, keys))
    }
}

impl Transaction {
    pub(crate) fn write(
        &mut self,
        state: usize,
        indexes: Vec<u32>,
        write: Write,
    ) -> Result<(), Fault> {
        let kinds = match write {
            Write::PutValues { .. } => &[StateKind::Value],
            Write::AppendItems { .. } => &[StateKind::List],
            Write::PutEntries { .. } | Write::RemoveEntries { .. } => MAPS,
            Write::Clear => ANY_KIND,
        };
        let (declared, keys) = self.scope.reach(&self.description, state, kinds)?;
        if declared.kind == StateKind::Broadcast && !self.scope.broadcast {
            return Err(Fault::misuse(format!(
                "wrote the broadcast state `{}` outside a call for an input with `broadcast = true`",
                declared.name
            )));
        }
        self.store.as_ref().ok_or_else(no_store)?;

        let mut bytes = check_keys(keys, &indexes)?;
        let limit = self.limits.state_value;
        for (column, what) in [(write.names(), "names"), (write.values(), "values")] {
            let Some(column) = column else { continue };
            check_parallel((indexes.len(), "keys"), (column.len(), what))?;
            if let Some(large) = first_longer(column, limit) {
                return Err(Fault::value_too_large(&declared.name, large, limit));
            }
            bytes += column.data().len();
        }
        self.charge_write(indexes.len(), bytes)?;
        self.journals[state].push(indexes, write);
        Ok(())
    }

    /// Reads the keys' values, or with `names`, those entries of their maps.
    pub(crate) fn look_up(
        &mut self,
        state: usize,
        indexes: &[u32],
        names: Option<&Blobs>,
        stopwatch: &mut Stopwatch,
    ) -> Result<Lookup, Fault> {
        let kinds = if names.is_some() { MAPS } else { &[StateKind::Value] };
        let (_, keys) = self.scope.reach(&self.description, state, kinds)?;
        check_keys(keys, indexes)?;
        if let Some(names) = names {
            check_parallel((indexes.len(), "keys"), (names.len(), "names"))?;
        }
        let store = self.store.as_deref_mut().ok_or_else(no_store)?;
        let memory = self.limits.memory;
        let max_bytes = memory.min(MAX_ANSWER_BYTES);
        let mut ask_store = |indexes: &[u32], names: Option<&Blobs>| {
            let keys = Picked { keys, indexes };
            let answer = stopwatch.excluding(|| match names {
                Some(names) => store.get_entries(state, keys, names, max_bytes),
                None => store.get_values(state, keys, max_bytes),
            });
            answer.map_err(|error| match error {
                ReadError::TooLarge => Fault::read_too_much(memory),
                ReadError::Store(failure) => Fault::Host(failure),
            })
        };
        let journal = &mut self.journals[state];
        if journal.is_empty() {
            return ask_store(indexes, names);
        }

        let written = journal.written();
        let find = |row: usize| written.find(indexes[row], names.map(|names| names.get(row)));
        let unknown = || (0..indexes.len()).filter(|&row| matches!(find(row), Known::AsStored));
        let unknown_keys: Vec<u32> = unknown().map(|row| indexes[row]).collect();
        let unknown_names = names.map(|names| unknown().map(|row| names.get(row)).collect());
        let stored = ask_store(&unknown_keys, unknown_names.as_ref())?;

        let mut stored = (0..unknown_keys.len()).map(|row| stored.get(row));
        let mut answer = Lookup::default();
        for row in 0..indexes.len() {
            answer.push(match find(row) {
                Known::Is(value) => value,
                Known::AsStored => stored.next().flatten(),
            });
            if answer.values.data().len() > max_bytes {
                return Err(Fault::read_too_much(memory));
            }
        }
        Ok(answer)
    }

    pub(super) fn replay_state(&self, store: &mut dyn StateStore) -> Result<(), Failure> {
        for (state, declared) in self.description.states.iter().enumerate() {
            if let Some(keys) = self.scope.keys_of(declared) {
                self.journals[state].replay(store, state, keys)?;
            }
        }
        Ok(())
    }
}
