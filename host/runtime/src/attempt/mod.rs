//! One attempt: from a snapshot, or from nothing, until the job ends or fails.

mod assemble;
mod checkpoints;
mod discovery;
pub(crate) mod output;
mod parts;
mod savepoint;
mod supervisor;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::Instant;

use crossbeam_channel::Receiver;
use discovery::Discovery;
use rillgate_checkpoint::{Element, InFlight};
use rillgate_model::Failure;
use rillgate_model::time::END_OF_TIME;
use rillgate_state::Memory;
use rillgate_storage::{Attempt, Snapshot};
pub(crate) use savepoint::write_savepoint;
use supervisor::Supervisor;

use crate::Program;
use crate::control::{Command, Requests};
use crate::journal::Journal;
use crate::monitor::Monitor;
use crate::restore::{Restored, assign_splits, restore_inputs};
use crate::signature::Signature;
use crate::task::{self, Backlog, Context, Flags, Mailbox, Message, SourcePlan};
use crate::topology::{TaskId, Topology};
use crate::work_folder::WorkFolder;

/// Each node of the longest chain takes a little, and the guest at its end takes 1 MiB.
const TASK_STACK_BYTES: usize = 16 << 20;

/// All that an attempt needs. Its sinks have recovered.
pub(crate) struct Launch {
    pub(crate) program: Arc<Program>,
    pub(crate) topology: Topology,
    pub(crate) restored: Restored,
    pub(crate) attempt: Attempt,
    pub(crate) signature: Signature,
    pub(crate) monitor: Arc<Monitor>,
    pub(crate) journal: Journal,
}

/// How an attempt ended well.
pub(crate) struct Ending {
    pub(crate) reached_end: bool,
    /// What the job would resume from. Its output is committed.
    pub(crate) snapshot: Option<Snapshot>,
}

impl Launch {
    /// Runs the tasks on their own threads, and their coordinator on this one.
    pub(crate) fn run(
        self,
        commands: &Receiver<Command>,
        requests: &mut Requests,
    ) -> Result<Ending, Failure> {
        let Self { program, topology, restored, attempt, signature, monitor, journal } = self;
        let (plans, discoveries) = source_plans(&program, &topology, &restored)?;
        let (reports, messages) = crossbeam_channel::unbounded();
        let backends = topology.tasks.iter().filter(|task| program.has_state(task.head)).count();
        let context = Context {
            mailboxes: mailboxes(&program, &topology, &restored, &plans)?,
            memory: Memory::new(program.job.state.memory, backends),
            work_folder: WorkFolder::create(&program.scratch())?,
            started: Instant::now(),
            flags: Flags::default(),
            backlog: Backlog::default(),
            program,
            topology,
            restored,
            attempt,
            reports,
            monitor,
            journal,
            signature,
        };
        thread::scope(|scope| {
            // The scope waits for the tasks, so they must end however it is left.
            let _cancel = CancelOnDrop(&context);
            for (number, plan) in plans.into_iter().enumerate() {
                let TaskId { head, subtask } = context.topology.tasks[number];
                spawn(scope, &context, head, subtask, move |context| {
                    task::run(context, number, plan)
                })?;
            }
            let (_while_it_lasts, attempt) = crossbeam_channel::bounded(0);
            for discovery in discoveries {
                let (node, attempt) = (discovery.node, attempt.clone());
                spawn(scope, &context, node, "splits", move |context| {
                    discovery.run(context, &attempt)
                })?;
            }
            Supervisor::new(&context, scope, requests).run(&messages, commands)
        })
    }
}

struct CancelOnDrop<'a>(&'a Context);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// By task, its share of a source, if it is one; and the sources that will look for more splits.
fn source_plans(
    program: &Program,
    topology: &Topology,
    restored: &Restored,
) -> Result<(Vec<Option<SourcePlan>>, Vec<Discovery>), Failure> {
    let mut discoveries = Vec::new();
    let mut plans: Vec<_> = topology.tasks.iter().map(|_| None).collect();
    for (node, source) in program.sources() {
        let needs = program.needs(node, topology.parallelism[node]);
        let stored = restored.node(node).map(|stored| &stored.splits[..]).unwrap_or_default();
        let shares = assign_splits(source.connector.as_ref(), &needs, stored)
            .map_err(|failure| failure.within(program.node(node).title()))?;
        let (shares, roster) = SourcePlan::for_shares(source, &needs, shares);
        for (subtask, plan) in shares.into_iter().enumerate() {
            plans[topology.task_of(node, subtask)] = Some(plan);
        }
        let looks = source.connector.discovery_interval().zip(roster);
        discoveries.extend(looks.map(|(interval, roster)| Discovery { node, interval, roster }));
    }
    Ok((plans, discoveries))
}

fn mailboxes(
    program: &Program,
    topology: &Topology,
    restored: &Restored,
    plans: &[Option<SourcePlan>],
) -> Result<Arc<[Mailbox]>, Failure> {
    let mut mailboxes = Vec::new();
    for &TaskId { head, .. } in topology.tasks.iter().filter(|task| task.subtask == 0) {
        let inputs = match program.source(head) {
            Some(_) => vec![InFlight::default(); topology.parallelism[head]],
            None => restore_inputs(program, topology, restored, head)?,
        };
        mailboxes.extend(inputs.into_iter().enumerate().map(|(subtask, input)| {
            let channels = topology.channels_into(program, TaskId { head, subtask });
            let mailbox = Mailbox::new(&channels, input);
            for (number, channel) in channels.iter().enumerate() {
                // Or what is late would depend on how soon a source without splits says so.
                if plans[channel.sender].as_ref().is_some_and(SourcePlan::stays_empty) {
                    mailbox.push(number, Element::Watermark(END_OF_TIME));
                }
            }
            mailbox
        }));
    }
    Ok(mailboxes.into())
}

/// Starts a thread of `node`, whose failure ends the attempt.
fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    context: &'scope Context,
    node: usize,
    role: impl Display,
    work: impl FnOnce(&Context) -> Result<(), Failure> + Send + 'scope,
) -> Result<(), Failure> {
    let node = context.program.node(node);
    let work = move || {
        let panicked =
            |_| Err(Failure::permanent("Rillgate met a bug of its own").within(node.title()));
        let work = AssertUnwindSafe(|| work(context));
        let ended = context.journal.clone().attend(|| catch_unwind(work));
        if let Err(failure) = ended.unwrap_or_else(panicked) {
            context.report(Message::Failed(failure));
        }
    };
    let thread = thread::Builder::new().name(format!("{}-{role}", node.name));
    thread.stack_size(TASK_STACK_BYTES).spawn_scoped(scope, work).map(drop).map_err(|error| {
        Failure::permanent(format!(
            "cannot start a thread for {}: {error}; lower the parallelism",
            node.title()
        ))
    })
}
