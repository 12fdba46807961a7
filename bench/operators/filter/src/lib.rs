//! The benchmark's filter.
