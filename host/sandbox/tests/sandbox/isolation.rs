//! Finding the guilty row, and what each policy does with it.

use rillgate_model::job::Limits;
use rillgate_model::{Batch, ErrorPolicy, Failure, Unreadable};
use serde_json::{Value, json};

use crate::memory_store::Contents;
use crate::rig::{MAIN, RULES, Rig, assert_says, counted, counting, keyed, unkeyed};

const FAILURES: [&str; 6] =
    ["fail", "fail-blindly", "fail-naming 0", "fail-naming last", "fail-naming 9999", "trap"];

#[test]
fn only_the_guilty_rows_are_lost_however_they_fail() {
    for failure in FAILURES {
        let guilty = [0, 37, 38, 99];
        let mut scripts = counting(100);
        for row in guilty {
            scripts[row] = format!("emit lost; put 1; timer 1; count c; {failure}");
        }
        let mut rig = Rig::new();
        assert_eq!(rig.run(&scripts), counted(100, &guilty), "{failure}");
        assert_eq!(rig.blamed(), guilty, "{failure}");
        assert_eq!(rig.store().contents, Contents::default());
        assert_eq!(rig.operator.take_counters(), []);
    }
}

#[test]
fn fail_stops_at_the_guilty_row_and_names_it() {
    let mut rig = Rig::new().on_error(ErrorPolicy::Fail);
    let failure = rig.feed(MAIN, &keyed(&["emit a", "emit b; fail", "emit c"])).unwrap_err();
    assert!(!failure.is_transient());
    assert_says(&failure.to_string(), &["script:1: told to fail", "emit b; fail", "`on_error`"]);
    assert_eq!(rig.main_output(), ["a"]);
}

#[test]
fn skip_counts_the_guilty_rows_and_writes_no_letter() {
    let mut rig = Rig::new().on_error(ErrorPolicy::Skip);
    assert_eq!(rig.run(&["trap", "emit a", "fail"]), ["a"]);
    assert_eq!(rig.rejects.take_count().unwrap().0, 2);
    assert!(rig.letters().is_empty());
}

#[test]
fn a_trap_tells_the_panic_and_the_function() {
    let mut rig = Rig::new();
    rig.run(&["stderr earlier/"]);
    let error = rig.error_of("stderr last-words; trap");
    assert_says(&error, &["the operator trapped", "told to trap", "mischief.rs", "last-words"]);
    assert!(!error.contains("earlier"), "{error}");
    let top_frame = error.lines().find(|line| line.starts_with("  at ")).unwrap();
    assert!(top_frame.ends_with("mischief::give_up"), "{error}");
}

#[test]
fn a_trap_replaces_the_instance_and_a_failure_does_not() {
    let mut rig = Rig::new();
    let mut calls_after = |script| [rig.run(&[script]), rig.run(&["calls"])].concat();
    assert_eq!(calls_after("fail"), ["2"]);
    assert_eq!(calls_after("trap"), ["1"]);
}

#[test]
fn a_new_instance_must_describe_itself_alike() {
    let mut rig = Rig::start(json!({"fickle": true}), Limits::default(), None);
    let failure = rig.feed(MAIN, &keyed(&["trap", "emit a"])).unwrap_err();
    assert_says(&failure.to_string(), &["described itself differently"]);
}

#[test]
fn unreadable_rows_are_rejected_in_order_and_never_offered() {
    let unreadable = [0, 3, 4, 6].map(|row| Unreadable { row, cause: "no key".to_owned() }).into();
    let mut scripts = counting(7);
    scripts[2] = "fail".to_owned();
    let mut rig = Rig::new();
    assert_eq!(rig.feed(MAIN, &Batch { unreadable, ..keyed(&scripts) }).unwrap(), ["1", "5"]);
    assert_eq!(rig.blamed(), [0, 2, 3, 4, 6]);
}

#[test]
fn a_batch_of_bad_rows_takes_about_one_call_for_each() {
    for failure in &FAILURES[..5] {
        let mut rig = Rig::new().on_error(ErrorPolicy::Skip);
        rig.run(&[failure; 2000]);
        assert_eq!(rig.rejects.take_count().unwrap().0, 2000);
        let calls: usize = rig.run(&["calls"])[0].parse().unwrap();
        assert!(calls < 2020, "{calls} calls for {failure}");
    }
}

#[test]
fn a_failing_store_fails_the_job_and_blames_no_row() {
    for script in ["get", "put 1"] {
        let mut rig = Rig::new();
        let outage = Failure::transient("the disk is away");
        rig.store().outage = Some(outage.clone());
        assert_eq!(rig.feed(MAIN, &keyed(&[script])), Err(outage));
        assert_eq!(rig.rejects.take_count(), None);
    }
}

#[test]
fn each_misuse_is_named() {
    let mut rig = Rig::new();
    rig.run(&["append a b c"]);
    for (how, mistake) in [
        ("falling-ends", "`ends`"),
        ("long-ends", "`ends`"),
        ("short-ends", "`ends`"),
        ("times", "passed 1 values but 2 times"),
        ("output", "named output 2, but declared 2"),
        ("row", "forwarded row 1 of a batch of 1"),
        ("state", "named state 4, but declared 4"),
        ("kind", "used the list state `list` as another kind"),
        ("page-kind", "used the value state `value` as another kind"),
        ("read-key", "named key 4294967295"),
        ("write-key", "named key 1"),
        ("page-key", "named key 1"),
        ("timer-key", "named key 1"),
        ("timer-times", "passed 1 keys but 0 times"),
        ("values", "passed 1 keys but 2 values"),
        ("names", "passed 0 keys but 1 names"),
        ("cursor", "`after`"),
        ("other-cursor", "`after`"),
    ] {
        assert_says(&rig.error_of(&format!("misuse {how}")), &[mistake]);
    }
}

#[test]
fn keyed_state_and_timers_need_a_keyed_input() {
    let mut rig = Rig::new();
    for input in [MAIN, RULES] {
        for script in ["get", "put 1", "show list", "clear map", "timer 1"] {
            rig.feed(input, &unkeyed(&[script])).unwrap();
            assert_says(&rig.only_error(), &["for an input that has no `key`"]);
        }
    }
}

#[test]
fn only_a_broadcast_input_writes_broadcast_state() {
    let mut rig = Rig::new();
    rig.feed(RULES, &unkeyed(&["set rules a 1"])).unwrap();
    for script in ["set rules a 2", "remove rules a", "clear rules"] {
        assert_says(&rig.error_of(script), &["wrote the broadcast state `rules`"]);
    }
    assert_eq!(rig.run(&["show rules"]), ["a=1"]);
    assert_eq!(rig.feed(MAIN, &unkeyed(&["entries rules a"])).unwrap(), ["1"]);
}

#[test]
fn without_a_store_only_touching_state_traps() {
    let mut rig = Rig::start(Value::Null, Limits::default(), None);
    assert!(rig.operator.state().is_none());
    for script in ["get", "put 1", "show map", "timer 1"] {
        assert_says(&rig.error_of(script), &["runs with no state"]);
    }
}
