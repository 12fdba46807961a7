//! A program laid out for one attempt: subtasks, chains, tasks and channels.

use std::num::NonZero;

use rillgate_checkpoint::ChannelKind;
use rillgate_model::job::{MAX_PARALLELISM, Spread};
use rillgate_model::key::{DEFAULT_KEY_GROUPS, KeyGroups};
use rillgate_model::settings::JobError;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::program::Program;
use crate::restore::Restored;

/// How an edge carries records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    /// By a call within the sender's task.
    Chained,
    /// To the subtask with the sender's number.
    Forward,
    /// To the subtask that owns the key.
    Keyed,
    /// To the subtasks in turn.
    RoundRobin,
    /// To every subtask.
    Broadcast,
}

/// One subtask of a node that starts a chain, with all that is chained to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TaskId {
    pub(crate) head: usize,
    pub(crate) subtask: usize,
}

/// One channel into a task.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ChannelPlan {
    pub(crate) kind: ChannelKind,
    /// The number of the sending task.
    pub(crate) sender: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct Topology {
    pub(crate) key_groups: KeyGroups,
    /// The parallelism of nodes that give none.
    pub(crate) default_parallelism: usize,
    /// By node.
    pub(crate) parallelism: Vec<usize>,
    /// By edge.
    pub(crate) transports: Vec<Transport>,
    pub(crate) tasks: Vec<TaskId>,
    /// By node: the number of the task that runs its subtask 0.
    first_task: Vec<usize>,
    /// By edge: the number of its first channel among those of a receiving task.
    first_channel: Vec<usize>,
}

impl Topology {
    pub(crate) fn plan(program: &Program, restored: &Restored) -> Result<Self, JobError> {
        let job = &program.job;
        let stored = restored.job();
        let key_groups =
            job.key_groups.or(stored.map(|job| job.key_groups)).unwrap_or(DEFAULT_KEY_GROUPS);
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let default_parallelism = job
            .parallelism
            .or(stored.map(|job| job.parallelism))
            .unwrap_or(cores.min(key_groups as usize).min(MAX_PARALLELISM));
        let mut topology = Self {
            key_groups: KeyGroups(key_groups),
            default_parallelism,
            parallelism: job
                .nodes
                .iter()
                .map(|n| n.parallelism.unwrap_or(default_parallelism))
                .collect(),
            transports: Vec::new(),
            tasks: Vec::new(),
            first_task: Vec::new(),
            first_channel: Vec::new(),
        };
        for node in 0..job.nodes.len() {
            topology.check_key_groups(program, node)?;
            topology.place(program, node, restored.has_in_flight(node));
        }
        Ok(topology)
    }

    /// The number of the task that runs one subtask of a node.
    pub(crate) fn task_of(&self, node: usize, subtask: usize) -> usize {
        self.first_task[node] + subtask
    }

    /// The node that starts the chain of `node`.
    pub(crate) fn head_of(&self, node: usize) -> usize {
        self.tasks[self.first_task[node]].head
    }

    /// The channels into a task, by number. A source has none.
    pub(crate) fn channels_into(&self, program: &Program, task: TaskId) -> Vec<ChannelPlan> {
        let mut channels = Vec::new();
        for (number, edge) in program.edges_into(task.head) {
            let transport = self.transports[number];
            let overtakable = matches!(transport, Transport::Keyed | Transport::RoundRobin);
            let kind =
                ChannelKind { edge: number, overtakable, timed: edge.timed, preload: edge.preload };
            let senders = match transport {
                Transport::Forward => task.subtask..task.subtask + 1,
                _ => 0..self.parallelism[edge.from],
            };
            channels
                .extend(senders.map(|s| ChannelPlan { kind, sender: self.task_of(edge.from, s) }));
        }
        channels
    }

    /// Where one subtask sends along an edge that is not chained: each a task and its channel.
    pub(crate) fn receivers(
        &self,
        program: &Program,
        edge: usize,
        subtask: usize,
    ) -> Vec<(usize, usize)> {
        let to = program.edges[edge].to;
        let channel = self.first_channel[edge];
        match self.transports[edge] {
            Transport::Forward => vec![(self.task_of(to, subtask), channel)],
            _ => (0..self.parallelism[to])
                .map(|s| (self.task_of(to, s), channel + subtask))
                .collect(),
        }
    }

    fn check_key_groups(&self, program: &Program, node: usize) -> Result<(), JobError> {
        let (parallelism, KeyGroups(groups)) = (self.parallelism[node], self.key_groups);
        if program.is_keyed(node) && parallelism > groups as usize {
            let node = program.node(node);
            return Err(node
                .spot
                .error(format!(
                    "{} has parallelism {parallelism}, but the job has only {groups} key groups",
                    node.title()
                ))
                .help(
                    "lower the parallelism; only a job without state yet can raise `key_groups`",
                ));
        }
        Ok(())
    }

    /// Decides how the edges into a node carry records, and which tasks run it.
    fn place(&mut self, program: &Program, node: usize, has_in_flight: bool) {
        // Restored records wait in a gate, and only the head of a chain has one.
        let may_chain =
            program.edges_into(node).count() == 1 && !has_in_flight && !program.has_state(node);
        let (mut channels, mut chained_to) = (0, None);
        for (_, edge) in program.edges_into(node) {
            let senders = self.parallelism[edge.from];
            let transport = match edge.spread {
                Spread::Keyed(_) => Transport::Keyed,
                Spread::Broadcast => Transport::Broadcast,
                // The subtasks of a keyed node must all hear the same watermarks.
                Spread::Any if senders == self.parallelism[node] && !program.is_keyed(node) => {
                    if may_chain {
                        Transport::Chained
                    } else {
                        Transport::Forward
                    }
                }
                Spread::Any | Spread::RoundRobin => Transport::RoundRobin,
            };
            chained_to = (transport == Transport::Chained).then_some(edge.from);
            self.transports.push(transport);
            self.first_channel.push(channels);
            channels += if transport == Transport::Forward { 1 } else { senders };
        }
        self.first_task.push(chained_to.map_or(self.tasks.len(), |from| self.first_task[from]));
        if chained_to.is_none() {
            let subtasks = 0..self.parallelism[node];
            self.tasks.extend(subtasks.map(|subtask| TaskId { head: node, subtask }));
        }
    }
}
