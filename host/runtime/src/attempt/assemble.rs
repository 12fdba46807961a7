//! Makes one manifest of all tasks' parts, and stores the files that no task has stored.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use rillgate_checkpoint::{Acknowledged, Alignment, Payload, Purpose, Replay};
use rillgate_connectors::{Commit, Spool};
use rillgate_model::Failure;
use rillgate_storage::StoredFile;

use super::output::{Pending, commits_of};
use super::parts::TaskPart;
use crate::monitor::{NodeFigures, SubtaskFigures, millis};
use crate::snapshot::{
    Manifest, StoredCommit, StoredEdge, StoredInFlight, StoredJob, StoredNode, StoredSpool,
    VERSION, in_flight,
};
use crate::task::Context;

pub(super) struct Assembly<'a> {
    pub(super) context: &'a Context,
    pub(super) checkpoint: &'a Acknowledged<TaskPart, Pending>,
    /// The stored components that this checkpoint may list.
    pub(super) components: Vec<StoredFile>,
    /// The same for spools, by their local files.
    pub(super) spools: &'a mut HashMap<PathBuf, StoredFile>,
}

impl<'a> Assembly<'a> {
    pub(super) fn build(mut self) -> Result<(Manifest, Vec<NodeFigures>), Failure> {
        let Context { program, topology, .. } = self.context;
        let nodes = (0..program.job.nodes.len()).map(|node| self.node(node));
        let (nodes, figures) = nodes.collect::<Result<_, Failure>>()?;
        let manifest = Manifest {
            version: VERSION,
            job: StoredJob {
                name: program.job.name.clone(),
                key_groups: topology.key_groups.0,
                parallelism: topology.default_parallelism,
                definition: program.job.definition.to_public_json(),
            },
            exactly_once: self.checkpoint.barrier.alignment != Alignment::Loose,
            finished: self.checkpoint.purpose == Purpose::Finish || self.context.is_draining(),
            nodes,
        };
        Ok((manifest, figures))
    }

    fn node(&mut self, node: usize) -> Result<(StoredNode, NodeFigures), Failure> {
        let Context { program, topology, restored, .. } = self.context;
        let (first_task, parallelism) = (topology.task_of(node, 0), topology.parallelism[node]);
        let parts: &'a [TaskPart] = &self.checkpoint.parts[first_task..][..parallelism];
        let is_head = topology.tasks[first_task].head == node;

        let mut stored = StoredNode {
            parallelism,
            counts: restored.node(node).map(|stored| stored.counts.clone()).unwrap_or_default(),
            ..StoredNode::empty(program, node)
        };
        let all_counts = parts.iter().flat_map(|part| &part.noted.counts);
        all_counts.filter(|(of, _)| *of == node).for_each(|(_, counts)| stored.counts.add(counts));
        if program.source(node).is_some() {
            stored.splits = parts.iter().flat_map(|part| part.noted.splits.clone()).collect();
        } else if is_head {
            let states = parts.iter().filter_map(|part| part.state.as_ref());
            stored.state = states.map(|(saved, _)| saved.handle.clone()).collect();
            stored.watermarks =
                parts.iter().map(|part| part.noted.cut.in_flight.watermark).collect();
            stored.in_flight = self.store_in_flight(node, parts)?;
        }

        let subtasks: Vec<SubtaskFigures> = parts
            .iter()
            .enumerate()
            .map(|(subtask, part)| subtask_figures(subtask, part, is_head))
            .collect();
        let in_flight_bytes = stored.in_flight.as_ref().map_or(0, |in_flight| in_flight.file.bytes);
        let mut figures = NodeFigures {
            name: stored.name.clone(),
            state_bytes: subtasks.iter().map(|subtask| subtask.state_bytes).sum(),
            uploaded_bytes: in_flight_bytes
                + subtasks.iter().map(|s| s.uploaded_bytes).sum::<u64>(),
            in_flight_bytes,
            subtasks,
        };
        for Commit { note, spool } in commits_of(node, &self.checkpoint.commits) {
            let store = |spool| self.store_spool(&spool, &mut figures);
            stored.commits.push(StoredCommit { note, spool: spool.map(store).transpose()? });
        }
        if let Some(operator) = program.operator(node) {
            let code = operator.code.bytes();
            if !self.components.iter().any(|file| file.holds(code)) {
                self.components.push(self.write(&format!("{}.wasm", stored.name), code)?);
                figures.uploaded_bytes += code.len() as u64;
            }
            stored.component = self.components.iter().find(|file| file.holds(code)).cloned();
        }
        Ok((stored, figures))
    }

    fn store_spool(
        &mut self,
        spool: &Spool,
        sink: &mut NodeFigures,
    ) -> Result<StoredSpool, Failure> {
        let file = match self.spools.entry(spool.path().to_owned()) {
            Entry::Occupied(stored) => stored.get().clone(),
            Entry::Vacant(new) => {
                let (id, name) = (self.checkpoint.barrier.id, format!("{}.spool", sink.name));
                let file = self.context.attempt.upload(id, &name, spool.path());
                let file = new.insert(file?);
                sink.uploaded_bytes += file.bytes;
                file.clone()
            }
        };
        Ok(StoredSpool { file, bytes: spool.bytes() })
    }

    /// Watermarks alone need no file, as the restored sources send them again.
    fn store_in_flight(
        &self,
        node: usize,
        parts: &[TaskPart],
    ) -> Result<Option<StoredInFlight>, Failure> {
        let program = &self.context.program;
        let (mut edges, mut records, mut steps) = (Vec::new(), 0, Vec::new());
        for (subtask, part) in parts.iter().enumerate() {
            for step in &part.noted.cut.in_flight.replay {
                let step = match step {
                    Replay::Watermark(watermark) => Replay::Watermark(*watermark),
                    Replay::Batch { edge, batch } => {
                        records += batch.records() as u64;
                        let place =
                            edges.iter().position(|known| known == edge).unwrap_or_else(|| {
                                edges.push(*edge);
                                edges.len() - 1
                            });
                        Replay::Batch { edge: place, batch: &batch.batch.records }
                    }
                };
                steps.push((subtask, step));
            }
        }
        if records == 0 {
            return Ok(None);
        }
        let bytes = in_flight::encode(steps.into_iter())
            .map_err(|error| Failure::io("cannot compress the records in flight", &error))?;
        Ok(Some(StoredInFlight {
            file: self.write(&format!("{}.in-flight", program.node(node).name), &bytes)?,
            edges: edges
                .iter()
                .map(|&edge| StoredEdge::of(program, &program.edges[edge]))
                .collect(),
            records,
        }))
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<StoredFile, Failure> {
        self.context.attempt.write(self.checkpoint.barrier.id, name, bytes).map_err(Failure::from)
    }
}

/// State and records in flight belong to the head of a chain.
fn subtask_figures(subtask: usize, part: &TaskPart, is_head: bool) -> SubtaskFigures {
    let (noted, cut) = (&part.noted, &part.noted.cut);
    let mut figures = SubtaskFigures {
        subtask,
        start_delay_ms: millis(cut.started.saturating_sub(cut.barrier.triggered)),
        alignment_ms: millis(noted.sync_began.saturating_sub(cut.started)),
        sync_ms: millis(noted.sync_ended.saturating_sub(noted.sync_began)),
        unaligned: cut.unaligned,
        ..SubtaskFigures::default()
    };
    if !is_head {
        return figures;
    }
    if let Some((saved, stored_at)) = &part.state {
        figures.async_ms = millis(stored_at.saturating_sub(noted.sync_ended));
        figures.state_bytes = saved.handle.bytes();
        figures.uploaded_bytes = saved.uploaded_bytes;
    }
    for step in &cut.in_flight.replay {
        if let Replay::Batch { batch, .. } = step {
            figures.in_flight_records += batch.records() as u64;
            figures.in_flight_bytes += batch.bytes() as u64;
        }
    }
    figures
}
