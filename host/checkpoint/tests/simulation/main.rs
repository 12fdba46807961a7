//! A seeded simulation of whole jobs on the real coordinator, gates, valves and merge.
//!
//! A seed decides a graph, its input, a series of attempts with their faults, and the order of all
//! turns. The tasks and the driver use the protocol's types as the runtime does, except that no
//! nodes are chained: a chain is one task to the protocol.
//!
//! `RILLGATE_SEEDS=N` runs N seeds, and `RILLGATE_SEED=S` starts at S or, alone, runs only S.

mod attempt;
mod coverage;
mod driver;
mod job;
mod layout;
mod operator;
mod oracle;
mod plan;
mod record;
mod snapshot;
mod source;
mod store;
mod task;
mod world;

use coverage::{Coverage, Event, Events};
use fastrand::Rng;
use job::Job;
use plan::Plan;
use store::Store;

const DEFAULT_SEEDS: u64 = 2_000;

#[test]
fn every_seed_gives_each_record_once_in_order_and_on_time() {
    let first = variable("RILLGATE_SEED");
    let count = variable("RILLGATE_SEEDS").or(first.map(|_| 1)).unwrap_or(DEFAULT_SEEDS);
    let mut coverage = Coverage::default();
    for seed in (first.unwrap_or(0)..).take(count as usize) {
        match std::panic::catch_unwind(|| simulate(seed)) {
            Ok(events) => coverage.add(events),
            Err(_) => panic!("seed {seed} failed; RILLGATE_SEED={seed} runs it again"),
        }
    }
    println!("{coverage}");
    coverage.assert_complete();
}

#[test]
fn a_seed_always_takes_the_same_course() {
    for seed in 0..20 {
        assert_eq!(simulate(seed), simulate(seed), "seed {seed}");
    }
}

fn variable(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Runs one job to its end, through troubled attempts and then a calm one, and judges the result.
fn simulate(seed: u64) -> Events {
    let mut rng = Rng::with_seed(seed);
    let job = Job::random(&mut rng);
    let mut events = job.features();
    let mut store = Store::default();
    let mut parallelism = plan::first_parallelism(&job, &mut rng);
    let allows_repeats = rng.u8(..4) == 0;
    for troubled in (0..=rng.u8(4..20)).rev().map(|left| left > 0) {
        if rng.u8(..3) == 0 && store.rewind() {
            events.note(Event::RestoredSavepoint);
        }
        plan::rescale(&mut parallelism, &mut rng);
        let plan = Plan::random(parallelism.clone(), troubled, allows_repeats, &mut rng);
        attempt::run(&job, &plan, &mut store, rng.fork(), &mut events);
        if store.recover() {
            events.note(Event::CommittedAtRestore);
        }
        if let Some(last) = store.latest.as_deref().filter(|snapshot| snapshot.finished) {
            oracle::judge(&job, last, &store.output.records, &mut events);
            return events;
        }
    }
    panic!("the attempt without faults did not finish the job");
}
