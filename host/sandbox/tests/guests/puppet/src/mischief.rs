//! The commands that strain a limit, break a rule or look around through WASI.

use std::hint::black_box;

use crate::bindings::rillgate::operator::telemetry::{self, Level};
use crate::bindings::rillgate::operator::types::{Blobs, Clock};
use crate::bindings::rillgate::operator::{output, state, timers};
use crate::bindings::wasi::cli::{environment, stderr, stdout};
use crate::bindings::wasi::clocks::monotonic_clock::subscribe_duration;
use crate::bindings::wasi::filesystem::preopens;
use crate::bindings::wasi::io::poll;
use crate::bindings::wasi::random::random;
use crate::bindings::wasi::sockets::network::IpAddressFamily;
use crate::bindings::wasi::sockets::tcp_create_socket::create_tcp_socket;
use crate::script::{LIST, MAP, Row, VALUE};
use crate::{blobs, number};

pub(crate) fn obey(row: &Row, words: &[&str]) {
    let key = [row.key];
    let filler = |bytes| vec![b'x'; number(bytes)];
    let pause = |millis| subscribe_duration(number(millis) as u64 * 1_000_000);
    match *words {
        ["trap"] => give_up(),
        ["loop"] => loop {
            black_box(());
        },
        ["recurse"] => _ = recurse(0),
        ["recurse-with-locals"] => recurse_with_locals(&[0; 1000]),
        ["sleep", millis] => pause(millis).block(),
        ["poll", millis] => _ = poll::poll(&[&pause(millis)]),
        ["leak", bytes] => _ = black_box(filler(bytes)).leak(),
        ["hold-per-row", bytes] => drop(black_box(vec![1u8; number(bytes) * row.rows as usize])),
        ["leak-handles", count] => (0..number(count)).for_each(|_| std::mem::forget(pause("0"))),

        ["emit-bytes", bytes] => output::emit(0, &blobs(&[filler(bytes)]), &[row.time]),
        ["emit-many", count] => {
            let values: Vec<_> = (0..number(count)).map(|index| index.to_string()).collect();
            output::emit(0, &blobs(&values), &vec![row.time; values.len()]);
        }
        ["put-bytes", bytes] => state::put_values(VALUE, &key, &blobs(&[filler(bytes)])),
        ["get-times", count] => _ = state::get_values(VALUE, &vec![row.key; number(count)]),
        ["forever", ref command @ ..] => loop {
            _ = row.run(&command.join(" "));
        },
        ["times", count, ref command @ ..] => (0..number(count)).for_each(|index| {
            _ = row.run(&command.join(" ").replace('#', &index.to_string()));
        }),

        ["log", text] => telemetry::log(Level::Info, text),
        ["log-bytes", bytes] => telemetry::log(Level::Info, &"é".repeat(number(bytes) / 2)),
        ["stdout", text] => _ = stdout::get_stdout().blocking_write_and_flush(&lines(text)),
        ["stderr", text] => _ = stderr::get_stderr().blocking_write_and_flush(&lines(text)),
        ["random", bytes] => {
            row.emit(&random::get_random_bytes(number(bytes) as u64).len().to_string());
        }
        ["look-around"] => row.emit(&format!(
            "{} variables, {} arguments, {} folders, socket: {:?}",
            environment::get_environment().len(),
            environment::get_arguments().len(),
            preopens::get_directories().len(),
            create_tcp_socket(IpAddressFamily::Ipv4).err().map(|error| error.name()),
        )),
        ["misuse", how] => misuse(row, how),
        _ => panic!("unknown command {words:?}"),
    }
}

fn misuse(row: &Row, how: &str) {
    let (key, one) = ([row.key], blobs(&["x"]));
    let cut = |ends: &[u32]| Blobs { data: b"abc".to_vec(), ends: ends.to_vec() };
    match how {
        "falling-ends" => output::emit(0, &cut(&[2, 1, 3]), &[0; 3]),
        "long-ends" => state::put_values(VALUE, &key, &cut(&[4])),
        "short-ends" => _ = state::get_entries(MAP, &key, &cut(&[2])),
        "times" => output::emit(0, &one, &[0, 0]),
        "output" => output::emit(2, &one, &[0]),
        "row" => output::forward(0, &[row.rows]),
        "state" => state::clear(4, &key),
        "kind" => state::put_values(LIST, &key, &one),
        "page-kind" => _ = state::read_page(VALUE, row.key, None),
        "read-key" => _ = state::get_values(VALUE, &[u32::MAX]),
        "write-key" => state::put_values(VALUE, &[row.rows], &one),
        "page-key" => _ = state::read_page(LIST, row.rows, None),
        "timer-key" => timers::set_timers(Clock::Event, &[row.rows], &[0]),
        "timer-times" => timers::delete_timers(Clock::Event, &key, &[]),
        "values" => state::put_entries(MAP, &key, &one, &blobs(&["x", "y"])),
        "names" => _ = state::get_entries(MAP, &[], &one),
        "cursor" => _ = state::read_page(LIST, row.key, Some(&[0; 4])),
        "other-cursor" => {
            let page = state::read_page(LIST, row.key, None);
            state::read_page(MAP, row.key, page.next.as_deref());
        }
        _ => panic!("unknown misuse {how}"),
    }
}

/// A script cannot hold a line feed, so `/` stands for one.
fn lines(text: &str) -> Vec<u8> {
    text.replace('/', "\n").into_bytes()
}

#[inline(never)]
fn give_up() {
    panic!("told to trap");
}

/// Takes no address, so that it fills the machine's stack and not the one in linear memory.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(3) ^ depth }
}

/// Fills the stack in linear memory long before the machine's.
#[inline(never)]
fn recurse_with_locals(outer: &[u8; 1000]) {
    let locals = *black_box(outer);
    if black_box(true) {
        recurse_with_locals(&locals);
    }
    black_box(&locals);
}
