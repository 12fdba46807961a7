//! A look into one node of a job: its latest records, and one key's state.

use std::sync::Arc;
use std::time::Duration;

use rillgate_model::settings::nearest;
use rillgate_runtime::{Control, Extent, KeyState, NodeStatus, Sampled, inspect_key};
use rillgate_storage::Location;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Job, stored_address};
use crate::problem::{Problem, Result};

/// A subtask answers between two calls.
const ANSWER_PATIENCE: Duration = Duration::from_secs(15);

/// One key's state and timers.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct KeyView {
    #[serde(flatten)]
    state: KeyState,
    /// The snapshot that it was read from; null if the running job has answered.
    snapshot: Option<String>,
}

/// Follows the sample of one node's output, for as long as one run lasts.
pub(crate) struct Tail {
    job: Arc<Job>,
    control: Option<Control>,
    node: usize,
    output: Option<String>,
    seen: u64,
}

impl Tail {
    /// The records since the last call, and whether more can follow.
    pub(crate) fn poll(&mut self) -> (Vec<Sampled>, bool) {
        let Some(control) = &self.control else { return (Vec::new(), false) };
        let goes_on = {
            let state = self.job.state.lock();
            !state.status.is_at_rest() && state.control.as_ref().is_some_and(|c| c.is_same(control))
        };
        let mut records = control.tail(self.node, self.seen);
        self.seen = records.last().map_or(self.seen, |record| record.number);
        records.retain(|record| self.output.as_ref().is_none_or(|wanted| *wanted == record.output));
        (records, goes_on)
    }
}

impl Job {
    pub(crate) fn tail(self: &Arc<Self>, node: &str, output: Option<String>) -> Result<Tail> {
        let (index, found, control) = self.find_node(node)?;
        if let Some(output) = output.as_ref().filter(|output| !found.outputs.contains(output)) {
            let problem = Problem::not_found(format!("`{node}` has no output `{output}`"));
            return Err(problem.help(format!("it has `{}`", found.outputs.join("`, `"))));
        }
        Ok(Tail { job: self.clone(), control, node: index, output, seen: 0 })
    }

    /// Asks the running job, or else reads its latest checkpoint.
    pub(crate) fn read_key(&self, node: &str, key: &str) -> Result<KeyView> {
        let (index, found, control) = self.find_node(node)?;
        if !found.has_state {
            return Err(Problem::not_found(format!("`{node}` keeps no state")));
        }
        let running = self.state.lock().running();
        if let Some(running) = running.filter(|now| control.is_some_and(|then| then.is_same(now))) {
            let state = running.read_key(index, key)?.wait_for(ANSWER_PATIENCE);
            let state = state.map_err(|why| Problem::conflict(why.to_string()))?;
            return Ok(KeyView { state, snapshot: None });
        }
        let none =
            || Problem::conflict(format!("`{}` does not run, and has no checkpoint", self.name));
        let latest = Location::peek(&stored_address(&self.revision().location)?)?;
        let snapshot = latest.ok_or_else(none)?.address();
        let mut states = inspect_key(&stored_address(&snapshot)?, Some(node), key, Extent::GLANCE)?;
        Ok(KeyView { state: states.pop().ok_or_else(none)?, snapshot: Some(snapshot) })
    }

    /// A node with its index, and the run to which that index belongs.
    fn find_node(&self, name: &str) -> Result<(usize, NodeStatus, Option<Control>)> {
        let state = self.state.lock();
        let mut nodes = state.figures().graph.nodes;
        let Some(index) = nodes.iter().position(|node| node.name == name) else {
            let problem = Problem::not_found(format!("`{}` has no node `{name}`", self.name));
            return Err(match nearest(name, nodes.iter().map(|node| node.name.as_str())) {
                Some(near) => problem.help(format!("did you mean `{near}`?")),
                None => problem,
            });
        };
        let control = state.control.clone().filter(|run| !run.figures().graph.nodes.is_empty());
        Ok((index, nodes.swap_remove(index), control))
    }
}
