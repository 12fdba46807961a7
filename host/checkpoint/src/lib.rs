//! The checkpoint protocol, as state machines without threads, clocks or I/O.
