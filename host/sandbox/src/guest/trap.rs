//! Puts a trap into words: its cause, what the guest last complained of, and where it was.

use std::collections::VecDeque;

use rillgate_model::job::Limits;
use wasmtime::component::ResourceTableError;
use wasmtime::{Error, Trap, WasmBacktrace};

use super::wasi::MAX_HANDLES;
use crate::fault::{Fault, Resource, size};
use crate::log::printable;

/// How many frames a backtrace keeps, and how many of those a message shows.
pub(crate) const KEPT_FRAMES: usize = 32;
const SHOWN_FRAMES: usize = 5;

/// Frames with these in their names deliver a trap, and would crowd out the ones that caused it.
const MESSENGERS: [&str; 4] = ["::panicking::", "rust_begin_unwind", "rust_panic", "rust_alloc"];

pub(super) fn explain(
    error: Error,
    limits: Limits,
    stack_bytes: usize,
    complaints: VecDeque<String>,
) -> Fault {
    let frames = error.downcast_ref().map(frames).unwrap_or_default();
    let fault = error.downcast().unwrap_or_else(|error| classify(&error, limits, stack_bytes));
    fault.with_details(complaints.into_iter().chain(frames))
}

/// Where no code of the guest ran, the cause is a limit or the system, such as a lack of files.
pub(super) fn of_instantiating(error: Error) -> Error {
    if error.is::<Trap>() || error.is::<Fault>() || error.is::<WasmBacktrace>() {
        return error;
    }
    let cause = printable(&format!("{error:#}"));
    Fault::Trap(format!("the host could not make an instance: {cause}")).into()
}

fn classify(error: &Error, limits: Limits, stack_bytes: usize) -> Fault {
    let cause = error.root_cause().to_string();
    if let Some(Trap::StackOverflow) = error.downcast_ref() {
        let limit = size(stack_bytes);
        Fault::Trap(format!("the operator recursed past the fixed stack limit of {limit}"))
    } else if has_overrun_own_stack(error) {
        Fault::Trap(format!(
            "the operator reached outside its memory at least {KEPT_FRAMES} calls deep, so it has \
             probably recursed past the limit of its own stack"
        ))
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

/// Compilers keep large locals on a second stack, in linear memory. That one may run out first.
fn has_overrun_own_stack(error: &Error) -> bool {
    let is_deep = |backtrace: &WasmBacktrace| backtrace.frames().len() >= KEPT_FRAMES;
    error.downcast_ref() == Some(&Trap::MemoryOutOfBounds)
        && error.downcast_ref().is_some_and(is_deep)
}

fn frames(backtrace: &WasmBacktrace) -> Vec<String> {
    // Only the printed form has the names demangled. A frame reads `0: 0x1f - module!function`.
    let printed = backtrace.to_string();
    let frames: Vec<&str> = printed.lines().filter(|line| line.contains('!')).collect();
    let is_messenger = |frame: &&str| MESSENGERS.iter().any(|part| frame.contains(part));
    let first = frames.iter().rposition(is_messenger).map_or(0, |last| last + 1);
    let functions = frames[first..].iter().filter_map(|frame| Some(frame.split_once('!')?.1));
    let named = functions.filter(|name| !name.starts_with("<wasm function"));
    named.take(SHOWN_FRAMES).map(|name| format!("  at {}", printable(without_hash(name)))).collect()
}

/// Rust ends a function's name with `::h` and 16 hexadecimal digits.
fn without_hash(function: &str) -> &str {
    let is_hash = |hash: &str| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok();
    function.rsplit_once("::h").filter(|(_, hash)| is_hash(hash)).map_or(function, |(name, _)| name)
}
