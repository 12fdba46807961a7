//! The declared states: how they match the stored ones, and the wall clock that they age by.

use std::collections::{HashMap, HashSet};

use rillgate_model::Failure;
use rillgate_model::key::KeyGroups;
use rillgate_model::state::StateKind;

use crate::backend::Layout;
use crate::expiry::Cutoffs;
use crate::handle::{Files, StateHandle, StoredState};
use crate::kinds::State;
use crate::row::Space;

/// A sweep rewrites all state, which the next checkpoint then uploads, so sweeps are rare.
const MIN_SWEEP_INTERVAL_MS: u64 = 60 * 60 * 1000;

pub(crate) struct Catalog {
    /// In the operator's order. Lacks the files.
    handle: StateHandle,
    /// The ids of the states that a restore brings rows for.
    restored: HashSet<u16>,
}

impl Catalog {
    /// Matches states by name. All subtasks of a node arrive at the same ids.
    pub(crate) fn new(layout: Layout, handles: &[StateHandle]) -> Result<Self, Failure> {
        check_agreement(handles, layout.key_groups)?;
        let mut stored = HashMap::new();
        for state in handles.iter().flat_map(|handle| &handle.states) {
            let merged = stored.entry(&state.description.name).or_insert_with(|| state.clone());
            merged.cutoff = merged.cutoff.max(state.cutoff);
        }
        let kept = layout.states.iter().filter_map(|state| stored.get(&state.name));
        let restored: HashSet<u16> = kept.map(|state| state.id).collect();
        // The id of a dropped state is free, as a restore leaves its rows behind.
        let mut free = (1..=Space::MAX_STATE_ID).filter(|id| !restored.contains(id));

        let states =
            layout.states.into_iter().map(|description| match stored.get(&description.name) {
                Some(old) if old.description.kind == description.kind => {
                    Ok(StoredState { id: old.id, description, cutoff: old.cutoff })
                }
                Some(old) => Err(Failure::permanent(format!(
                    "the state `{}` is stored as {:?} state and cannot become {:?} state; \
                     give the new state another name",
                    description.name, old.description.kind, description.kind
                ))),
                None => {
                    let id = free.next().ok_or_else(too_many_states)?;
                    Ok(StoredState { id, description, cutoff: None })
                }
            });
        let handle = StateHandle {
            key_groups: layout.key_groups.0,
            owned: layout.key_groups.owned_by(layout.subtask, layout.parallelism),
            states: states.collect::<Result<_, _>>()?,
            now: 0,
            swept_at: handles.iter().filter_map(|handle| handle.swept_at).min(),
            largest_value: handles.iter().map(|handle| handle.largest_value).max().unwrap_or(0),
            files: Files::new(),
            has_unlisted_rows: false,
        };
        let mut catalog = Self { handle, restored };
        catalog.set_now(handles.iter().map(|handle| handle.now).max().unwrap_or(0));
        Ok(catalog)
    }

    /// What a snapshot would say now, but for the files.
    pub(crate) fn handle(&self) -> &StateHandle {
        &self.handle
    }

    pub(crate) fn restored(&self) -> &HashSet<u16> {
        &self.restored
    }

    /// Time does not go back, so that a head is never older than its members.
    pub(crate) fn set_now(&mut self, now: i64) {
        self.handle.now = self.handle.now.max(now);
        for state in &mut self.handle.states {
            // Whatever the time to live is later, what is written now must not begin expired.
            let lifetime = state.description.time_to_live_ms.map(|ms| ms.max(1));
            let cutoff = lifetime.map(|ms| self.handle.now.saturating_sub_unsigned(ms));
            state.cutoff = state.cutoff.max(cutoff);
        }
    }

    pub(crate) fn cutoffs(&self) -> Cutoffs {
        let mut cutoffs = Cutoffs::default();
        for state in &self.handle.states {
            cutoffs.raise(state.id, state.cutoff.unwrap_or(i64::MIN));
        }
        cutoffs
    }

    /// State number `index` of the operator, as of now.
    pub(crate) fn state(&self, index: usize) -> State {
        let state = &self.handle.states[index];
        State {
            id: state.id,
            kind: state.description.kind,
            key_groups: KeyGroups(self.handle.key_groups),
            now: self.handle.now,
            cutoff: state.cutoff.unwrap_or(i64::MIN),
        }
    }

    pub(crate) fn restores_broadcast_state(&self) -> bool {
        let mut restored = self.handle.states.iter().filter(|s| self.restored.contains(&s.id));
        restored.any(|state| state.description.kind == StateKind::Broadcast)
    }

    /// Whether it is time to sweep expired rows from the disk. If so, the wait begins again.
    pub(crate) fn take_sweep(&mut self) -> bool {
        let now = self.handle.now;
        let lifetimes = self.handle.states().filter_map(|state| state.time_to_live_ms);
        let Some(shortest) = lifetimes.min() else { return false };
        let swept_at = self.handle.swept_at.get_or_insert(now);
        let due = now.abs_diff(*swept_at) >= shortest.max(MIN_SWEEP_INTERVAL_MS);
        if due {
            *swept_at = now;
        }
        due
    }
}

/// Rows would be lost or misread unless the handles are all those of one node, in order.
fn check_agreement(handles: &[StateHandle], key_groups: KeyGroups) -> Result<(), Failure> {
    fn ids(handle: &StateHandle) -> impl Iterator<Item = (u16, &str)> {
        handle.states.iter().map(|state| (state.id, state.description.name.as_str()))
    }
    for (subtask, handle) in handles.iter().enumerate() {
        if handle.key_groups != key_groups.0 {
            return Err(Failure::permanent(format!(
                "the stored state has {0} key groups and the job has {1}; set `key_groups = {0}`",
                handle.key_groups, key_groups.0
            )));
        }
        let fits = handle.owned == key_groups.owned_by(subtask, handles.len())
            && ids(handle).eq(ids(&handles[0]))
            && ids(handle).all(|(id, _)| (1..=Space::MAX_STATE_ID).contains(&id));
        if !fits {
            return Err(Failure::permanent(format!(
                "the snapshot is damaged: the state of subtask {subtask} does not fit the others"
            )));
        }
    }
    Ok(())
}

fn too_many_states() -> Failure {
    Failure::permanent(format!("an operator can have at most {} states", Space::MAX_STATE_ID))
}
