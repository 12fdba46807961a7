//! Timers.
//!
//! A timer is a row with no value, so the store makes setting it twice set it once, spills it,
//! and writes nothing for one that fires within its generation. A schedule per clock adds the order.

mod queue;
mod schedule;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rillgate_model::Failure;
use rillgate_model::key::{Key, Keys};
use rillgate_model::state::{Clock, Picked};
use rocksdb::PrefixRange;

use crate::database::Family;
use crate::row::{Prefix, Row, Rows, Space, Stamped, read_timer, write_timer};
use crate::store::Store;
use schedule::Schedule;

const CLOCKS: [Clock; 2] = [Clock::Event, Clock::Processing];

/// How many timers are handled between two checks of the budget.
const WINDOW: usize = 256;

/// Popping begins with few candidates, as it may stop at the second.
const FIRST_WINDOW: usize = 4;

pub(crate) struct Timers {
    schedules: [Schedule; 2],
    refused: [bool; 2],
    rows: Rows,
}

impl Timers {
    pub(crate) fn new() -> Self {
        let schedules = CLOCKS.map(|clock| Schedule::new(Prefix::timers(clock)));
        Self { schedules, refused: [false; 2], rows: Rows::default() }
    }

    pub(crate) fn refuse(&mut self, clock: Clock) {
        self.refused[index(clock)] = true;
    }

    pub(crate) fn set(
        &mut self,
        store: &mut Store,
        clock: Clock,
        keys: Picked,
        times: &[i64],
    ) -> Result<(), Failure> {
        if self.refused[index(clock)] {
            return Ok(());
        }
        for (indexes, times) in keys.indexes.chunks(WINDOW).zip(times.chunks(WINDOW)) {
            self.begin_window(store, clock, Picked { indexes, ..keys }, times)?;
            let mut added = Vec::with_capacity(times.len());
            for row in self.rows.iter() {
                // A timer that only RocksDB has is set again, which is cheaper than asking.
                if store.get(row).is_none() {
                    store.put(row, Stamped::default());
                    added.push(row.bytes);
                }
            }
            self.schedules[index(clock)].add(store, added);
            self.report_memory(store);
        }
        Ok(())
    }

    pub(crate) fn delete(
        &mut self,
        store: &mut Store,
        clock: Clock,
        keys: Picked,
        times: &[i64],
    ) -> Result<(), Failure> {
        for (indexes, times) in keys.indexes.chunks(WINDOW).zip(times.chunks(WINDOW)) {
            self.begin_window(store, clock, Picked { indexes, ..keys }, times)?;
            self.rows.iter().for_each(|row| store.delete(row));
        }
        Ok(())
    }

    /// The time of the earliest timer.
    pub(crate) fn next(&mut self, store: &mut Store, clock: Clock) -> Result<Option<i64>, Failure> {
        let schedule = &mut self.schedules[index(clock)];
        let next = loop {
            store.make_room()?;
            let time = schedule.first_time(store)?;
            let Some(timer) = schedule.queue.first() else { break None };
            let row = Row::new(schedule.prefix, timer);
            if store.cache.lacks(row) {
                store.load([row].into_iter())?;
            }
            if store.get(row).is_some() {
                break time;
            }
            schedule.queue.pop(|_| ());
        };
        self.report_memory(store);
        Ok(next)
    }

    /// Removes due timers in order, and stops before the second one of any key.
    pub(crate) fn pop_due(
        &mut self,
        store: &mut Store,
        clock: Clock,
        up_to: i64,
        max: usize,
    ) -> Result<(Keys, Vec<i64>), Failure> {
        store.catch_up()?;
        let schedule = &mut self.schedules[index(clock)];
        let is_due = |time: Option<i64>| time.is_some_and(|time| time <= up_to);
        let (mut due, mut window) = (Due::default(), FIRST_WINDOW);
        while due.times.len() < max && is_due(schedule.first_time(store)?) {
            store.make_room()?;
            self.rows.clear();
            let count = window.min(max - due.times.len());
            for _ in 0..count {
                if !is_due(schedule.queue.first_time()) {
                    break;
                }
                let prefix = schedule.prefix;
                schedule
                    .queue
                    .pop(|timer| self.rows.push(prefix, |out| out.extend_from_slice(timer)));
            }
            store.load(self.rows.iter())?;

            // Past the first, small windows the batch is likely to fill.
            let expected = if window == WINDOW { max.min(8 * WINDOW) } else { 0 };
            due.reserve(expected.saturating_sub(due.times.len()).max(self.rows.iter().len()));
            let repeat = self.rows.iter().position(|row| {
                let exists = store.get(row).is_some();
                let taken = exists && due.add(row.bytes);
                if taken {
                    store.delete(row);
                }
                exists && !taken
            });
            if let Some(position) = repeat {
                let left: Vec<&[u8]> = self.rows.iter().skip(position).map(|r| r.bytes).collect();
                schedule.queue.push_run(&left);
                break;
            }
            window = WINDOW.min(window * 4);
        }
        self.report_memory(store);
        Ok((due.keys, due.times))
    }

    fn begin_window(
        &mut self,
        store: &mut Store,
        clock: Clock,
        keys: Picked,
        times: &[i64],
    ) -> Result<(), Failure> {
        store.make_room()?;
        self.rows.clear();
        for (key, &time) in keys.iter().zip(times) {
            self.rows.push(Prefix::timers(clock), |out| write_timer(time, key.bytes, out));
        }
        store.cache.prefetch(self.rows.iter());
        Ok(())
    }

    fn report_memory(&self, store: &mut Store) {
        store.queue_bytes = self.schedules.iter().map(|schedule| schedule.queue.bytes()).sum();
    }
}

/// Finds a key's timers among the `most` earliest of each clock, and says whether those were all.
pub(crate) fn of_key(
    store: &mut Store,
    key: Key,
    most: usize,
) -> Result<(Vec<(Clock, i64)>, bool), Failure> {
    store.flush()?;
    let (mut timers, mut saw_all) = (Vec::new(), true);
    for clock in CLOCKS {
        let mut scan =
            store.database.scan(Family::Timers, PrefixRange(Prefix::timers(clock).stored()));
        for _ in 0..most {
            let Some((stored, _)) = scan.current()? else { break };
            let (time, owner) = read_timer(Prefix::split(stored).1);
            if owner == key.bytes {
                timers.push((clock, time));
            }
            scan.rows.next();
        }
        saw_all &= scan.current()?.is_none();
    }
    Ok((timers, saw_all))
}

fn index(clock: Clock) -> usize {
    Space::timers(clock).index()
}

/// Timers of distinct keys.
#[derive(Default)]
struct Due {
    keys: Keys,
    times: Vec<i64>,
    /// Indexes into `keys`.
    seen: HashTable<u32>,
}

impl Due {
    fn reserve(&mut self, timers: usize) {
        self.times.reserve(timers);
        self.seen.reserve(timers, |&index| self.keys.get(index as usize).hash);
    }

    /// Returns `false` if the timer's key has one here already.
    #[inline]
    fn add(&mut self, timer: &[u8]) -> bool {
        let (time, key) = read_timer(timer);
        let key = Key::new(key);
        let known = |&index: &u32| self.keys.get(index as usize);
        let entry = self.seen.entry(key.hash, |index| known(index) == key, |i| known(i).hash);
        let Entry::Vacant(entry) = entry else { return false };
        entry.insert(self.times.len() as u32);
        self.keys.push(key);
        self.times.push(time);
        true
    }
}
