//! The splits of one subtask, and whose turn it is.
//!
//! The split whose watermark is furthest behind goes first, so that no split runs far ahead of the
//! others. Among equals, bounded splits are read one after another and endless ones in turn.
//!
//! The order in which splits interleave decides what is late. So where that can happen, bounded
//! splits change over at fixed records, which depend on neither batch sizes nor restores.
//!
//! The splits of an ordered source take no turns: each is read to its end.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use rillgate_connectors::{Needs, Progress, Read, Source, Split, SplitReader};
use rillgate_model::Failure;
use rillgate_model::time::NO_TIME;

use super::rests::{REST, Rests};
use crate::program::LoadedSource;
use crate::snapshot::StoredSplit;

/// How long a subtask with no split to read sleeps, unless it gets one.
const LONG_REST: Duration = Duration::from_secs(1);

/// A turn is about an eighth of what its split has read, within these bounds.
const SHORTEST_TURN: u64 = 64;
const LONGEST_TURN: u64 = 4096;

pub(super) struct Splits<'a> {
    source: &'a dyn Source,
    needs: Needs,
    slots: Vec<Slot>,
    /// The slots that are in use.
    by_id: HashMap<String, usize>,
    vacant: Vec<usize>,
    has_fixed_turns: bool,
    /// The watermark of all splits, if the source is ordered.
    shared_watermark: Option<i64>,
    /// The splits that have ended and still hold the watermark back.
    awaited: HashSet<usize>,
    /// The splits whose turn is not over.
    unfinished: VecDeque<usize>,
    /// By watermark, then turn, then number.
    ready: BTreeSet<(i64, u64, usize)>,
    /// The split that was read last, while its watermark may still change.
    current: Option<usize>,
    resting: Rests,
    /// Oldest first.
    open: VecDeque<usize>,
    turn: u64,
}

struct Slot {
    /// Its position is out of date while there is a reader.
    split: Split,
    reader: Option<Box<dyn SplitReader>>,
    progress: Option<Progress>,
    watermark: i64,
    records: u64,
    silent_since: Option<Instant>,
}

impl Slot {
    /// How many records of its turn it has read, and how many the turn has.
    fn turn(&self) -> (u64, u64) {
        let length =
            ((self.records + 1).next_power_of_two() / 16).clamp(SHORTEST_TURN, LONGEST_TURN);
        (self.records % length, length)
    }

    fn is_mid_turn(&self) -> bool {
        self.turn().0 > 0
    }

    fn is_read(&self) -> bool {
        self.progress.is_some_and(|progress| progress.done >= progress.total)
    }

    fn current(&self) -> Split {
        match &self.reader {
            Some(reader) => Split { id: self.split.id.clone(), position: reader.position() },
            None => self.split.clone(),
        }
    }
}

impl<'a> Splits<'a> {
    pub(super) fn new(source: &'a LoadedSource, needs: Needs, stored: Vec<StoredSplit>) -> Self {
        let watermark_moves = source.settings.watermark_moves();
        let source = source.connector.as_ref();
        let is_ordered = source.is_ordered();
        let has_fixed_turns =
            watermark_moves && source.is_bounded() && !is_ordered && stored.len() > 1;
        let reached = stored.iter().map(|split| split.watermark).filter(|&time| time != NO_TIME);
        let shared_watermark = is_ordered.then(|| reached.min().unwrap_or(NO_TIME));
        let slots = stored.into_iter().map(|StoredSplit { id, position, watermark, records }| {
            let split = Split { id, position };
            Slot {
                progress: source.progress(&split),
                split,
                reader: None,
                watermark,
                records,
                silent_since: None,
            }
        });
        let slots: Vec<Slot> = slots.collect();
        let (mut unfinished, mut ready) = (VecDeque::new(), BTreeSet::new());
        for (index, slot) in slots.iter().enumerate() {
            if has_fixed_turns && slot.is_read() {
                // It holds the watermark back until it has shown its end again.
                unfinished.push_front(index);
            } else if is_ordered || has_fixed_turns && slot.is_mid_turn() {
                unfinished.push_back(index);
            } else {
                ready.insert((slot.watermark, 0, index));
            }
        }
        let (resting, open) = Default::default();
        Self {
            source,
            needs,
            by_id: slots.iter().map(|slot| slot.split.id.clone()).zip(0..).collect(),
            vacant: Vec::new(),
            slots,
            has_fixed_turns,
            shared_watermark,
            awaited: HashSet::new(),
            unfinished,
            ready,
            current: None,
            resting,
            open,
            turn: 0,
        }
    }

    pub(super) fn have_ended(&self) -> bool {
        let none_waits = self.unfinished.is_empty() && self.ready.is_empty();
        none_waits && self.resting.is_empty() && self.current.is_none()
    }

    /// Takes a new split, or one that had ended and goes on. Returns its number.
    pub(super) fn admit(&mut self, split: Split) -> usize {
        let known = self.by_id.get(&split.id).copied();
        let (watermark, records) = known
            .map_or((NO_TIME, 0), |index| (self.slots[index].watermark, self.slots[index].records));
        let index = known.or_else(|| self.vacant.pop()).unwrap_or(self.slots.len());
        self.by_id.insert(split.id.clone(), index);
        let progress = self.source.progress(&split);
        let slot = Slot { split, reader: None, progress, watermark, records, silent_since: None };
        match self.slots.get_mut(index) {
            Some(old) => *old = slot,
            None => self.slots.push(slot),
        }
        self.awaited.remove(&index);
        if self.is_ordered() {
            self.unfinished.push_back(index);
        } else {
            self.ready.insert((watermark, self.turn, index));
        }
        index
    }

    /// Drops a split that has ended, and returns the valve's input that ends with it.
    pub(super) fn forget(&mut self, id: &str) -> Option<usize> {
        let index = self.by_id.remove(id)?;
        self.vacant.push(index);
        self.awaited.remove(&index);
        (!self.is_ordered()).then_some(index)
    }

    /// The valve's input for a split.
    pub(super) fn input(&self, index: usize) -> usize {
        if self.is_ordered() { 0 } else { index }
    }

    /// How many inputs the valve starts with.
    pub(super) fn inputs(&self) -> usize {
        self.slots.len().checked_sub(1).map_or(0, |last| self.input(last) + 1)
    }

    /// Whether the input of a split that has just ended still holds the watermark back.
    pub(super) fn holds_back(&self, index: usize) -> bool {
        match self.is_ordered() {
            true => !self.have_ended() || !self.awaited.is_empty(),
            false => self.awaited.contains(&index),
        }
    }

    fn is_ordered(&self) -> bool {
        self.shared_watermark.is_some()
    }

    /// How long to wait when no split is ready.
    pub(super) fn rest(&self, now: Instant) -> Duration {
        self.resting.next_due().map_or(LONG_REST, |due| due - now)
    }

    /// The split to read now, unless all are resting. [`Self::read`] must follow.
    pub(super) fn next(&mut self, now: Instant) -> Option<usize> {
        while let Some(index) = self.current.take().or_else(|| self.resting.pop_due(now)) {
            self.turn += u64::from(!self.source.is_bounded());
            self.ready.insert((self.slots[index].watermark, self.turn, index));
        }
        self.unfinished.pop_front().or_else(|| self.ready.pop_first().map(|(_, _, index)| index))
    }

    pub(super) fn read(
        &mut self,
        index: usize,
        most: usize,
        now: Instant,
    ) -> Result<Read, Failure> {
        let mut reader = match self.slots[index].reader.take() {
            Some(reader) => reader,
            None => self.open(index)?,
        };
        let slot = &mut self.slots[index];
        let (taken, length) = slot.turn();
        let most = if self.has_fixed_turns { most.min((length - taken) as usize) } else { most };
        let read = reader.read(most)?;
        slot.reader = Some(reader);
        match &read {
            Read::Records(_) | Read::Rejected(_) => {
                slot.records +=
                    if let Read::Records(records) = &read { records.len() as u64 } else { 1 };
                slot.silent_since = None;
                if self.has_fixed_turns && slot.is_mid_turn() || self.is_ordered() {
                    self.unfinished.push_front(index);
                } else {
                    self.current = Some(index);
                }
            }
            Read::Pending => {
                let silence = now - *slot.silent_since.get_or_insert(now);
                self.resting.add(index, silence, now);
            }
            Read::Delayed => {
                slot.silent_since = None;
                self.resting.add(index, REST, now);
            }
            Read::End => {
                self.close(index);
                if self.source.holds_back(&self.slots[index].split) {
                    self.awaited.insert(index);
                }
            }
        }
        Ok(read)
    }

    /// For how long a split has had nothing to read.
    pub(super) fn silence(&self, index: usize, now: Instant) -> Duration {
        self.slots[index].silent_since.map_or(Duration::ZERO, |since| now - since)
    }

    /// The split that stands for an input of the valve.
    pub(super) fn id(&self, input: usize) -> &str {
        let next = self.unfinished.front().or(self.awaited.iter().next());
        &self.slots[*next.filter(|_| self.is_ordered()).unwrap_or(&input)].split.id
    }

    pub(super) fn watermark(&self, index: usize) -> i64 {
        self.shared_watermark.unwrap_or(self.slots[index].watermark)
    }

    pub(super) fn set_watermark(&mut self, index: usize, watermark: i64) {
        *self.shared_watermark.as_mut().unwrap_or(&mut self.slots[index].watermark) = watermark;
    }

    pub(super) fn positions(&self) -> Vec<StoredSplit> {
        let stored = self.in_use().map(|slot| {
            let Split { id, position } = slot.current();
            let watermark = self.shared_watermark.unwrap_or(slot.watermark);
            StoredSplit { id, position, watermark, records: slot.records }
        });
        stored.collect()
    }

    /// Of all splits together, if that is known of each.
    pub(super) fn progress(&mut self) -> Option<Progress> {
        for &index in &self.open {
            self.slots[index].progress = self.source.progress(&self.slots[index].current());
        }
        self.in_use().try_fold(Progress { done: 0, total: 0 }, |sum, slot| {
            let Progress { done, total } = slot.progress?;
            Some(Progress {
                done: sum.done.saturating_add(done),
                total: sum.total.saturating_add(total),
            })
        })
    }

    fn in_use(&self) -> impl Iterator<Item = &Slot> {
        let is_listed = |(index, slot): &(usize, &Slot)| {
            self.vacant.is_empty() || self.by_id.get(&slot.split.id) == Some(index)
        };
        self.slots.iter().enumerate().filter(is_listed).map(|(_, slot)| slot)
    }

    fn open(&mut self, index: usize) -> Result<Box<dyn SplitReader>, Failure> {
        if self.open.len() >= self.source.max_open_readers() {
            self.close(self.open[0]);
        }
        self.open.push_back(index);
        self.source.open(&self.slots[index].split, &self.needs)
    }

    fn close(&mut self, index: usize) {
        let slot = &mut self.slots[index];
        slot.split = slot.current();
        slot.progress = self.source.progress(&slot.split);
        slot.reader = None;
        self.open.retain(|&open| open != index);
    }
}
