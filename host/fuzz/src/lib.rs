//! Feeds arbitrary bytes to the parsers that this project wrote. A target panics where the host
//! does, or where it breaks a promise.
//!
//! `make fuzz` drives each with libFuzzer. The tests replay `seeds/`, which keeps what that found.

#![allow(clippy::unwrap_used, reason = "a panic is a finding")]

mod fields;
mod guest;
mod rig;
mod snapshot;

/// Takes an input, and returns whether that got past the first checks.
pub type Target = fn(&[u8]) -> bool;

/// By name.
pub const TARGETS: [(&str, Target); 3] =
    [("fields", fields::fuzz), ("guest", guest::fuzz), ("snapshot", snapshot::fuzz)];
