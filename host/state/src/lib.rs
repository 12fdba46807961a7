//! Keyed state and timers: a write-back cache over RocksDB.
