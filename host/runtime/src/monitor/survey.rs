//! Turns two readings of all meters into a job's figures.

use std::time::{Duration, Instant};

use rillgate_connectors::Intake;
use rillgate_model::job::Role;
use rillgate_model::time::{END_OF_TIME, NO_TIME, format_time};

use super::figures::{EdgeStatus, EventTime, Lag, NodeStatus, Rates, SubtaskStatus};
use super::meter::{Reading, Standing, sampled_outputs};
use crate::Program;
use crate::clock::wall_clock;
use crate::topology::Topology;

/// A shorter span would give wild rates.
const SHORTEST_SPAN: Duration = Duration::from_millis(500);

/// All meters at one moment, by node and subtask.
pub(super) struct Readings {
    pub(super) at: Instant,
    pub(super) nodes: Vec<Vec<Reading>>,
}

pub(super) struct Survey<'a> {
    pub(super) program: &'a Program,
    pub(super) topology: &'a Topology,
    pub(super) now: &'a Readings,
    /// None unless the job runs.
    pub(super) earlier: Option<&'a Readings>,
}

impl Survey<'_> {
    /// A node's figures, but for its counts.
    pub(super) fn node(&self, index: usize) -> NodeStatus {
        let (program, node) = (self.program, self.program.node(index));
        let subtasks: Vec<_> =
            (0..self.now.nodes[index].len()).map(|subtask| self.subtask(index, subtask)).collect();
        let most =
            |figure: fn(&SubtaskStatus) -> f64| subtasks.iter().map(figure).fold(0.0, f64::max);
        let sum = |figure: fn(&SubtaskStatus) -> f64| subtasks.iter().map(figure).sum::<f64>();
        let incoming = |subtask: &SubtaskStatus| subtask.rates.records_in_per_second;
        let mean = sum(incoming) / subtasks.len() as f64;
        let kind = match &node.role {
            Role::Operator(settings) => settings.component.text().ok().map(str::to_owned),
            _ => program.connector_type(index),
        };
        NodeStatus {
            name: node.name.clone(),
            role: node.role.word().to_owned(),
            kind: program.job.redact(&kind.unwrap_or_default()),
            parallelism: subtasks.len(),
            outputs: sampled_outputs(program, index).into_iter().map(str::to_owned).collect(),
            has_state: program.has_state(index),
            rates: Rates {
                records_in_per_second: rounded(sum(incoming)),
                records_out_per_second: rounded(sum(|s| s.rates.records_out_per_second)),
            },
            busy: most(|subtask| subtask.busy),
            backpressure: most(|subtask| subtask.backpressure),
            skew: if mean > 0.0 { rounded(most(incoming) / mean) } else { 1.0 },
            time: self.event_time(self.watermark(index)),
            held_by: self.held_by(index),
            lag: self.lag(index),
            subtasks,
            ..NodeStatus::default()
        }
    }

    pub(super) fn edges(&self) -> Vec<EdgeStatus> {
        let program = self.program;
        let edges = program.edges.iter().zip(&self.topology.transports);
        let edges = edges.map(|(edge, &transport)| EdgeStatus {
            from: program.node(edge.from).name.clone(),
            output: program.outputs(edge.from)[edge.output].to_owned(),
            to: program.node(edge.to).name.clone(),
            input: edge.declared.name.clone(),
            transport,
            key: edge.key().map(<[String]>::to_vec),
        });
        edges.collect()
    }

    /// The subtask that holds a node's watermark back, if it follows event time.
    pub(super) fn slowest(&self, node: usize) -> Option<&Standing> {
        let standings = self.now.nodes[node].iter().map(|reading| &reading.standing);
        let holding = standings.filter(|s| !s.idle && s.watermark != END_OF_TIME);
        holding.min_by_key(|s| s.watermark).filter(|_| self.program.is_timed(node))
    }

    pub(super) fn watermark(&self, node: usize) -> i64 {
        let all = self.now.nodes[node].iter().map(|reading| reading.standing.watermark);
        // With all idle, the foremost counts.
        let foremost = all.filter(|&watermark| watermark != END_OF_TIME).max();
        let watermark = self.slowest(node).map(|standing| standing.watermark).or(foremost);
        watermark.filter(|_| self.program.is_timed(node)).unwrap_or(END_OF_TIME)
    }

    pub(super) fn event_time(&self, watermark: i64) -> EventTime {
        let watermark = Some(watermark).filter(|&time| time != NO_TIME && time != END_OF_TIME);
        EventTime {
            watermark: watermark.map(format_time),
            watermark_lag_ms: self.earlier.and(watermark).map(|at| wall_clock().saturating_sub(at)),
        }
    }

    /// The share of its time that the task of a subtask does not wait.
    pub(super) fn task_busy(&self, node: usize, subtask: usize) -> f64 {
        let waits = |reading: &Reading| (reading.starved + reading.backpressured).as_secs_f64();
        self.per_second(self.topology.head_of(node), subtask, waits)
            .map_or(0.0, |waiting| (1.0 - waiting).max(0.0))
    }

    fn subtask(&self, node: usize, subtask: usize) -> SubtaskStatus {
        let head = self.topology.head_of(node);
        let per_second = |of, figure: fn(&Reading) -> f64| {
            self.per_second(of, subtask, figure).unwrap_or_default()
        };
        let working = |of| per_second(of, |reading| reading.working.as_secs_f64());
        // All of a task's work that is not a chained node's falls to its head.
        let busy = if node == head {
            let others = node + 1..self.now.nodes.len();
            let chained = others.filter(|&other| self.topology.head_of(other) == head);
            self.task_busy(node, subtask) - chained.map(working).sum::<f64>()
        } else {
            working(node)
        };
        let reading = &self.now.nodes[node][subtask];
        let watermark = Some(reading.standing.watermark).filter(|_| self.program.is_timed(node));
        // Only a node that sends into a channel, or feeds one that does, is held back by it.
        let sends_on = self.program.edges_from(node).next().is_some();
        let held_back = per_second(head, |reading| reading.backpressured.as_secs_f64());
        SubtaskStatus {
            subtask,
            records_in: reading.records_in,
            rates: Rates {
                records_in_per_second: rounded(per_second(node, |r| r.records_in as f64)),
                records_out_per_second: rounded(per_second(node, |r| r.records_out as f64)),
            },
            busy: rounded(busy.clamp(0.0, 1.0)),
            backpressure: if sends_on { rounded(held_back.min(1.0)) } else { 0.0 },
            watermark: watermark.and_then(|watermark| self.event_time(watermark).watermark),
        }
    }

    /// How fast a figure of a subtask has grown.
    fn per_second(&self, node: usize, subtask: usize, figure: fn(&Reading) -> f64) -> Option<f64> {
        let earlier = self.earlier?;
        let span = Some(self.now.at - earlier.at).filter(|&span| span >= SHORTEST_SPAN)?;
        let [from, to] = [earlier, self.now].map(|all| figure(&all.nodes[node][subtask]));
        Some((to - from).max(0.0) / span.as_secs_f64())
    }

    fn held_by(&self, node: usize) -> Option<String> {
        let slowest = self.earlier.and(self.slowest(node))?;
        if self.program.source(node).is_some() {
            return slowest.slowest_split.as_ref().map(|split| self.program.job.redact(split));
        }
        let upstream = self.program.edges_into(node).map(|(_, edge)| edge.from);
        let holding = upstream.filter_map(|from| Some((self.slowest(from)?.watermark, from)));
        holding.min().map(|(_, from)| self.program.node(from).name.clone())
    }

    fn lag(&self, node: usize) -> Option<Lag> {
        let source = &self.program.source(node)?.connector;
        let unit = source.progress_unit().to_owned();
        let mut parts = self.now.nodes[node].iter().map(|reading| reading.standing.progress);
        // Requests come in while no subtask reads, as during a restart.
        let (done, total) = match source.intake().and_then(Intake::progress) {
            Some(live) => (live.done, live.total),
            None => parts.try_fold((0_u64, 0_u64), |(done, total), part| {
                part.map(|part| (done.saturating_add(part.done), total.saturating_add(part.total)))
            })?,
        };
        let share_read = if total > 0 { (done as f64 / total as f64).min(1.0) } else { 1.0 };
        Some(Lag { unread: total.saturating_sub(done), unit, share_read })
    }
}

pub(super) fn rounded(figure: f64) -> f64 {
    // Adding zero turns the negative zero of an empty sum into a plain one.
    (figure * 1000.0).round() / 1000.0 + 0.0
}
