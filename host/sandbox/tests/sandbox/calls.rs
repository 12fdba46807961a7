//! What goes into a call and what comes out, when nothing is wrong.

use rillgate_model::fields::{Field, Fields};
use rillgate_model::job::Limits;
use rillgate_model::state::Clock;
use rillgate_model::{Batch, Blobs, Records};
use serde_json::{Value, json};

use crate::memory_store::{MemoryStore, text};
use crate::rig::{AT, MAIN, Rig, assert_says, counted, counting, keyed, keys, unkeyed};

fn output_of(batch: &Batch) -> Vec<(usize, Records)> {
    let mut rig = Rig::new();
    assert_eq!(rig.operator.process(MAIN, batch, 0, AT, &mut rig.rejects), Ok(batch.len()));
    rig.operator.take_output()
}

#[test]
fn each_row_has_its_key_and_fields_also_in_a_part_of_the_batch() {
    let mut rig =
        Rig::start(json!({"fields": ["f"]}), Limits::default(), Some(MemoryStore::default()));
    let mut fields = Fields::absent(4, 1);
    for (row, field) in ["w", "xx", "yyy", "z"].into_iter().enumerate() {
        fields.set(row, 0, Field::Text(field.as_bytes()));
    }
    let keys = Some(keys(&["1", "2", "3", "2"]));
    let batch = Batch { fields, keys, ..unkeyed(&["input"; 4]) };
    let seen = ["0 1 w 7 9", "0 2 xx 7 9", "0 3 yyy 7 9", "0 2 z 7 9"];

    assert_eq!(rig.feed(MAIN, &batch).unwrap(), seen);
    assert_eq!(rig.operator.process(MAIN, &batch, 2, AT, &mut rig.rejects), Ok(4));
    assert_eq!(rig.main_output(), seen[2..]);
    assert_eq!(rig.store().now, AT.now);
}

#[test]
fn a_good_batch_takes_one_call_and_its_small_emits_become_one_part() {
    assert_eq!(Rig::new().run(&["rows"; 4096]), ["4096"; 4096]);
    let parts = output_of(&keyed(&counting(500)));
    assert_eq!(parts.len(), 1);
    assert_eq!(parts[0].1.values().map(text).collect::<Vec<_>>(), counted(500, &[]));
    assert_eq!(parts[0].1.times(), (0..500).collect::<Vec<_>>());
}

#[test]
fn forwarded_rows_keep_their_buffer_and_positions_across_a_failure() {
    let batch = keyed(&["forward", "pass", "forward; trap", "forward; pass on"]);
    let [(0, records)] = &output_of(&batch)[..] else { panic!("expected one part") };
    assert_eq!(records.values().map(text).collect::<Vec<_>>(), ["forward", "forward; pass on"]);
    assert_eq!(records.times(), [0, 3]);
    assert_eq!(records.position(1).unwrap(), "script:3");
    assert_eq!(records.buffer().as_ptr(), batch.records.buffer().as_ptr());
}

#[test]
fn small_and_large_parts_of_both_kinds_keep_their_order() {
    let scripts = ["emit a", "forward", "emit-many 200", "times 200 forward", "emit b; side s"];
    let parts = output_of(&keyed(&scripts));
    let shape: Vec<_> = parts.iter().map(|(output, records)| (*output, records.len())).collect();
    assert_eq!(shape, [(0, 2), (0, 200), (0, 200), (0, 1), (1, 1)]);

    let mut expected = vec!["a".to_owned(), "forward".to_owned()];
    expected.extend(counted(200, &[]));
    expected.extend([scripts[3]; 200].into_iter().chain(["b", "s"]).map(str::to_owned));
    let values = parts.iter().flat_map(|(_, records)| records.values().map(text));
    assert_eq!(values.collect::<Vec<_>>(), expected);
}

#[test]
fn counters_add_up_and_their_names_are_bounded_for_good() {
    let mut rig = Rig::new();
    rig.run(&["count a; count b", "count a; fail", "count a"]);
    assert_eq!(rig.operator.take_counters(), [("a".to_owned(), 2), ("b".to_owned(), 1)]);
    assert_eq!(rig.operator.take_counters(), []);

    rig.run(&["times 1000 count n#"]);
    let counters = rig.operator.take_counters();
    assert!(counters.len() <= 257, "{} names", counters.len());
    assert_eq!(counters.iter().map(|(_, amount)| amount).sum::<u64>(), 1000);
    rig.run(&["count new; count a"]);
    assert_eq!(rig.operator.take_counters(), [("a".to_owned(), 1), ("other".to_owned(), 1)]);
}

#[test]
fn timers_fire_with_their_keys_and_a_bad_one_becomes_a_letter() {
    let mut rig = Rig::new();
    let keys = keys(&[r#""emit 0""#, r#""put 1; get""#, r#""put 2; trap""#, r#""alarm 5""#]);
    let fired = rig.operator.fire(Clock::Event, &keys, &[10, 11, 12, 13], 1, AT, &mut rig.rejects);
    assert_eq!(fired, Ok(4));
    assert_eq!(rig.main_output(), ["1"]);
    let timer = json!({"key": "put 2; trap", "clock": "event", "time": 12});
    assert_eq!(rig.letters().iter().map(|letter| &letter["record"]).collect::<Vec<_>>(), [&timer]);
    let contents = &rig.store().contents;
    assert_eq!(Vec::from_iter(contents.values.keys()), [&(0, r#""put 1; get""#.to_owned())]);
    assert_eq!(Vec::from_iter(&contents.timers), [&(false, r#""alarm 5""#.to_owned(), 5)]);
}

#[test]
fn a_timer_has_no_rows_to_forward() {
    let mut rig = Rig::new();
    let keys = keys(&[r#""forward""#]);
    rig.operator.fire(Clock::Processing, &keys, &[1], 0, AT, &mut rig.rejects).unwrap();
    assert_says(&rig.only_error(), &["forwarded rows, but timers have none"]);
}

#[test]
fn migration_needs_no_store_and_splits_what_is_too_large() {
    let limits = Limits { output: 1 << 10, ..Limits::default() };
    let mut rig = Rig::start(Value::Null, limits, None);
    let old: Vec<_> = (0..3000).map(|number| format!("pass {number:01000}")).collect();
    let new: Blobs = old.iter().map(|value| format!("{value} of 1 from 0")).collect();
    assert!(rig.operator.migrate(1, 0, &Blobs::from_iter(&old)) == Ok(new));
}

#[test]
fn a_failed_migration_names_the_state_and_the_value() {
    let mut rig = Rig::limited(Limits { state_value: 1 << 10, ..Limits::default() });
    let long = format!("pass {:02000}", 0);
    for (value, cause) in [
        ("fail", "told to fail\nvalue: fail"),
        ("trap", "told to trap"),
        ("vanish", "returned 0 values for 1"),
        ("get", "outside `process` and `fire`"),
        (&long, "`limits.state_value`"),
    ] {
        let failure = rig.operator.migrate(2, 1, &Blobs::from_iter(["pass", value])).unwrap_err();
        assert_says(&failure.to_string(), &["state `map` from version 1 to 2", cause]);
    }
}
