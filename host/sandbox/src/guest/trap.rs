//! Puts a trap into words: its cause, what the guest last complained of, and where it was.

use std::collections::VecDeque;

use rillgate_model::job::Limits;
use wasmtime::component::ResourceTableError;
use wasmtime::{Error, Trap, WasmBacktrace};

use super::STACK_BYTES;
use super::wasi::MAX_HANDLES;
use crate::fault::{Fault, Resource, size};
use crate::log::printable;

const SHOWN_FRAMES: usize = 5;

/// Frames with these in their names deliver a trap, and would crowd out the ones that caused it.
const MESSENGERS: [&str; 5] =
    ["::panicking::", "rust_begin_unwind", "rust_panic", "rust_alloc", "wit-component:shim"];

pub(super) fn explain(error: Error, limits: Limits, complaints: VecDeque<String>) -> Fault {
    let frames = error.downcast_ref().map(frames).unwrap_or_default();
    let fault = error.downcast().unwrap_or_else(|error| classify(&error, limits));
    fault.with_details(complaints.into_iter().chain(frames))
}

fn classify(error: &Error, limits: Limits) -> Fault {
    let cause = error.root_cause().to_string();
    if let Some(Trap::StackOverflow) = error.downcast_ref() {
        let limit = size(STACK_BYTES);
        Fault::Trap(format!("the operator recursed past the fixed stack limit of {limit}"))
    } else if let Some(ResourceTableError::Full) = error.downcast_ref() {
        let message = format!("the operator passed the fixed limit of {MAX_HANDLES} WASI handles");
        Fault::Overrun(Resource::Memory, message)
    } else if cause.contains("fuel allocated for hostcalls") {
        // Wasmtime keeps this error's type private.
        Fault::passed_too_much(limits.output)
    } else {
        let cause = printable(cause.trim_start_matches("wasm trap: "));
        Fault::Trap(format!("the operator trapped: {cause}"))
    }
}

fn frames(backtrace: &WasmBacktrace) -> Vec<String> {
    // Only the printed form has the names demangled. A frame reads `0: 0x1f - module!function`.
    let printed = backtrace.to_string();
    let frames: Vec<&str> = printed.lines().filter(|line| line.contains('!')).collect();
    let is_messenger = |frame: &&str| MESSENGERS.iter().any(|part| frame.contains(part));
    let first = frames.iter().rposition(is_messenger).map_or(0, |last| last + 1);
    let functions = frames[first..].iter().filter_map(|frame| frame.split_once('!'));
    functions.take(SHOWN_FRAMES).map(|(_, name)| format!("  at {}", printable(name))).collect()
}
