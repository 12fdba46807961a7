//! Acquaints the cache with a restored database.

use rillgate_model::Failure;
use rillgate_model::state::Clock;
use rocksdb::PrefixRange;

use super::Store;
use crate::database::Family;
use crate::row::{Prefix, Row, Space, Stamped};

/// Reading more than this would hold up the restore for longer than it is worth.
const MAX_WARM_BYTES: usize = 64 << 20;

impl Store {
    /// Reads what fits easily into the cache, after which a miss need not ask RocksDB, as in a new
    /// job. What does not fit is noted as a gap.
    pub(crate) fn warm(&mut self) -> Result<(), Failure> {
        if !self.read_all(Family::State)? {
            for &id in self.catalog.restored() {
                self.cache.gaps.add_space(Space::heads(id));
                self.cache.gaps.add_space(Space::members(id));
            }
        }
        if !self.read_all(Family::Timers)? {
            for clock in [Clock::Event, Clock::Processing] {
                let timers = PrefixRange(Prefix::timers(clock).stored());
                let mut scan = self.database.scan(Family::Timers, timers);
                scan.rows.seek_to_last();
                if let Some((latest, _)) = scan.current()? {
                    self.cache.gaps.add(Row::from_stored(latest));
                }
            }
        }
        Ok(())
    }

    fn read_all(&mut self, family: Family) -> Result<bool, Failure> {
        let limit = (self.budget / 2).min(MAX_WARM_BYTES);
        if self.database.totals(family)?.bytes > limit {
            return Ok(false);
        }
        let mut scan = self.database.scan(family, ..);
        while let Some((key, value)) = scan.current()? {
            if self.cache.bytes() > limit {
                return Ok(false);
            }
            self.cache.fill(Row::from_stored(key), Some(Stamped::from_stored(value)));
            scan.rows.next();
        }
        Ok(true)
    }
}
