//! The order of one clock's timers, of which memory holds only the earliest.
//!
//! The queue has every timer before the *horizon*. It may also have timers that were deleted, and
//! some twice: a timer exists only if its row does. When the queue is too large the horizon comes
//! closer, and when it is empty it is filled from the horizon on. So a scan of RocksDB never passes
//! the tombstones of the timers that have fired.

use rillgate_model::{Blobs, Failure};

use super::queue::Queue;
use crate::cache::Cache;
use crate::database::Family;
use crate::row::{Prefix, Row, Stamped, read_timer};
use crate::store::Store;

/// A queue may take this fraction of the budget, and is cut down to half of that.
const QUEUE_SHARE: usize = 16;

/// About what a timer that is read back costs in the cache, besides its own bytes.
const CACHED_OVERHEAD: usize = 48;

pub(super) struct Schedule {
    pub(super) prefix: Prefix,
    pub(super) queue: Queue,
    /// The bytes of a row, as very many timers may share one time. `None` is beyond all timers.
    horizon: Option<Vec<u8>>,
}

impl Schedule {
    /// Knows of no timer until it is first asked.
    pub(super) fn new(prefix: Prefix) -> Self {
        Self { prefix, queue: Queue::default(), horizon: Some(Vec::new()) }
    }

    /// Takes note of timers whose rows were just written.
    pub(super) fn add(&mut self, store: &Store, mut timers: Vec<&[u8]>) {
        if let Some(horizon) = &self.horizon {
            timers.retain(|&timer| timer < &horizon[..]);
        }
        timers.sort_by_key(|timer| read_timer(timer).0);
        self.queue.push_run(&timers);
        if self.queue.bytes() > store.budget / QUEUE_SHARE {
            let old = std::mem::take(&mut self.queue);
            self.rebuild(store, old.iter());
        }
    }

    /// The time of the first timer in the queue, which is filled first if need be.
    #[inline]
    pub(super) fn first_time(&mut self, store: &mut Store) -> Result<Option<i64>, Failure> {
        while self.queue.first_time().is_none()
            && let Some(from) = self.horizon.clone()
        {
            self.refill(store, &from)?;
        }
        Ok(self.queue.first_time())
    }

    #[cold]
    fn refill(&mut self, store: &mut Store, from: &[u8]) -> Result<(), Failure> {
        // Before the scan begins, so that the scan has all that the cache takes to be ingested.
        store.make_room()?;
        let start = Row::new(self.prefix, from).stored();
        let end = Prefix(self.prefix.0 + 1).stored().to_vec();
        let mut scan = store.database.scan(Family::Timers, start..end);

        let (mut stored, mut bytes) = (Blobs::default(), 0);
        let horizon = loop {
            let Some((key, _)) = scan.current()? else { break None };
            let row = Row::from_stored(key);
            if bytes > store.budget / QUEUE_SHARE {
                break Some(row.bytes.to_vec());
            }
            bytes += row.bytes.len() + CACHED_OVERHEAD;
            stored.push(row.bytes);
            // This spares a lookup in RocksDB when the timer fires.
            store.cache.fill(row, Some(Stamped::default()));
            scan.rows.next();
        };

        let is_next =
            |timer: &&[u8]| *timer >= from && horizon.as_deref().is_none_or(|h| *timer < h);
        let recent = store.cache.not_ingested(self.prefix).map(|row| row.bytes).filter(is_next);
        self.horizon.clone_from(&horizon);
        self.rebuild(store, stored.iter().chain(recent));
        Ok(())
    }

    /// Fills the empty queue from `timers`, which are all those before the horizon, and brings the
    /// horizon closer if they do not fit.
    fn rebuild<'a>(&mut self, store: &Store, timers: impl Iterator<Item = &'a [u8]>) {
        let may_exist = |timer: &&[u8]| may_exist(&store.cache, Row::new(self.prefix, timer));
        let mut timers: Vec<&[u8]> = timers.filter(may_exist).collect();
        timers.sort();
        timers.dedup();

        let mut bytes = 0;
        let first_left_out = timers.iter().position(|timer| {
            let before = bytes;
            bytes += timer.len() + 1;
            before > store.budget / QUEUE_SHARE / 2
        });
        if let Some(position) = first_left_out {
            self.horizon = Some(timers[position].to_vec());
            timers.truncate(position);
        }
        self.queue.push_run(&timers);
    }
}

fn may_exist(cache: &Cache, row: Row) -> bool {
    cache.get(row).map_or_else(|| cache.gaps.contain(row), |record| record.value().is_some())
}
