//! `rillgate inspect`

use std::process::ExitCode;

use bytesize::ByteSize;
use indicatif::HumanCount;
use rillgate_runtime::{
    Address, Counts, Extent, KeyState, NodeSummary, RunError, SnapshotKind, SnapshotSummary,
    inspect, inspect_key,
};
use serde_json::json;

use crate::summary::count;

/// Verifies a snapshot and lists its nodes, sizes and positions, or prints one key's state
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A checkpoint (a chk-N folder) or a savepoint
    #[arg(value_parser = super::address)]
    snapshot: Address,

    /// Prints this key's state and timers: JFK, 42, '"42"' for the text, or '["JFK",2]' for a key
    /// of several fields
    #[arg(long, allow_hyphen_values = true)]
    key: Option<String>,

    /// The node whose key it is [default: each node with state]
    #[arg(long, requires = "key")]
    node: Option<String>,

    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn execute(arguments: &Arguments) -> Result<ExitCode, RunError> {
    let (json, lines) = match &arguments.key {
        Some(key) => {
            let nodes =
                inspect_key(&arguments.snapshot, arguments.node.as_deref(), key, Extent::WHOLE)?;
            (json!(nodes), key_lines(&nodes))
        }
        None => {
            let summary = inspect(&arguments.snapshot)?;
            (json!(summary), summary_lines(&summary))
        }
    };
    super::print(if arguments.json { format!("{json:#}") } else { lines.join("\n") })
}

fn summary_lines(summary: &SnapshotSummary) -> Vec<String> {
    let SnapshotSummary { path, id, job, key_groups, .. } = summary;
    let kind = if summary.kind == SnapshotKind::Savepoint {
        "Savepoint of checkpoint"
    } else {
        "Checkpoint"
    };
    let mut lines = vec![
        format!("{kind} {id} of `{job}`, with {key_groups} key groups, at {path}"),
        format!("Verified {}, {}", count(summary.files as u64, "file"), ByteSize(summary.bytes)),
    ];
    lines.extend(summary.finished.then(|| "Taken after the end of input".to_owned()));
    lines.extend(
        (!summary.exactly_once).then(|| "Taken at least once: records may repeat".to_owned()),
    );
    lines.extend(summary.nodes.iter().flat_map(node_lines));
    lines
}

fn node_lines(node: &NodeSummary) -> Vec<String> {
    let mut lines =
        vec![format!("\n{}: {}, parallelism {}", node.name, node.kind, node.parallelism)];
    let mut add = |label: &str, fact: &str| lines.push(format!("  {label:<10} {fact}"));
    let Counts { records_in, records_out, late, errors, .. } = node.counts;
    let [records_in, out, late, failed] = [records_in, records_out, late, errors].map(HumanCount);
    add("records", &format!("{records_in} in, {out} out, {late} late, {failed} failed"));
    if let Some(watermark) = &node.watermark {
        add("watermark", watermark);
    }
    if node.state_bytes > 0 {
        let mut parts = vec![ByteSize(node.state_bytes).to_string()];
        for state in &node.states {
            let kind = format!("{:?}", state.kind).to_lowercase();
            parts.push(format!("{} ({kind}, version {})", json!(state.name), state.version));
        }
        add("state", &parts.join(", "));
    }
    if node.in_flight_records > 0 {
        let records = count(node.in_flight_records, "record");
        add("in flight", &format!("{records}, {}", ByteSize(node.in_flight_bytes)));
    }
    if node.pending_commits > 0 {
        add("pending", &count(node.pending_commits as u64, "commit"));
    }
    for split in &node.splits {
        let watermark = split.watermark.as_ref().map(|time| format!(", watermark {time}"));
        let watermark = watermark.unwrap_or_default();
        add("split", &format!("{} at {}{watermark}", json!(split.id), split.position));
    }
    lines
}

fn key_lines(nodes: &[KeyState]) -> Vec<String> {
    let mut lines = Vec::new();
    for KeyState { node, key, states, timers, .. } in nodes {
        let nothing =
            if states.is_empty() && timers.is_empty() { " has no state and no timers" } else { "" };
        lines.push(format!("{node}: the key {key}{nothing}"));
        lines.extend(
            states.iter().map(|(name, value)| format!("  {} = {value}", name.escape_debug())),
        );
        lines.extend(
            timers.iter().map(|timer| format!("  {}-time timer at {}", timer.clock, timer.time)),
        );
    }
    lines.extend(nodes.is_empty().then(|| "No node of this snapshot has state".to_owned()));
    lines
}
