//! One attempt: restores the tasks, then gives turns to them and to the driver until it is over.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use rillgate_checkpoint::InFlight;

use crate::coverage::{Event, Events};
use crate::driver::Driver;
use crate::job::{Job, Role};
use crate::layout::Layout;
use crate::plan::{Interruption, Plan};
use crate::snapshot::{Snapshot, records_in};
use crate::source::Reader;
use crate::store::Store;
use crate::task::Task;
use crate::world::World;

/// Far more than any attempt needs that makes progress.
const MAX_TURNS: u32 = 500_000;

pub(crate) fn run(job: &Job, plan: &Plan, store: &mut Store, rng: Rng, events: &mut Events) {
    let restored = store.latest.clone();
    let mut world = World {
        job,
        rng,
        events,
        now: Duration::ZERO,
        mailboxes: Vec::new(),
        reports: VecDeque::new(),
        draining: false,
        may_repeat: restored.as_ref().is_some_and(|snapshot| snapshot.may_repeat),
    };
    let mut tasks = start_tasks(plan, restored.as_deref(), &mut world);
    let mut driver = Driver::new(plan, store);
    // Slow tasks fill the queues in front of them.
    let slowness: Vec<u64> = tasks.iter().map(|_| [3, 10, 10, 60][world.rng.usize(..4)]).collect();
    let mut busy_until = vec![Duration::ZERO; tasks.len()];
    let mut driver_busy_until = Duration::ZERO;
    let (checkpoints, mut turns_left) = plan.after;

    for _ in 0..MAX_TURNS {
        world.events.turns += 1;
        if driver.durable >= checkpoints {
            match (turns_left.checked_sub(1), plan.interruption) {
                (Some(left), _) => turns_left = left,
                (None, Some(Interruption::Crash)) => return world.events.note(Event::Crashed),
                (None, request) => driver.request = request,
            }
        }
        let (mut next, mut at) = (None, driver.deadline(&world).max(driver_busy_until));
        for number in 0..tasks.len() {
            let due = match tasks[number].asleep_until {
                Some(deadline) if !world.mailboxes[number].rung => deadline,
                _ => busy_until[number],
            };
            if due < at {
                (next, at) = (Some(number), due);
            }
        }
        assert!(at < Duration::MAX, "deadlock: all sleep");
        world.now = world.now.max(at);
        if let Some(number) = next {
            if tasks[number].asleep_until.take().is_some() {
                world.mailboxes[number].rung = false;
            }
            tasks[number].turn(&mut world);
            busy_until[number] = world.soon(slowness[number]);
        } else {
            driver.turn(&mut world);
            driver_busy_until = world.soon(3);
            if driver.has_exited {
                return;
            }
        }
    }
    panic!("no end after {MAX_TURNS} turns");
}

fn start_tasks(plan: &Plan, restored: Option<&Snapshot>, world: &mut World) -> Vec<Task> {
    let job = world.job;
    let layout = Layout::new(job, &plan.parallelism, world.events);
    let mut tasks: Vec<Task> = Vec::new();
    for (node, &parallelism) in plan.parallelism.iter().enumerate() {
        let inputs = match restored {
            Some(snapshot) if job.nodes[node] != Role::Source => {
                note_changes(snapshot, plan, node, world.events);
                snapshot.inputs(job, node, parallelism)
            }
            _ => vec![InFlight::default(); parallelism],
        };
        let mut shares = vec![Vec::new(); parallelism];
        for split in (0..job.splits.len()).filter(|&split| job.splits[split].source == node) {
            let position = restored.map_or(0, |snapshot| snapshot.position(split));
            shares[world.rng.usize(..parallelism)].push((split, position));
        }
        for (subtask, (input, share)) in inputs.into_iter().zip(shares).enumerate() {
            let state = restored.map(|snapshot| snapshot.state(node, subtask, parallelism));
            let exchanges = layout.exchanges(node, subtask);
            let mut task = Task::new(tasks.len(), node, state.unwrap_or_default(), exchanges);
            task.reader = (job.nodes[node] == Role::Source).then(|| Reader::new(job, share));
            task.replaying = records_in(&input);
            tasks.push(task);
            world.mailboxes.push(layout.mailbox(node, subtask, input));
        }
    }
    tasks
}

fn note_changes(snapshot: &Snapshot, plan: &Plan, node: usize, events: &mut Events) {
    let old: Vec<_> = snapshot.parts_of(node).iter().map(|part| &part.cut.in_flight).collect();
    let differ = old.iter().any(|input| input.watermark != old[0].watermark);
    events.note_if(differ, Event::RestoredDifferingWatermarks);
    events.note_if(snapshot.mode != plan.schedule.mode, Event::RestoredInAnotherMode);
    let has_records = old.iter().any(|input| records_in(input) > 0);
    events.note(match (plan.parallelism[node].cmp(&old.len()), has_records) {
        (Ordering::Equal, _) => return,
        (Ordering::Greater, false) => Event::ScaledUp,
        (Ordering::Greater, true) => Event::ScaledUpWithRecordsInFlight,
        (Ordering::Less, false) => Event::ScaledDown,
        (Ordering::Less, true) => Event::ScaledDownWithRecordsInFlight,
    });
}
