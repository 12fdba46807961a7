//! One attempt: from a snapshot, or from nothing, until the job ends or fails.

mod assemble;
mod checkpoints;
pub(crate) mod output;
mod parts;
mod savepoint;
mod supervisor;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::Instant;

use crossbeam_channel::Receiver;
use output::Signature;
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
use crate::task::{self, Context, Flags, Mailbox, Message, SourcePlan};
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
    /// The folder in which its working folder is made.
    pub(crate) scratch: PathBuf,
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
        let Self { program, topology, restored, attempt, signature, monitor, journal, scratch } =
            self;
        let plans = source_plans(&program, &topology, &restored)?;
        let (reports, messages) = crossbeam_channel::unbounded();
        let backends = topology.tasks.iter().filter(|task| program.has_state(task.head)).count();
        let context = Context {
            mailboxes: mailboxes(&program, &topology, &restored, &plans)?,
            memory: Memory::new(program.job.state.memory, backends),
            work_folder: WorkFolder::create(&scratch)?,
            started: Instant::now(),
            flags: Flags::default(),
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
                spawn_task(scope, &context, number, plan)?;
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

/// By task: its share of a source, if it is one.
fn source_plans(
    program: &Program,
    topology: &Topology,
    restored: &Restored,
) -> Result<Vec<Option<SourcePlan>>, Failure> {
    let mut plans: Vec<_> = topology.tasks.iter().map(|_| None).collect();
    for (node, source) in program.sources() {
        let needs = program.needs(node, topology.parallelism[node]);
        let stored = restored.node(node).map(|stored| &stored.splits[..]).unwrap_or_default();
        let shares = assign_splits(source.connector.as_ref(), &needs, stored)
            .map_err(|failure| failure.within(program.node(node).title()))?;
        for (subtask, plan) in
            SourcePlan::for_shares(source, &needs, shares).into_iter().enumerate()
        {
            plans[topology.task_of(node, subtask)] = Some(plan);
        }
    }
    Ok(plans)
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
                if plans[channel.sender].as_ref().is_some_and(SourcePlan::is_empty) {
                    mailbox.push(number, Element::Watermark(END_OF_TIME));
                }
            }
            mailbox
        }));
    }
    Ok(mailboxes.into())
}

fn spawn_task<'scope>(
    scope: &'scope Scope<'scope, '_>,
    context: &'scope Context,
    number: usize,
    plan: Option<SourcePlan>,
) -> Result<(), Failure> {
    let TaskId { head, subtask } = context.topology.tasks[number];
    let node = context.program.node(head);
    let work = move || {
        let panicked =
            |_| Err(Failure::permanent("Rillgate met a bug of its own").within(node.title()));
        let ended = catch_unwind(AssertUnwindSafe(|| task::run(context, number, plan)));
        if let Err(failure) = ended.unwrap_or_else(panicked) {
            context.report(Message::Failed(failure));
        }
    };
    let thread = thread::Builder::new().name(format!("{}-{subtask}", node.name));
    thread.stack_size(TASK_STACK_BYTES).spawn_scoped(scope, work).map(drop).map_err(|error| {
        Failure::permanent(format!(
            "cannot start a thread for {}: {error}; lower the parallelism",
            node.title()
        ))
    })
}
