//! The commands that a record can give.

use std::hint::black_box;

use rillgate_sdk::{Context, Error, Level, Result};

use self::bindings::wasi::clocks::monotonic_clock::{now, subscribe_duration};

/// The SDK has no way to sleep, so this is as much of WASI as that takes.
#[allow(unsafe_code, reason = "generated code implements the canonical ABI")]
mod bindings {
    wit_bindgen::generate!({
        inline: "
            package test:witness;
            world sleeper { import wasi:clocks/monotonic-clock@0.2.0; }

            package wasi:io@0.2.0 {
                interface poll { resource pollable { block: func(); } }
            }
            package wasi:clocks@0.2.0 {
                interface monotonic-clock {
                    use wasi:io/poll@0.2.0.{pollable};
                    now: func() -> u64;
                    subscribe-duration: func(when: u64) -> pollable;
                }
            }",
        generate_all,
    });
}

pub(crate) fn obey(cx: &Context, command: &str, quote: &str) -> Result<()> {
    match command.split_once(' ').unwrap_or((command, "")) {
        ("say", _) => {
            cx.log(Level::Debug, "in confidence");
            cx.log(Level::Info, format_args!("told to say {quote:?}"));
            cx.log(Level::Warn, "beware");
        }
        ("fail", _) => return Err(Error::new(format!("told to fail with {quote:?}"))),
        ("emit", text) => cx.emit_bytes(text.as_bytes())?,
        ("trap", _) => give_up(),
        ("loop", _) => {
            cx.log(Level::Info, "going round");
            loop {
                black_box(());
            }
        }
        ("sleep", seconds) => {
            cx.log(Level::Info, "falling asleep");
            let nanos = seconds.parse::<u64>()? * 1_000_000_000;
            subscribe_duration(nanos).block();
        }
        ("nap", millis) => subscribe_duration(millis.parse::<u64>()? * 1_000_000).block(),
        ("recurse", _) => _ = black_box(recurse(0)),
        ("grow", _) => loop {
            black_box(vec![1_u8; 1 << 20]).leak();
        },
        _ => return Err(Error::new(format!("there is no command `{command}`"))),
    }
    Ok(())
}

/// Sleeps for up to half a second, by the clock's last digits.
pub(crate) fn dawdle() {
    subscribe_duration(now() % 499 * 1_000_000).block();
}

#[inline(never)]
fn give_up() {
    if black_box(true) {
        std::process::abort();
    }
}

#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(3) ^ depth }
}
