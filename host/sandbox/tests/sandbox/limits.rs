//! Each limit ends a runaway call, names itself, and spares the other rows.

use std::time::Duration;

use rillgate_model::job::Limits;
use rillgate_model::{Batch, ErrorPolicy, Unreadable};
use serde_json::json;

use crate::rig::{AT, MAIN, PUPPET, Rig, assert_says, counted, counting, keyed, setup};

const MIB: usize = 1 << 20;

fn brief() -> Limits {
    Limits { call: Duration::from_millis(300), ..Limits::default() }
}

fn small() -> Limits {
    Limits { memory: 16 * MIB, output: 64 << 10, state_value: 16 << 10, ..Limits::default() }
}

#[test]
fn looping_and_sleeping_end_at_the_time_limit() {
    for script in ["loop", "sleep 3600000", "poll 3600000", "forever sleep 1"] {
        let mut rig = Rig::limited(brief());
        rig.run(&[script]);
        assert_says(&rig.only_error(), &["time limit of 300ms", "`limits.call`"]);
        assert_eq!(rig.run(&["sleep 1; poll 1; emit awake"]), ["awake"]);
    }
}

#[test]
fn one_looping_row_among_thousands_costs_two_time_limits() {
    let mut scripts = counting(4096);
    scripts[3000] = "log looping; loop".to_owned();
    let mut rig = Rig::limited(brief());
    assert_eq!(rig.run(&scripts), counted(4096, &[3000]));
    assert_eq!(rig.blamed(), [3000]);
    assert_eq!(rig.log.count("looping"), 2);

    // With that row gone, calls grow back to whole batches.
    let sizes: Vec<_> = (0..80).map(|_| rig.run(&["rows"; 256]).swap_remove(0)).collect();
    assert_eq!(sizes[79], "256");
}

#[test]
fn a_batch_that_is_merely_slow_overruns_once_and_loses_nothing() {
    let mut scripts = vec!["sleep 10; emit z"; 40];
    scripts[0] = "log first; emit z";
    let mut rig = Rig::limited(brief()).on_error(ErrorPolicy::Fail);
    assert_eq!(rig.run(&scripts), ["z"; 40]);
    assert_eq!(rig.log.count("first"), 2);
    assert_eq!(rig.run(&scripts), ["z"; 40]);
    assert_eq!(rig.log.count("first"), 1);
}

#[test]
fn waiting_for_the_store_does_not_count() {
    let mut rig = Rig::limited(brief()).on_error(ErrorPolicy::Fail);
    rig.store().delay = Duration::from_millis(50);
    assert_eq!(rig.run(&["times 12 get"]), ["-"; 12]);
}

#[test]
fn open_has_the_same_limits() {
    for (script, limits, key) in
        [("loop", brief(), "`limits.call`"), ("forever leak 1000000", small(), "`limits.memory`")]
    {
        let error = PUPPET.describe(&setup(json!({"open": script})), limits).unwrap_err();
        assert_says(&error.message, &["while it started", key]);
    }
    let tiny = Limits { memory: 64 << 10, ..Limits::default() };
    let error = PUPPET.describe(&setup(json!({})), tiny).unwrap_err();
    assert_says(&error.message, &["memory limit of 64.0 KiB"]);
}

#[test]
fn each_other_runaway_names_its_limit() {
    let mut rig = Rig::limited(small());
    rig.run(&["put-bytes 16384"]);
    let output = "output limit of 64.0 KiB; `limits.output`";
    let memory = "memory limit of 16.0 MiB; `limits.memory`";
    let long_forward = format!("times 9 forward; pass {:08000}", 0);
    for (script, parts) in [
        ("recurse", ["stack limit of 512.0 KiB", "mischief::recurse"]),
        ("recurse-with-locals", ["recursed past the limit", "mischief::recurse_with_locals"]),
        ("forever leak 100000", ["grew past", memory]),
        ("get-times 2000", ["asked for more state", memory]),
        ("put-bytes 16384; get-times 2000", ["asked for more state", memory]),
        ("forever emit a", ["emitted more", output]),
        ("forever forward", ["emitted more", output]),
        (&long_forward, ["emitted more", output]),
        ("emit-bytes 2000000", ["handed the host more", output]),
        ("forever put a", ["wrote more state and timers", output]),
        ("forever timer 1", ["wrote more state and timers", output]),
        ("forever clear list", ["wrote more state and timers", output]),
        ("put-bytes 16385", ["16385 bytes to state `value`", "16.0 KiB; `limits.state_value`"]),
        ("leak-handles 20000", ["10000 WASI handles", "fixed"]),
        ("random 2000000", ["exceeds limit", "1048576"]),
    ] {
        assert_says(&rig.error_of(script), &parts);
    }
}

#[test]
fn a_record_may_reach_the_record_limit_but_not_pass_it() {
    let mut rig = Rig::new();
    assert_eq!(rig.run(&[format!("emit-bytes {}", 16 * MIB)])[0].len(), 16 * MIB);
    let error = rig.error_of(&format!("emit-bytes {}", 16 * MIB + 1));
    assert_says(&error, &["16777217 bytes", "record limit of 16.0 MiB"]);
}

#[test]
fn a_batch_that_overruns_is_split_even_under_fail() {
    for heavy in ["side #", "put-bytes 10000", "hold-per-row 1000000"] {
        let heavy = heavy.replace('#', &"x".repeat(10_000));
        let scripts: Vec<_> = counting(100).iter().map(|emit| format!("{emit}; {heavy}")).collect();
        let mut rig = Rig::limited(small()).on_error(ErrorPolicy::Fail);
        assert_eq!(rig.run(&scripts), counted(100, &[]));
    }
}

#[test]
fn a_batch_stops_early_when_its_output_piles_up() {
    let unreadable = vec![Unreadable { row: 2, cause: "no key".to_owned() }];
    let batch = Batch { unreadable, ..keyed(&["emit-bytes 40000"; 6]) };
    let mut rig = Rig::limited(small());
    let mut steps = Vec::new();
    let mut next = 0;
    while next < batch.len() {
        next = rig.operator.process(MAIN, &batch, next, AT, &mut rig.rejects).unwrap();
        steps.push((next, rig.main_output().len()));
    }
    assert_eq!(steps, [(2, 2), (5, 2), (6, 1)]);
    assert_eq!(rig.blamed(), [2]);
}

#[test]
fn a_row_is_not_blamed_for_what_earlier_calls_leaked() {
    let mut rig = Rig::limited(small()).on_error(ErrorPolicy::Fail);
    for _ in 0..4 {
        assert_eq!(rig.run(&["leak 9000000; calls"]), ["1"]);
    }
}

#[test]
fn a_slow_leak_is_replaced_before_it_overruns() {
    let mut rig = Rig::limited(small());
    let mut fresh_instances = 0;
    for _ in 0..100 {
        fresh_instances += usize::from(rig.run(&["log try; leak 500000; calls"]) == ["1"]);
    }
    assert_eq!(rig.log.count("try"), 100);
    assert!((4..=6).contains(&fresh_instances), "{fresh_instances} instances");
}

#[test]
fn an_instance_that_needs_nearly_all_its_memory_is_kept() {
    let mut rig = Rig::limited(small());
    for call in 1..=20 {
        assert_eq!(rig.run(&["hold-per-row 15000000; calls"]), [call.to_string()]);
    }
}
