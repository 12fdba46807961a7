//! One key's state and timers in a snapshot or in a running job.

use std::collections::BTreeMap;

use base64::Engine;
use rillgate_model::Failure;
use rillgate_model::key::{Key, KeyGroups, Keys, canonical};
use rillgate_model::settings::JobError;
use rillgate_model::state::{Clock, Picked, ReadError, StateDescription, StateKind, StateStore};
use rillgate_model::time::format_time;
use rillgate_state::{Backend, Layout, Memory, Restore};
use rillgate_storage::{Address, Snapshot};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::RunError;
use crate::snapshot::{Manifest, StoredNode};
use crate::work_folder::WorkFolder;

const CACHE_BYTES: u64 = 32 << 20;

/// How much of a key's state is read.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    /// Of each list or map, and of the timers.
    items: usize,
    /// Of each state.
    bytes: usize,
    /// Timers are kept by time, so finding a key's means reading those of all keys.
    searched_timers: usize,
}

impl Extent {
    /// All of it.
    pub const WHOLE: Self =
        Self { items: usize::MAX, bytes: usize::MAX, searched_timers: usize::MAX };
    /// As much as a page can show, and a running job can read without a noticeable pause.
    pub const GLANCE: Self = Self { items: 1000, bytes: 4 << 20, searched_timers: 1_000_000 };
}

/// What one node keeps for one key.
#[derive(Debug, Serialize, ToSchema)]
pub struct KeyState {
    /// The node's name.
    pub node: String,
    /// The key's canonical JSON.
    pub key: String,
    /// The states that hold anything, by name. What is not JSON is shown as `{"base64": …}`.
    pub states: BTreeMap<String, Value>,
    /// The key's timers.
    pub timers: Vec<Timer>,
    /// Whether there may be more than is shown.
    pub truncated: bool,
}

/// One timer.
#[derive(Debug, Serialize, ToSchema)]
pub struct Timer {
    /// `event` or `processing`.
    pub clock: &'static str,
    /// When it is due.
    pub time: String,
}

/// What `node`, or else each node with state, keeps for `key`: JSON, or else plain text.
pub fn inspect_key(
    address: &Address,
    node: Option<&str>,
    key: &str,
    extent: Extent,
) -> Result<Vec<KeyState>, RunError> {
    let snapshot = Snapshot::open(address).map_err(RunError::of_argument)?;
    let manifest = Manifest::of(&snapshot)?;
    let key = parse_key(key)?;
    let stateful = || manifest.nodes.iter().filter(|stored| !stored.state.is_empty());
    if let Some(node) = node.filter(|&node| stateful().all(|stored| stored.name != node)) {
        let error = JobError::new(format!("{} has no state of `{node}`", snapshot.address()));
        return Err(error.suggest(node, stateful().map(|stored| stored.name.as_str())).into());
    }
    let wanted = stateful().filter(|stored| node.is_none_or(|node| node == stored.name));
    let key_groups = KeyGroups(manifest.job.key_groups);
    wanted.map(|stored| Ok(read_stored_key(&snapshot, key_groups, stored, &key, extent)?)).collect()
}

/// The canonical form of a key that a person has typed: JSON, or else plain text.
pub(crate) fn parse_key(key: &str) -> Result<Vec<u8>, JobError> {
    let key = canonical(key).or_else(|_| canonical(&json!(key).to_string()));
    key.map_err(|why| JobError::new(format!("no record can have this key: {why}")))
}

fn read_stored_key(
    snapshot: &Snapshot,
    key_groups: KeyGroups,
    stored: &StoredNode,
    key: &[u8],
    extent: Extent,
) -> Result<KeyState, Failure> {
    let (handles, parallelism) = (&stored.state, stored.state.len());
    let subtask = key_groups.owner(key_groups.group_of(Key::new(key).hash), parallelism);
    let declared: Vec<StateDescription> = handles[subtask].states().cloned().collect();
    let folder = WorkFolder::create(&std::env::temp_dir())?;
    let mut backend = Backend::open(
        &folder.for_subtask(0, subtask),
        Layout { key_groups, subtask, parallelism, states: declared.clone() },
        &Memory::new(CACHE_BYTES, 1),
        Some(Restore { snapshot, handles, reuse_files: false }),
    )?;
    read_key(&mut backend, &stored.name, &declared, key, extent)
}

pub(crate) fn read_key(
    backend: &mut Backend,
    node: &str,
    declared: &[StateDescription],
    key: &[u8],
    extent: Extent,
) -> Result<KeyState, Failure> {
    let key = Key::new(key);
    let (mut timers, saw_all) = backend.timers_of(key, extent.searched_timers)?;
    let mut truncated = !saw_all || timers.len() > extent.items;
    timers.truncate(extent.items);
    let mut states = BTreeMap::new();
    for (index, state) in declared.iter().enumerate() {
        let (value, is_whole) = read_state(backend, index, state, key, extent)?;
        states.extend(value.map(|value| (state.name.clone(), value)));
        truncated |= !is_whole;
    }
    let timers = timers.into_iter().map(|(clock, time)| Timer {
        clock: if clock == Clock::Event { "event" } else { "processing" },
        time: format_time(time),
    });
    let key = String::from_utf8_lossy(key.bytes).into_owned();
    Ok(KeyState { node: node.to_owned(), key, states, timers: timers.collect(), truncated })
}

/// A value as it is, a list as an array, and a map as an array of names and values; and whether
/// that is all.
fn read_state(
    backend: &mut Backend,
    index: usize,
    state: &StateDescription,
    key: Key,
    extent: Extent,
) -> Result<(Option<Value>, bool), Failure> {
    let show = |bytes: &[u8]| {
        let readable = (state.encoding == "json").then(|| serde_json::from_slice(bytes).ok());
        readable.flatten().unwrap_or_else(
            || json!({ "base64": base64::engine::general_purpose::STANDARD.encode(bytes) }),
        )
    };
    if state.kind == StateKind::Value {
        let keys = Picked { keys: &Keys::from_iter([key]), indexes: &[0] };
        return match backend.get_values(index, keys, extent.bytes) {
            Ok(found) => Ok((found.get(0).map(show), true)),
            Err(ReadError::TooLarge) => Ok((None, false)),
            Err(ReadError::Store(failure)) => Err(failure),
        };
    }
    let (mut items, mut bytes, mut after) = (Vec::new(), 0, None);
    loop {
        let page = backend.read_page(index, key, after.as_deref())?;
        for (row, value) in page.values.iter().enumerate() {
            bytes += value.len();
            if items.len() == extent.items || bytes > extent.bytes {
                return Ok((Some(Value::Array(items)), false));
            }
            items.push(match state.kind {
                StateKind::List => show(value),
                _ => json!({ "name": show(page.names.get(row)), "value": show(value) }),
            });
        }
        after = page.next;
        if after.is_none() {
            return Ok(((!items.is_empty()).then_some(Value::Array(items)), true));
        }
    }
}
