//! The memory of one instance: all its linear memories and tables together.

use wasmtime::{ResourceLimiter, Result};

use crate::fault::Fault;

/// What an instance holds after this many calls is taken as what it needs, and the rest as leaked.
const SETTLING_CALLS: u64 = 8;

/// Each memory reserves gigabytes of address space, however small it is.
const MAX_MEMORIES: usize = 16;
const MAX_TABLES: usize = 1000;
const MAX_CORE_INSTANCES: usize = 1000;

pub(super) struct MemoryMeter {
    limit: usize,
    used: usize,
    needed: usize,
    calls: u64,
}

impl MemoryMeter {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, used: 0, needed: 0, calls: 0 }
    }

    pub(super) fn calls(&self) -> u64 {
        self.calls
    }

    pub(super) fn end_call(&mut self) {
        self.calls += 1;
        if self.calls <= SETTLING_CALLS {
            self.needed = self.used;
        }
    }

    /// Whether leaks have taken most of the room. An instance that simply needs nearly all of the
    /// limit is not bloated, for its successor would be no smaller.
    pub(super) fn is_bloated(&self) -> bool {
        self.used - self.needed > (self.limit - self.needed) / 4 * 3
    }

    /// Traps rather than refuse: a refusal would reach the user as some allocator's crash.
    fn grow(&mut self, bytes: usize, within_own_maximum: bool) -> Result<bool> {
        if bytes > self.limit - self.used {
            return Err(Fault::out_of_memory(self.limit).into());
        }
        if within_own_maximum {
            self.used += bytes;
        }
        Ok(within_own_maximum)
    }
}

impl ResourceLimiter for MemoryMeter {
    fn memory_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> Result<bool> {
        self.grow(to.saturating_sub(from), maximum.is_none_or(|maximum| to <= maximum))
    }

    fn table_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> Result<bool> {
        let bytes = to.saturating_sub(from).saturating_mul(size_of::<usize>());
        self.grow(bytes, maximum.is_none_or(|maximum| to <= maximum))
    }

    fn instances(&self) -> usize {
        MAX_CORE_INSTANCES
    }

    fn tables(&self) -> usize {
        MAX_TABLES
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES
    }
}
