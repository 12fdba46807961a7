//! Which rows RocksDB may hold although the cache does not.
//!
//! Outside these gaps a row that is not cached does not exist, and RocksDB need not be asked.

use crate::row::{Row, Space, read_timer};

#[derive(Default)]
pub(crate) struct Gaps {
    /// By space.
    spaces: Vec<bool>,
    /// By clock, the latest such timer. New timers tend to be later than those that were evicted.
    timers_through: [Option<i64>; 2],
}

impl Gaps {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.spaces.is_empty() && self.timers_through == [None; 2]
    }

    #[inline]
    pub(crate) fn contain(&self, row: Row) -> bool {
        let space = row.prefix.space();
        match self.timers_through.get(space.index()) {
            Some(&through) => Some(read_timer(row.bytes).0) <= through,
            None => self.contain_space(space),
        }
    }

    /// Whether the gaps take in the rows of a state's space.
    #[inline]
    pub(crate) fn contain_space(&self, space: Space) -> bool {
        self.spaces.get(space.index()) == Some(&true)
    }

    /// Widens the gaps to a row.
    pub(crate) fn add(&mut self, row: Row) {
        let space = row.prefix.space();
        match self.timers_through.get_mut(space.index()) {
            Some(through) => *through = Some(read_timer(row.bytes).0).max(*through),
            None => self.add_space(space),
        }
    }

    /// Widens the gaps to all rows of a state's space.
    pub(crate) fn add_space(&mut self, space: Space) {
        self.spaces.resize(self.spaces.len().max(space.index() + 1), false);
        self.spaces[space.index()] = true;
    }
}
