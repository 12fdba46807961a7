//! Pairs what a task notes at a barrier with its state, which is stored in the background.

use std::collections::HashMap;
use std::time::Duration;

use rillgate_state::Saved;

use crate::task::Part;

/// A task's whole part of a checkpoint.
pub(super) struct TaskPart {
    pub(super) noted: Box<Part>,
    /// With the time at which it was stored.
    pub(super) state: Option<(Saved, Duration)>,
}

/// The halves of the pending checkpoint that wait for their other half, by task.
#[derive(Default)]
pub(super) struct Halves {
    noted: HashMap<usize, Box<Part>>,
    states: HashMap<usize, (Saved, Duration)>,
}

impl Halves {
    pub(super) fn add_noted(
        &mut self,
        task: usize,
        noted: Box<Part>,
        awaits_state: bool,
    ) -> Option<TaskPart> {
        let state = self.states.remove(&task);
        if awaits_state && state.is_none() {
            self.noted.insert(task, noted);
            return None;
        }
        Some(TaskPart { noted, state })
    }

    pub(super) fn add_state(
        &mut self,
        task: usize,
        saved: Saved,
        now: Duration,
    ) -> Option<TaskPart> {
        self.states.insert(task, (saved, now));
        let noted = self.noted.remove(&task)?;
        self.add_noted(task, noted, true)
    }
}
