//! Random operations, checkpoints, crashes and rescales, compared with the model.

use fastrand::Rng;
use rillgate_model::Blobs;
use rillgate_model::key::Key;
use rillgate_model::state::{Clock, Lookup, StateDescription, StateKind, StateStore};
use rillgate_state::Backend;

use crate::harness::*;
use crate::model::Model;

const KEYS: u32 = 120;
const STEPS: usize = 1200;
const CLOCKS: [Clock; 2] = [Clock::Event, Clock::Processing];

#[test]
fn tiny_caches_behave_as_the_model() {
    (0..3).for_each(|seed| Run::new(seed, &[TINY]).go());
}

#[test]
fn caches_of_changing_sizes_behave_as_the_model() {
    (3..9).for_each(|seed| Run::new(seed, &[TINY * 3, TINY * 8, AMPLE]).go());
}

/// A checkpoint that is under way, with the state at its barrier.
struct Pending {
    id: u64,
    outcomes: Vec<Outcome>,
    model: Model,
}

struct Run {
    rng: Rng,
    budgets: &'static [u64],
    backends: Vec<Backend>,
    model: Model,
    pending: Option<Pending>,
    latest: Option<(Taken, Model)>,
    job: Job,
}

impl Run {
    fn new(seed: u64, budgets: &'static [u64]) -> Self {
        println!("seed {seed}");
        Self {
            rng: Rng::with_seed(seed),
            budgets,
            backends: Vec::new(),
            model: Model::default(),
            pending: None,
            latest: None,
            job: Job::in_memory(),
        }
    }

    fn go(mut self) {
        self.crash();
        for _ in 0..STEPS {
            let subtask = self.rng.usize(..self.backends.len());
            match self.rng.u32(..400) {
                0 => self.crash(),
                1..12 => self.advance_checkpoint(),
                12..30 => {
                    let step = self.rng.i64(0..20);
                    self.set_now(self.model.now + step);
                }
                30..130 => self.use_timers(subtask),
                _ => self.use_state(subtask),
            }
        }
        self.compare_all();
    }

    fn set_now(&mut self, now: i64) {
        self.model.advance(now);
        self.backends.iter_mut().for_each(|backend| backend.set_now(now));
    }

    /// Mostly the same states, in another order and with other times to live.
    fn draw_states(&mut self) -> Vec<StateDescription> {
        let kinds = [StateKind::Value, StateKind::List, StateKind::Map, StateKind::Broadcast];
        let mut states = Vec::new();
        for kind in kinds {
            let lifetime = self.rng.bool().then(|| self.rng.u64(1..300));
            states.push(state(&format!("{kind:?}"), kind, lifetime));
        }
        if self.rng.u32(..3) == 0 {
            states.push(state("extra", StateKind::Map, None));
        }
        self.rng.shuffle(&mut states);
        states
    }

    fn crash(&mut self) {
        self.backends.clear();
        self.pending = None;
        let now = self.model.now;
        let old = self.latest.as_ref().map_or(1, |(taken, _)| taken.handles.len());
        let new = if self.rng.bool() { old } else { self.rng.usize(1..=3) };
        let states = self.draw_states();
        let budget = self.budgets[self.rng.usize(..self.budgets.len())];

        let from = self.latest.as_ref().map(|(taken, _)| taken);
        self.backends = self.job.start(&states, new, budget, from);
        self.model = self.latest.as_ref().map(|(_, model)| model.clone()).unwrap_or_default();
        self.model.restart(states, old, new);
        self.set_now(now);

        if self.rng.bool() {
            let state = self.rng.usize(..self.model.states.len());
            let convert = |value: &[u8]| [b"v2", value].concat();
            self.model.rewrite(state, convert);
            for backend in &mut self.backends {
                backend.rewrite(state, |values| Ok(values.iter().map(convert).collect())).unwrap();
            }
        }
        if self.rng.bool() {
            self.compare_all();
        }
    }

    /// Begins a checkpoint, or ends the one that is under way.
    fn advance_checkpoint(&mut self) {
        let Some(Pending { id, outcomes, model }) = self.pending.take() else {
            let id = self.job.attempt.next_id().unwrap();
            let refused = self.rng.u32(..5) == 0;
            if refused {
                self.job.attempt.abort(id);
            }
            let outcomes: Vec<_> =
                self.backends.iter_mut().map(|backend| self.job.barrier(backend, id)).collect();
            if refused {
                assert!(outcomes.iter().all(|outcome| outcome.recv().unwrap().is_err()));
            } else {
                self.pending = Some(Pending { id, outcomes, model: self.model.clone() });
            }
            return;
        };
        if self.rng.u32(..4) == 0 {
            return self.job.attempt.abort(id);
        }
        self.latest = Some((self.job.complete(id, &outcomes), model));
        if self.rng.u32(..3) == 0 {
            self.crash();
        }
    }

    /// Some keys of a subtask, with repeats. At times they are few, so that collections grow large.
    fn draw_keys(&mut self, subtask: usize, most: usize) -> Vec<u32> {
        let owned = (0..KEYS).filter(|&key| owner(key, self.backends.len()) == subtask);
        let owned: Vec<u32> = owned.take(if self.rng.u32(..3) == 0 { 2 } else { 99 }).collect();
        (0..self.rng.usize(1..=most)).map(|_| owned[self.rng.usize(..owned.len())]).collect()
    }

    fn use_state(&mut self, subtask: usize) {
        let state = self.rng.usize(..self.model.states.len());
        let kind = self.model.states[state].kind;
        let action = self.rng.u32(..20);
        let mut keys = self.draw_keys(subtask, if action == 0 { 3 } else { 24 });
        let numbers = Numbers::of(keys.clone());
        if kind == StateKind::Broadcast {
            keys.fill(subtask as u32);
        }
        let Self { rng, model, .. } = self;
        let is_map = matches!(kind, StateKind::Map | StateKind::Broadcast);
        let distinct_names = if !is_map { 1 } else { [4, 12, 200][rng.usize(..3)] };
        let name = |number: u32| if number == 0 { String::new() } else { number.to_string() };
        let names: Blobs = keys.iter().map(|_| name(rng.u32(..distinct_names))).collect();
        let rows = || keys.iter().copied().zip(names.iter());
        let (backend, picked) = (&mut self.backends[subtask], numbers.picked());

        match action {
            0 => {
                backend.clear(state, picked).unwrap();
                keys.iter().for_each(|&key| model.clear(state, key));
            }
            1..4 if is_map => {
                backend.remove_entries(state, picked, &names).unwrap();
                rows().for_each(|(key, name)| model.remove(state, key, name));
            }
            1..4 if kind == StateKind::Value => {
                backend.clear(state, picked).unwrap();
                keys.iter().for_each(|&key| model.clear(state, key));
            }
            1..12 => {
                let longest = if rng.u32(..30) == 0 { 700 } else { 40 };
                let mut value = |_| {
                    let length = rng.usize(..longest);
                    noise(rng, length)
                };
                let values: Blobs = keys.iter().map(&mut value).collect();
                match kind {
                    StateKind::Value => backend.put_values(state, picked, &values),
                    StateKind::List => backend.append_items(state, picked, &values),
                    _ => backend.put_entries(state, picked, &names, &values),
                }
                .unwrap();
                for ((key, name), value) in rows().zip(values.iter()) {
                    if kind != StateKind::List {
                        model.remove(state, key, name);
                    }
                    model.append(state, key, name, value);
                }
            }
            12..17 if kind != StateKind::List => {
                let found = match kind {
                    StateKind::Value => backend.get_values(state, picked, usize::MAX),
                    _ => backend.get_entries(state, picked, &names, usize::MAX),
                };
                let mut expected = Lookup::default();
                rows().for_each(|(key, name)| expected.push(model.get(state, key, name)));
                assert_eq!(found.unwrap(), expected, "{kind:?}");
            }
            _ => self.compare(subtask, state, keys[0]),
        }
    }

    fn use_timers(&mut self, subtask: usize) {
        let (which, parallelism) = (self.rng.usize(..2), self.backends.len());
        let keys = self.draw_keys(subtask, 40);
        let Self { rng, model, .. } = self;
        let (backend, clock) = (&mut self.backends[subtask], CLOCKS[which]);
        let timers = &mut model.timers[which];
        let mut owned = timers.iter().filter(|&&(_, key)| owner(key, parallelism) == subtask);
        assert_eq!(backend.next_timer(clock).unwrap(), owned.next().map(|&(time, _)| time));

        let numbers = Numbers::of(keys.clone());
        let mut times: Vec<i64> = keys.iter().map(|_| rng.i64(-15..15)).collect();
        if rng.u32(..20) == 0 {
            times[0] = if rng.bool() { i64::MIN } else { i64::MAX };
        }
        let drawn = times.iter().copied().zip(keys);
        match rng.u32(..6) {
            0..3 => {
                backend.set_timers(clock, numbers.picked(), &times).unwrap();
                timers.extend(drawn);
            }
            3 => {
                backend.delete_timers(clock, numbers.picked(), &times).unwrap();
                drawn.for_each(|timer| _ = timers.remove(&timer));
            }
            _ => {
                let (up_to, max) = (times[0], rng.usize(1..60));
                let (popped, at) = backend.pop_due(clock, up_to, max).unwrap();
                let due = timers
                    .iter()
                    .filter(|&&(time, key)| time <= up_to && owner(key, parallelism) == subtask);
                let earliest: Vec<i64> = due.take(at.len().max(1)).map(|&(time, _)| time).collect();
                assert_eq!(at, earliest);
                assert!(at.len() <= max);
                assert_eq!(popped.distinct(0..popped.len()).0, popped);
                for timer in at.into_iter().zip(popped.bytes().iter().map(number)) {
                    assert!(timers.remove(&timer), "{timer:?} was not set");
                }
            }
        }
    }

    fn compare(&mut self, subtask: usize, state: usize, key: u32) {
        let kind = self.model.states[state].kind;
        let backend = &mut self.backends[subtask];
        let mut expected = self.model.all(state, key);
        let mut found = match kind {
            StateKind::Value => {
                let found = backend.get_values(state, Numbers::of([key]).picked(), usize::MAX);
                found.unwrap().get(0).map(|value| (Vec::new(), value.into())).into_iter().collect()
            }
            _ => read_all(backend, state, key),
        };
        if kind != StateKind::List {
            expected.sort();
            found.sort();
        }
        assert_eq!(found, expected, "{kind:?} of key {key}");
    }

    fn compare_all(&mut self) {
        let parallelism = self.backends.len();
        for state in 0..self.model.states.len() {
            if self.model.states[state].kind == StateKind::Broadcast {
                (0..parallelism).for_each(|subtask| self.compare(subtask, state, subtask as u32));
            } else {
                (0..KEYS).for_each(|key| self.compare(owner(key, parallelism), state, key));
            }
        }
        let key = self.rng.u32(..KEYS);
        let expected = CLOCKS.iter().zip(&self.model.timers).flat_map(|(&clock, timers)| {
            timers.iter().filter(move |timer| timer.1 == key).map(move |timer| (clock, timer.0))
        });
        let backend = &mut self.backends[owner(key, parallelism)];
        let (found, _) =
            backend.timers_of(Key::new(key.to_string().as_bytes()), usize::MAX).unwrap();
        assert_eq!(found, expected.collect::<Vec<_>>());
    }
}
