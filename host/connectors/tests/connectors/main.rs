//! Sources and sinks, made from job files and run on real folders.

#![allow(clippy::unwrap_used)]

mod sink;
mod source;
mod support;
