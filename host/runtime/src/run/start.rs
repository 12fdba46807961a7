//! A run's first steps in its location: what it starts from, and what that means for the output.

use rillgate_model::Failure;
use rillgate_model::job::Node;
use rillgate_storage::{Location, Snapshot, Start};

use super::{StartFrom, changes};
use crate::Program;
use crate::attempt::output::with_commits;
use crate::journal::Journal;
use crate::restore::Restored;
use crate::snapshot::{Manifest, StoredNode};
use crate::topology::Topology;

/// What the first attempt starts from. Says so if that repeats output.
pub(super) fn choose(
    program: &Program,
    location: &Location,
    journal: &Journal,
    wanted: &StartFrom,
    snapshot: Option<Snapshot>,
) -> Result<Start, Failure> {
    // A latest checkpoint that cannot be read is the very reason for some rewinds.
    let abandoned = || location.latest().ok().flatten();
    let (start, abandoned) = match (wanted, &snapshot) {
        (StartFrom::Latest, Some(_)) => return Ok(Start::Latest),
        (StartFrom::Latest, None) => (Start::Latest, None),
        (_, Some(snapshot)) => (Start::From(snapshot.clone()), abandoned()),
        (_, None) => (Start::Fresh, abandoned()),
    };
    if let Some(abandoned) = &abandoned {
        settle(program, journal, abandoned)?;
    }
    let is_latest = |snapshot: &Snapshot| {
        abandoned.as_ref().is_some_and(|latest| {
            // Its savepoint lacks the spools.
            let is_shared = |file| latest.files().binary_search(file).is_ok();
            latest.id() == snapshot.id() && snapshot.files().iter().all(is_shared)
        })
    };
    let repeated = match &snapshot {
        Some(snapshot) if is_latest(snapshot) => return Ok(start),
        Some(_) if abandoned.is_some() => "what was committed after the snapshot",
        // A new location cannot tell whether the job went on from there.
        Some(_) => "anything that was committed after the snapshot, if the job went on from it",
        None => "it",
    };
    let has_run = abandoned.is_some() || snapshot.is_some();
    for (node, _) in program.sinks().filter(|(_, sink)| sink.has_output().unwrap_or(has_run)) {
        let title = program.node(node).title();
        journal.warn(format!(
            "{title} already holds output, which stays: this run will repeat {repeated}"
        ));
    }
    Ok(start)
}

/// Commits the output of a checkpoint that is about to be left, and says what stays behind. Fails
/// where waiting could save output.
fn settle(program: &Program, journal: &Journal, abandoned: &Snapshot) -> Result<(), Failure> {
    for failure in commit_owed(program, abandoned) {
        if failure.is_transient() {
            let remedy = "Nothing has changed: start again once that has passed, or give the job \
                          another `checkpoints.dir` to go on without that output";
            return Err(failure.reworded(|cause| format!("{cause}. {remedy}")));
        }
        journal.warn(failure.to_string());
    }
    for stored in Manifest::of(abandoned).iter().flat_map(|manifest| &manifest.nodes) {
        let has_sink = program.sinks().any(|(index, _)| is_stored_as(program.node(index), stored));
        if !has_sink && !stored.commits.is_empty() {
            journal.warn(format!(
                "the job has no sink `{}` to commit that sink's last output in {}; unless the job \
                 had stopped or finished there, that output may stay uncommitted",
                stored.name,
                abandoned.address()
            ));
        }
    }
    Ok(())
}

fn is_stored_as(node: &Node, stored: &StoredNode) -> bool {
    stored.name == node.name || Some(&stored.name) == node.renamed_from.as_ref()
}

/// Commits a completed checkpoint's output, which is owed even if the job does not go on from
/// there. Returns what failed.
pub(super) fn commit_owed(program: &Program, checkpoint: &Snapshot) -> Vec<Failure> {
    let Ok(manifest) = Manifest::of(checkpoint) else { return Vec::new() };
    let failures = program.sinks().filter_map(|(index, sink)| {
        let node = program.node(index);
        let stored = manifest.nodes.iter().filter(|stored| is_stored_as(node, stored));
        let owed: Vec<_> = stored.flat_map(|stored| stored.commits.clone()).collect();
        let committed = with_commits(program, checkpoint, &owed, |pending| sink.commit(pending));
        // Who starts over has often deleted the output, and needs no word of that.
        let failure = committed.err().filter(|_| !sink.was_emptied())?;
        let (title, address) = (node.title(), checkpoint.address());
        Some(failure.within(format!("{title}: the last output of {address} stays uncommitted")))
    });
    failures.collect()
}

/// Says how an attempt begins.
pub(super) fn announce(
    program: &Program,
    journal: &Journal,
    restored: &Restored,
    topology: &Topology,
) {
    let (name, parallelism) = (&program.job.name, topology.default_parallelism);
    let Some(address) = restored.snapshot().map(Snapshot::address) else {
        return journal.info(format!(
            "Starting `{name}` anew, at parallelism {parallelism}, with checkpoints in {}",
            program.checkpoints
        ));
    };
    let nodes = || (0..program.job.nodes.len()).filter_map(|node| restored.node(node));
    let in_flight = match nodes().map(StoredNode::records_in_flight).sum() {
        0 => String::new(),
        count => format!(", with {} in flight", records(count)),
    };
    journal
        .info(format!("Resuming `{name}` from {address}, at parallelism {parallelism}{in_flight}"));
    changes::tell_changed_settings(program, journal, restored);
    for node in restored.dropped().filter(|node| node.records_in_flight() > 0) {
        let lost = records(node.records_in_flight());
        journal.warn(format!("--drop-state discards {lost} in flight to `{}`", node.name));
    }
    if restored.is_finished() {
        let has_state = nodes().any(|node| !node.state.is_empty());
        let late = if has_state { ", and its windows will find every new record late" } else { "" };
        journal.warn(format!(
            "{address} was taken after the end of input: only new input is read{late}. --fresh \
             reads all of it again"
        ));
    }
}

fn records(count: u64) -> String {
    format!("{count} record{}", if count == 1 { "" } else { "s" })
}
