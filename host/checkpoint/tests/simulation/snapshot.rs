//! What a snapshot holds, and how it is shared among the subtasks of a later attempt.

use rillgate_checkpoint::{Cut, Disagreement, InFlight, Replay, merge_in_flight};
use rillgate_model::job::CheckpointMode;
use rillgate_model::time::NO_TIME;

use crate::job::Job;
use crate::operator::State;
use crate::record::{Batch, KEYS, owner};
use crate::store::Commit;

/// One task's share of a snapshot.
pub(crate) struct Part {
    pub(crate) node: usize,
    pub(crate) cut: Cut<Batch>,
    /// Each a split's number, and how many of its records were read.
    pub(crate) positions: Vec<(usize, usize)>,
    pub(crate) state: State,
}

pub(crate) struct Snapshot {
    pub(crate) parts: Vec<Part>,
    pub(crate) commits: Vec<Commit>,
    pub(crate) mode: CheckpointMode,
    /// False if its barriers blocked nothing.
    pub(crate) exactly_once: bool,
    /// Whether that is false of it, or of any snapshot that it descends from.
    pub(crate) may_repeat: bool,
    pub(crate) finished: bool,
    /// Whether its sources were told to end early.
    pub(crate) drained: bool,
}

pub(crate) fn records_in(input: &InFlight<Batch>) -> usize {
    let size = |step: &Replay<Batch>| match step {
        Replay::Batch { batch, .. } => batch.0.len(),
        Replay::Watermark(_) => 0,
    };
    input.replay.iter().map(size).sum()
}

impl Snapshot {
    /// By subtask.
    pub(crate) fn parts_of(&self, node: usize) -> Vec<&Part> {
        self.parts.iter().filter(|part| part.node == node).collect()
    }

    pub(crate) fn position(&self, split: usize) -> usize {
        let mut positions = self.parts.iter().flat_map(|part| &part.positions);
        positions.find(|(number, _)| *number == split).expect("each split has a reader").1
    }

    pub(crate) fn state(&self, node: usize, subtask: usize, parallelism: usize) -> State {
        let old = self.parts_of(node);
        let owned: [bool; KEYS] = std::array::from_fn(|key| owner(key, parallelism) == subtask);
        let states = || old.iter().map(|part| &part.state);
        let reached = |key| old[owner(key, old.len())].state.reached[key];
        State {
            keyed: states()
                .flat_map(|s| &s.keyed)
                .filter(|(key, _)| owned[*key])
                .copied()
                .collect(),
            held: states().flat_map(|s| &s.held).filter(|(key, _)| owned[*key]).copied().collect(),
            reached: if self.exactly_once { std::array::from_fn(reached) } else { [NO_TIME; KEYS] },
            broadcast: old[subtask % old.len()].state.broadcast.clone(),
            preloaded: true,
        }
    }

    /// What each subtask takes before new data: every old subtask's watermarks, and its own share
    /// of their records.
    pub(crate) fn inputs(
        &self,
        job: &Job,
        node: usize,
        parallelism: usize,
    ) -> Vec<InFlight<Batch>> {
        let old: Vec<_> = self.parts_of(node).iter().map(|part| &part.cut.in_flight).collect();
        let empty = old.iter().map(|old| InFlight { watermark: old.watermark, replay: Vec::new() });
        let mut lanes = vec![empty.collect::<Vec<_>>(); parallelism];
        // The runtime does not store watermarks in flight that come without any record.
        let is_stored = old.iter().any(|input| records_in(input) > 0);
        for (lane, input) in old.iter().enumerate().filter(|_| is_stored) {
            for step in &input.replay {
                let &Replay::Batch { edge, ref batch } = step else {
                    lanes.iter_mut().for_each(|new| new[lane].replay.push(step.clone()));
                    continue;
                };
                let shares = match job.edges[edge].field() {
                    Some(field) => batch.by_key(field, parallelism),
                    None => vec![(lane % parallelism, batch.clone())],
                };
                for (new, batch) in shares {
                    lanes[new][lane].replay.push(Replay::Batch { edge, batch });
                }
            }
        }
        let heard_the_same = job.is_keyed(node) && self.exactly_once;
        let rule = if heard_the_same { Disagreement::Greatest } else { Disagreement::Least };
        lanes.into_iter().map(|lanes| merge_in_flight(lanes, rule)).collect()
    }
}
