//! The jobs' figures in Prometheus's text format.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType::{self, Counter, Gauge};
use prometheus_client::registry::Registry;
use rillgate_runtime::{EventTime, Graph, NodeStatus};

use crate::jobs::{JobSummary, Jobs};
use crate::problem::{Problem, Result};
use crate::store::{CheckpointCounts, Status};

/// A name, a type, a line of help, and the way to the figure. A counter's name gains `_total`.
type Metric<T> = (&'static str, MetricType, &'static str, fn(&T) -> Option<f64>);

#[rustfmt::skip]
const OF_JOBS: [Metric<Scraped>; 17] = [
    ("revision", Gauge, "The current revision", |j| Some(j.summary.revision.into())),
    ("restarts", Counter, "Restarts after a failure", |j| Some(j.summary.restarts.into())),
    ("records_in", Counter, "Records read by sources", |j| count(j.summary.overall.totals.records_in)),
    ("records_out", Counter, "Records written by sinks", |j| count(j.summary.overall.totals.records_out)),
    ("late", Counter, "Late records", |j| count(j.summary.overall.totals.late)),
    ("errors", Counter, "Records skipped or made dead letters", |j| count(j.summary.overall.totals.errors)),
    ("records_in_per_second", Gauge, "The sources' rate", |j| Some(j.summary.overall.rates.records_in_per_second)),
    ("records_out_per_second", Gauge, "The sinks' rate", |j| Some(j.summary.overall.rates.records_out_per_second)),
    ("backpressure_ratio", Gauge, "The worst subtask's share of time held back", |j| Some(j.summary.overall.backpressure)),
    ("watermark_timestamp_seconds", Gauge, "The least watermark", |j| watermark(&j.summary.overall.time)),
    ("watermark_lag_seconds", Gauge, "The wall clock less that watermark", |j| seconds(j.summary.overall.time.watermark_lag_ms?)),
    ("read_ratio", Gauge, "The share of a bounded input that is read", |j| j.summary.overall.share_read),
    ("checkpoints_completed", Counter, "Completed checkpoints", |j| count(j.checkpoints.completed)),
    ("checkpoints_failed", Counter, "Failed checkpoints", |j| count(j.checkpoints.failed)),
    ("restores", Counter, "Attempts that began from a snapshot", |j| count(j.checkpoints.restored)),
    ("last_checkpoint_age_seconds", Gauge, "The time since a checkpoint completed", |j| seconds(j.summary.last_checkpoint.as_ref()?.age_ms)),
    ("last_failure_timestamp_seconds", Gauge, "When the job last failed", |j| timestamp(&j.summary.last_failure.as_ref()?.at)),
];

#[rustfmt::skip]
const OF_NODES: [Metric<NodeStatus>; 14] = [
    ("parallelism", Gauge, "The number of subtasks", |n| count(n.parallelism as u64)),
    ("records_in", Counter, "Records read or received", |n| count(n.counts.records_in)),
    ("records_out", Counter, "Records sent on or written", |n| count(n.counts.records_out)),
    ("late", Counter, "Late records", |n| count(n.counts.late)),
    ("errors", Counter, "Records skipped or made dead letters", |n| count(n.counts.errors)),
    ("records_in_per_second", Gauge, "The rate coming in", |n| Some(n.rates.records_in_per_second)),
    ("records_out_per_second", Gauge, "The rate going out", |n| Some(n.rates.records_out_per_second)),
    ("busy_ratio", Gauge, "The busiest subtask's share of time at work", |n| Some(n.busy)),
    ("backpressure_ratio", Gauge, "The worst subtask's share of time held back", |n| Some(n.backpressure)),
    ("skew_ratio", Gauge, "The greatest subtask's rate over the mean", |n| Some(n.skew)),
    ("watermark_timestamp_seconds", Gauge, "The watermark", |n| watermark(&n.time)),
    ("watermark_lag_seconds", Gauge, "The wall clock less the watermark", |n| seconds(n.time.watermark_lag_ms?)),
    ("source_lag_bytes", Gauge, "What a file source has yet to read", |n| lag(n, "bytes")),
    ("source_lag_records", Gauge, "What any other source has yet to read", |n| lag(n, "records")),
];

const STATUSES: [Status; 7] = [
    Status::Starting,
    Status::Running,
    Status::Restarting,
    Status::Stopping,
    Status::Stopped,
    Status::Finished,
    Status::Failed,
];

#[derive(Debug)]
struct Scraped {
    summary: JobSummary,
    graph: Graph,
    checkpoints: CheckpointCounts,
}

#[derive(Debug)]
struct Scrape(Vec<Scraped>);

type Sample<'a> = (Vec<(&'static str, &'a str)>, f64);

pub(super) fn render(jobs: &Jobs) -> Result<String> {
    let mut scraped = Vec::new();
    for job in jobs.all() {
        let (summary, graph) = job.summary();
        let checkpoints = jobs.host.store.checkpoint_counts(job.id)?;
        scraped.push(Scraped { summary, graph, checkpoints });
    }
    let (mut registry, mut text) = (Registry::with_prefix("rillgate"), String::new());
    registry.register_collector(Box::new(Scrape(scraped)));
    prometheus_text::encode(&mut text, &registry)
        .map_err(|error| Problem::internal(format!("cannot write the metrics: {error}")))?;
    Ok(text)
}

impl Collector for Scrape {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let mut family = |name: &str, kind, help, samples: Vec<Sample>| {
            let mut family = encoder.encode_descriptor(name, help, None, kind)?;
            samples.iter().try_for_each(|(labels, value)| {
                let mut sample = family.encode_family(labels)?;
                match kind {
                    Counter => sample.encode_counter::<NoLabelSet, _, u64>(&(*value as u64), None),
                    _ => sample.encode_gauge(value),
                }
            })
        };
        // Prometheus keeps the label `job` for what it scrapes.
        let jobs = || self.0.iter().map(|job| (("job_name", job.summary.name.as_str()), job));
        let nodes = || {
            jobs().flat_map(|(label, job)| {
                job.graph.nodes.iter().map(move |node| (vec![label, ("node", &node.name)], node))
            })
        };

        let words = STATUSES.map(Status::word);
        let statuses = jobs().flat_map(|(label, job)| {
            STATUSES.iter().zip(&words).map(move |(&status, word)| {
                (vec![label, ("status", word)], (job.summary.status == status).into())
            })
        });
        family("job_status", Gauge, "1 for the job's status, else 0", statuses.collect())?;
        for (name, kind, help, figure) in OF_JOBS {
            let samples = jobs().filter_map(|(label, job)| Some((vec![label], figure(job)?)));
            family(&format!("job_{name}"), kind, help, samples.collect())?;
        }
        for (name, kind, help, figure) in OF_NODES {
            let samples = nodes().filter_map(|(labels, node)| Some((labels, figure(node)?)));
            family(&format!("node_{name}"), kind, help, samples.collect())?;
        }
        let counters = nodes().flat_map(|(labels, node)| {
            node.counts.counters.iter().map(move |(name, &amount)| {
                ([&labels[..], &[("counter", name.as_str())]].concat(), amount as f64)
            })
        });
        family("node_counter", Counter, "An operator's own counters", counters.collect())
    }
}

fn count(number: u64) -> Option<f64> {
    Some(number as f64)
}

fn lag(node: &NodeStatus, unit: &str) -> Option<f64> {
    count(node.lag.as_ref().filter(|lag| lag.unit == unit)?.unread)
}

fn seconds(ms: i64) -> Option<f64> {
    Some(ms as f64 / 1000.0)
}

fn timestamp(time: &str) -> Option<f64> {
    seconds(time.parse::<jiff::Timestamp>().ok()?.as_millisecond())
}

fn watermark(time: &EventTime) -> Option<f64> {
    timestamp(time.watermark.as_ref()?)
}
