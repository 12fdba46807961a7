//! One key's state and timers in a snapshot.

use std::collections::BTreeMap;

use base64::Engine;
use rillgate_model::Failure;
use rillgate_model::key::{Key, KeyGroups, Keys, canonical};
use rillgate_model::settings::JobError;
use rillgate_model::state::{Clock, Picked, StateDescription, StateKind, StateStore};
use rillgate_model::time::format_time;
use rillgate_state::{Backend, Layout, Memory, Restore};
use rillgate_storage::{Address, Snapshot};
use serde::Serialize;
use serde_json::{Value, json};

use crate::RunError;
use crate::snapshot::{Manifest, StoredNode};
use crate::work_folder::WorkFolder;

const CACHE_BYTES: u64 = 32 << 20;

/// What one node keeps for one key.
#[derive(Debug, Serialize)]
pub struct KeyState {
    /// The node's name.
    pub node: String,
    /// The key's canonical JSON.
    pub key: String,
    /// The states that hold anything, by name. What is not JSON is shown as `{"base64": …}`.
    pub states: BTreeMap<String, Value>,
    /// The key's timers.
    pub timers: Vec<Timer>,
}

/// One timer.
#[derive(Debug, Serialize)]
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
) -> Result<Vec<KeyState>, RunError> {
    let snapshot = Snapshot::open(address).map_err(RunError::of_argument)?;
    let manifest = Manifest::of(&snapshot)?;
    let key = canonical(key).or_else(|_| canonical(&json!(key).to_string()));
    let key = key.map_err(|why| JobError::new(format!("no record can have this key: {why}")))?;
    let stateful = || manifest.nodes.iter().filter(|stored| !stored.state.is_empty());
    if let Some(node) = node.filter(|&node| stateful().all(|stored| stored.name != node)) {
        let error = JobError::new(format!("{} has no state of `{node}`", snapshot.address()));
        return Err(error.suggest(node, stateful().map(|stored| stored.name.as_str())).into());
    }
    let wanted = stateful().filter(|stored| node.is_none_or(|node| node == stored.name));
    let key_groups = KeyGroups(manifest.job.key_groups);
    wanted.map(|stored| Ok(read_key(&snapshot, key_groups, stored, Key::new(&key))?)).collect()
}

fn read_key(
    snapshot: &Snapshot,
    key_groups: KeyGroups,
    stored: &StoredNode,
    key: Key,
) -> Result<KeyState, Failure> {
    let (handles, parallelism) = (&stored.state, stored.state.len());
    let subtask = key_groups.owner(key_groups.group_of(key.hash), parallelism);
    let declared: Vec<StateDescription> = handles[subtask].states().cloned().collect();
    let folder = WorkFolder::create(&std::env::temp_dir())?;
    let mut backend = Backend::open(
        &folder.for_subtask(0, subtask),
        Layout { key_groups, subtask, parallelism, states: declared.clone() },
        &Memory::new(CACHE_BYTES, 1),
        Some(Restore { snapshot, handles, reuse_files: false }),
    )?;
    let mut states = BTreeMap::new();
    for (index, state) in declared.iter().enumerate() {
        states.extend(
            read_state(&mut backend, index, state, key)?.map(|value| (state.name.clone(), value)),
        );
    }
    let timers = backend.timers_of(key)?.into_iter().map(|(clock, time)| Timer {
        clock: if clock == Clock::Event { "event" } else { "processing" },
        time: format_time(time),
    });
    let key = String::from_utf8_lossy(key.bytes).into_owned();
    Ok(KeyState { node: stored.name.clone(), key, states, timers: timers.collect() })
}

/// A value as it is, a list as an array, and a map as an array of names and values.
fn read_state(
    backend: &mut Backend,
    index: usize,
    state: &StateDescription,
    key: Key,
) -> Result<Option<Value>, Failure> {
    let show = |bytes: &[u8]| {
        let readable = (state.encoding == "json").then(|| serde_json::from_slice(bytes).ok());
        readable.flatten().unwrap_or_else(
            || json!({ "base64": base64::engine::general_purpose::STANDARD.encode(bytes) }),
        )
    };
    if state.kind == StateKind::Value {
        let keys = Picked { keys: &Keys::from_iter([key]), indexes: &[0] };
        let found = backend.get_values(index, keys, usize::MAX);
        return Ok(found.map_err(|error| Failure::permanent(error.to_string()))?.get(0).map(show));
    }
    let (mut items, mut after) = (Vec::new(), None);
    loop {
        let page = backend.read_page(index, key, after.as_deref())?;
        items.extend(page.values.iter().enumerate().map(|(row, value)| match state.kind {
            StateKind::List => show(value),
            _ => json!({ "name": show(page.names.get(row)), "value": show(value) }),
        }));
        after = page.next;
        if after.is_none() {
            return Ok((!items.is_empty()).then_some(Value::Array(items)));
        }
    }
}
