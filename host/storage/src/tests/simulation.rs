//! Seeded runs of processes that take over from one another, on a store that loses, repeats and
//! delays requests. A process may crash, or pause while another runs, at any operation.
//!
//! After each step an observer checks the location against what the processes were told.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use fastrand::Rng;
use parking_lot::Mutex;
use serde_json::json;

use super::faulty::{Fault, Network};
use super::site::{Site, checkpoints};
use crate::entry::Head;
use crate::{Attempt, Location, Result, Snapshot, Start, StoredFile, log};

#[test]
fn memory() {
    (0..300).for_each(|seed| simulate(Site::memory(), seed));
}

#[test]
fn folder() {
    (1000..1004).for_each(|seed| simulate(Site::folder(), seed));
}

#[test]
fn s3() {
    let server = rillgate_test_s3::S3Server::start();
    (2000..2002).for_each(|seed| simulate(Site::s3(&server, &format!("seed-{seed}")), seed));
}

struct World {
    site: Site,
    network: Network,
    rng: Mutex<Rng>,
    model: Mutex<Model>,
}

#[derive(Default)]
struct Model {
    /// What the head may be: the last one confirmed, and those in doubt since.
    heads: HashSet<Option<u64>>,
    /// How often a process has paused while another ran.
    pauses: u64,
    attempts: BTreeSet<u64>,
    ids: BTreeSet<u64>,
}

fn simulate(site: Site, seed: u64) {
    let run = thread::Builder::new().name(format!("seed {seed}")).spawn(move || run(site, seed));
    assert!(run.unwrap().join().is_ok(), "seed {seed} failed");
}

fn run(site: Site, seed: u64) {
    let model = Model { heads: [None].into(), ..Model::default() };
    let (rng, model) = (Mutex::new(Rng::with_seed(seed)), Mutex::new(model));
    let world = Arc::new(World { site, network: Network::default(), rng, model });
    for _ in 0..5 {
        run_process(&world, 0);
    }

    // Once the faults end, nothing is left but one checkpoint and one log entry.
    world.network.deliver();
    world.observe();
    let attempt = world.site.resume();
    checkpoints(&attempt, 1);
    attempt.collect(1).unwrap();
    assert_eq!(world.site.paths("").len(), 3, "{:?}", world.site.paths(""));
}

fn run_process(world: &Arc<World>, depth: u32) {
    let crashed = Arc::new(AtomicBool::new(false));
    let hook = {
        let (world, crashed) = (world.clone(), crashed.clone());
        move |_, _: &str| world.fault(&crashed, depth)
    };
    let Ok(location) = world.site.faulty_process(hook) else { return };
    let mut process = Process { world, location, running: None };
    for _ in 0..12 {
        match process.step() {
            Err(error) if error.is_fenced() => return world.observe(),
            Err(error) => assert!(error.is_transient(), "{error}"),
            Ok(()) => {}
        }
        world.observe();
        if crashed.load(Ordering::SeqCst) {
            return;
        }
    }
}

impl World {
    fn below(&self, bound: usize) -> usize {
        self.rng.lock().usize(..bound)
    }

    fn fault(self: &Arc<World>, crashed: &AtomicBool, depth: u32) -> Fault {
        if crashed.load(Ordering::SeqCst) {
            return Fault::Before;
        }
        match self.below(200) {
            0..3 => return Fault::Before,
            3..7 => return Fault::After,
            7..10 => return Fault::Twice,
            10..14 => return Fault::Late(self.network.clone()),
            14..24 => self.network.deliver(),
            24 => crashed.store(true, Ordering::SeqCst),
            25 if depth < 2 => {
                self.model.lock().pauses += 1;
                run_process(self, depth + 1);
            }
            _ => {}
        }
        Fault::None
    }

    /// The head is one that it may be, and every retained checkpoint restores.
    fn observe(&self) {
        let entry = log::read_newest(&self.site.place).unwrap().1;
        let head = match entry.head {
            Head::Fresh => None,
            Head::Checkpoint { id } => Some(id),
            other => panic!("the head is {other:?}"),
        };
        assert!(self.model.lock().heads.contains(&head), "the head is {head:?}");
        assert!(head.is_none_or(|id| entry.retained.contains(&id)));
        for &id in &entry.retained {
            Snapshot::load(&self.site.place, id).unwrap().verify().unwrap();
        }
    }

    /// Runs a call that moves the head to `head`, and notes what its result promises.
    fn move_head<T>(&self, head: Option<u64>, call: impl FnOnce() -> Result<T>) -> Result<T> {
        let (was_possible, pauses) = {
            let mut model = self.model.lock();
            (!model.heads.insert(head), model.pauses)
        };
        let result = call();
        let mut model = self.model.lock();
        match &result {
            Ok(_) if model.pauses == pauses => model.heads = [head].into(),
            Err(error) if !error.is_in_doubt() && !was_possible && model.pauses == pauses => {
                model.heads.remove(&head);
            }
            // Another process ran in the middle, and has had the last word if it moved the head.
            _ => {}
        }
        result
    }
}

struct Process<'a> {
    world: &'a World,
    location: Location,
    /// The attempt, and the files that it may reuse.
    running: Option<(Attempt, Vec<StoredFile>)>,
}

impl Process<'_> {
    fn step(&mut self) -> Result<()> {
        match (self.world.below(10), self.running.clone()) {
            (0, _) | (_, None) => self.begin_attempt(),
            (1..4, Some((attempt, _))) => attempt.collect(1 + self.world.below(3)),
            (_, Some((attempt, reusable))) => self.checkpoint(attempt, reusable),
        }
    }

    fn begin_attempt(&mut self) -> Result<()> {
        let (world, location) = (self.world, &self.location);
        self.running = None;
        let ids = world.site.ids();
        let older = ids.get(world.below(ids.len() + 1));
        let attempt = match (world.below(6), older.map(|&id| Snapshot::load(location.place(), id)))
        {
            (0, _) => world.move_head(None, || location.begin_attempt(Start::Fresh))?,
            (1 | 2, Some(Ok(older))) => {
                let rewind = || location.begin_attempt(Start::From(older.clone()));
                match world.move_head(Some(older.id()), rewind) {
                    Err(error) if error.to_string().contains("not a retained") => return Ok(()),
                    other => other?,
                }
            }
            _ => location.begin_attempt(Start::Latest)?,
        };
        assert!(world.model.lock().attempts.insert(attempt.number()), "an attempt repeats");
        let reusable = attempt.restored().map_or(vec![], |restored| restored.files().to_vec());
        self.running = Some((attempt, reusable));
        Ok(())
    }

    fn checkpoint(&mut self, attempt: Attempt, mut files: Vec<StoredFile>) -> Result<()> {
        let world = self.world;
        let id = attempt.next_id()?;
        assert!(world.model.lock().ids.insert(id), "id {id} repeats");
        files.retain(|_| world.below(2) == 0);
        let stored = (0..world.below(3)).try_for_each(|n| {
            files.push(attempt.write(id, "state", format!("{id} {n}").as_bytes())?);
            if world.below(4) == 0 { attempt.collect(1) } else { Ok(()) }
        });
        if stored.is_err() || world.below(8) == 0 {
            attempt.abort(id);
            return stored;
        }
        world.move_head(Some(id), || attempt.complete(id, files.clone(), json!(id)))?;
        self.running = Some((attempt, files));
        Ok(())
    }
}
