//! Finds what would keep a job from starting. Nothing here writes output or owns the location.

use std::sync::Arc;

use rillgate_connectors::{Unfit, hear_warnings};
use rillgate_model::settings::JobError;
use rillgate_state::Memory;
use rillgate_storage::{Location, Snapshot};

use super::{RunError, RunOptions, StartFrom, sample};
use crate::Program;
use crate::journal::{Journal, Observer};
use crate::restore::{Restored, StateOpener};
use crate::snapshot::Manifest;
use crate::topology::Topology;
use crate::work_folder::WorkFolder;

/// Checks that a run with these options could start, and returns the address of the snapshot that
/// it would start from. That snapshot is verified, and the operators read samples of its state.
pub fn check(
    program: Program,
    options: &RunOptions,
    observer: Arc<dyn Observer>,
) -> Result<Option<String>, RunError> {
    let program = Arc::new(program);
    let journal = &Journal::new(program.clone(), observer);
    let (restored, topology) = journal.clone().attend(|| preflight(&program, options))?;
    for (node, _) in program.sources().filter(|&(node, _)| restored.starts_unread(node)) {
        journal.clone().attend(|| sample::check_fields(&program, journal, node))?;
    }
    let Some(snapshot) = restored.snapshot() else { return Ok(None) };
    snapshot.verify()?;
    let opener = StateOpener {
        program: &program,
        topology: &topology,
        restored: &restored,
        folder: &WorkFolder::create(
            &program.job.state.dir.clone().unwrap_or_else(std::env::temp_dir),
        )?,
        memory: &Memory::new(program.job.state.memory, 1),
        journal,
        reuse_files: false,
    };
    for task in topology.tasks.iter().filter(|task| program.has_state(task.head)) {
        let opened = opener.open(task.head, task.subtask);
        opened.map_err(|failure| failure.within(program.node(task.head).title()))?;
    }
    Ok(Some(snapshot.address()))
}

/// The part of [`check`] that reads no more of a snapshot than its metadata.
pub fn check_quickly(program: &Program, options: &RunOptions) -> Result<(), RunError> {
    // The run that follows has a log for the warnings.
    let checked = hear_warnings(|_| {}, || preflight(program, options));
    checked.map(drop).map_err(|error| error.redact(&program.job))
}

/// The quick checks, which a run makes before it changes anything.
pub(super) fn preflight(
    program: &Program,
    options: &RunOptions,
) -> Result<(Restored, Topology), RunError> {
    let snapshot = match &options.start {
        StartFrom::Latest => own_latest(program)?,
        StartFrom::Fresh => None,
        StartFrom::Snapshot(address) => {
            Some(Snapshot::open(address).map_err(RunError::of_argument)?)
        }
    };
    let (restored, topology) = plan(program, snapshot, &options.drop_state)?;
    // A job that resumes sits an outage out, where a new one may well have a wrong address.
    let judge = |node: usize, checked| match checked {
        Err(Unfit::Failed(failure)) if failure.is_outage() && restored.node(node).is_some() => {
            Ok(())
        }
        Err(Unfit::Failed(failure)) => Err(failure.within(program.node(node).title()).into()),
        checked => checked,
    };
    // Input that has been read may be gone.
    for (node, source) in program.sources().filter(|&(node, _)| restored.starts_unread(node)) {
        judge(node, source.connector.check(&program.needs(node, topology.parallelism[node])))?;
    }
    if !restored.is_finished() || options.start != StartFrom::Latest {
        program.check_intakes(&restored)?;
    }
    program.sinks().try_for_each(|(node, sink)| judge(node, sink.check()))?;
    if let Some(target) = &options.savepoint {
        rillgate_storage::check_savepoint_target(target).map_err(RunError::of_argument)?;
    }
    if restored.snapshot().is_none() && !options.drop_state.is_empty() {
        let error = JobError::new("--drop-state has nothing to drop, as the job starts anew");
        return Err(error.help("leave it out").into());
    }
    Ok((restored, topology))
}

/// The location's latest checkpoint, unless a copied job file has led to another job's.
fn own_latest(program: &Program) -> Result<Option<Snapshot>, RunError> {
    let Some(snapshot) = Location::peek(&program.checkpoints)? else { return Ok(None) };
    let (stored, name) = (Manifest::of(&snapshot)?.job.name, &program.job.name);
    if stored != *name {
        let error = JobError::new(format!(
            "{} holds the checkpoints of the job `{stored}`",
            program.checkpoints
        ));
        return Err(error.help(format!(
            "give `{name}` its own `checkpoints.dir` or, if it is that job renamed, run it once with --from {}",
            snapshot.address()
        )).into());
    }
    Ok(Some(snapshot))
}

/// Lays the program out for an attempt that starts from `snapshot`.
pub(super) fn plan(
    program: &Program,
    snapshot: Option<Snapshot>,
    dropped: &[String],
) -> Result<(Restored, Topology), RunError> {
    let restored = match snapshot {
        Some(snapshot) => {
            let manifest = Manifest::of(&snapshot)?;
            Restored::new(program, snapshot, manifest, dropped)?
        }
        None => Restored::default(),
    };
    let topology = Topology::plan(program, &restored)?;
    Ok((restored, topology))
}
