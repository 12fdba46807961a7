//! What the operator asks of the host, counted rather than timed.

use rillgate_sdk::testing::Record;
use serde_json::json;

use crate::{Join, finish, open};

const COUNT: i64 = 6000;

fn records(times: impl IntoIterator<Item = i64>) -> Vec<Record> {
    let record = format!(r#"{{"k":1,"padding":"{}"}}"#, "x".repeat(100));
    times.into_iter().map(|time| Record::new(time, record.as_str())).collect()
}

fn send_shuffled(join: &mut Join, input: &str, mut records: Vec<Record>) {
    fastrand::Rng::with_seed(7).shuffle(&mut records);
    records.chunks(50).for_each(|batch| join.send_to(input, batch).unwrap());
}

/// The bytes of state that one more left record reads and writes.
fn cost_of_one(join: &mut Join, time: i64) -> u64 {
    let before = join.usage().state_bytes;
    join.send_to("left", &records([time])).unwrap();
    join.usage().state_bytes - before
}

#[test]
fn a_record_touches_a_few_pages_of_all_that_its_key_has_stored() {
    let configs =
        [json!({"between": ["0s", "0s"]}), json!({"size": "1ms"}), json!({"table": "as-of"})];
    for config in configs {
        let mut join = open(&config);
        send_shuffled(&mut join, "left", records(0..COUNT));
        send_shuffled(&mut join, "right", records(0..COUNT));
        // Each side holds over 700,000 bytes.
        for time in [0, COUNT / 2, COUNT - 1] {
            assert!(cost_of_one(&mut join, time) < 16_000, "{config}");
        }
        join.finish().unwrap();
        let mut times: Vec<_> = join.take("main").iter().map(|result| result.time).collect();
        times.sort_unstable();
        let mut expected: Vec<_> = (0..COUNT).chain([0, COUNT / 2, COUNT - 1]).collect();
        expected.sort_unstable();
        assert!(times == expected, "{config}");
        assert!(join.usage().largest_value <= 4096 && join.usage().entries <= 1, "{config}");
    }
}

#[test]
fn records_just_out_of_reach_are_not_read() {
    let mut join = open(&json!({"between": ["0s", "1h"], "type": "full"}));
    send_shuffled(&mut join, "right", records((0..COUNT).map(|n| [-1, 3_600_001][n as usize % 2])));
    assert!(cost_of_one(&mut join, 0) < 16_000);
    assert_eq!(finish(&mut join).len() as i64, COUNT + 1);
}

#[test]
fn a_record_finds_all_of_many_partners_of_one_time() {
    let mut join = open(&json!({"size": "1h", "type": "full"}));
    send_shuffled(&mut join, "right", records(0..COUNT));
    join.send_to("left", &records([5])).unwrap();
    assert_eq!(finish(&mut join).len() as i64, COUNT);
}

#[test]
fn state_stays_small_while_the_watermark_moves() {
    for config in [json!({"between": ["-5ms", "5ms"]}), json!({"table": "as-of"})] {
        let mut join = open(&config);
        for start in (0..2000).step_by(200) {
            join.send_to("left", &records(start..start + 200)).unwrap();
            join.send_to("right", &records(start..start + 200)).unwrap();
            join.advance_watermark(start + 195).unwrap();
            let usage = join.usage();
            assert!(usage.entries <= 7 && usage.timers <= 2, "{config}: {usage:?}");
        }
    }
}
