//! What the operator asks of the host, counted rather than timed.

use rillgate_sdk::testing::Record;
use serde_json::{Value, json};

use crate::{Window, finish, open};

fn counting(mut shape: Value) -> Window {
    shape["bounds"] = json!("millis");
    shape["aggregates"] = json!({"n": "count()"});
    open(&shape)
}

fn send_shuffled(window: &mut Window, mut records: Vec<Record>) {
    fastrand::Rng::with_seed(7).shuffle(&mut records);
    records.chunks(100).for_each(|batch| window.send(batch).unwrap());
}

fn column(results: &[Record], name: &str) -> Vec<i64> {
    results.iter().map(|result| result.parse::<Value>().unwrap()[name].as_i64().unwrap()).collect()
}

#[test]
fn a_key_with_few_windows_costs_one_small_value_and_a_timer_per_window() {
    let shapes = [(json!({"size": "10s", "slide": "2s"}), 7), (json!({"gap": "10s"}), 1)];
    for (shape, windows_per_key) in shapes {
        let mut window = counting(shape);
        for time in [0, 500, 2000, 2500, 4000].map(|time| 1_700_000_000_000 + time) {
            let batch: Vec<_> =
                (0..500).map(|k| Record::new(time, format!("{{\"k\":{k}}}"))).collect();
            window.send(&batch).unwrap();
        }
        assert_eq!(window.usage().entries, 500);
        assert_eq!(finish(&mut window).len(), 500 * windows_per_key);
        let usage = window.usage();
        assert!(usage.largest_value <= 32 && usage.host_calls < 50, "{usage:?}");
        assert!(usage.timer_changes <= 500 * windows_per_key.max(2) as u64, "{usage:?}");
    }
}

#[test]
fn many_open_windows_of_one_key_stay_in_small_pages() {
    const COUNT: i64 = 12_000;
    for shape in [json!({"size": "1s"}), json!({"gap": "1s"})] {
        let mut window = counting(shape);
        let times: Vec<i64> = (0..COUNT).map(|n| n * n * 2000).collect();
        send_shuffled(&mut window, times.iter().map(|&time| Record::new(time, "{}")).collect());
        assert_eq!(column(&finish(&mut window), "window_start"), times);
        let usage = window.usage();
        assert!(usage.largest_value < 600, "{usage:?}");
        assert!(usage.state_bytes < 2000 * COUNT as u64, "{usage:?}");
    }
}

#[test]
fn thousands_of_sessions_grow_into_one() {
    let mut window = counting(json!({"gap": "1ms"}));
    send_shuffled(&mut window, (0..12_000).map(|time| Record::new(time, "{}")).collect());
    assert_eq!(window.usage().entries, 1);
    assert_eq!(column(&finish(&mut window), "n"), [12_000]);
}

#[test]
fn a_large_accumulator_is_not_rewritten_for_every_batch() {
    const COUNT: i64 = 30_000;
    for mut config in [json!({"size": "1h"}), json!({"gap": "20ms"})] {
        config["aggregates"] = json!({"all": "collect(v)", "distinct": "count_distinct(v)"});
        let mut window = open(&config);
        let records = (0..COUNT).map(|n| Record::new(n, format!("{{\"v\":{n}}}"))).collect();
        send_shuffled(&mut window, records);
        let result: Value = finish(&mut window)[0].parse().unwrap();
        assert_eq!(result["distinct"], COUNT);
        assert!(result["all"] == Value::from_iter(0..COUNT));
        // Rewriting it for each of the 300 batches would move about 3,000 bytes per record.
        assert!(window.usage().state_bytes < 600 * COUNT as u64, "{:?}", window.usage());
    }
}

#[test]
fn repeated_values_do_not_grow_a_distinct_count() {
    let mut window = open(&json!({"size": "1h", "aggregates": {"n": "count_distinct(v)"}}));
    let records = (0..20_000).map(|n| Record::new(0, format!("{{\"v\":\"user {}\"}}", n % 500)));
    send_shuffled(&mut window, records.collect());
    let usage = window.usage();
    assert!(usage.entries <= 5 && usage.largest_value < 7000, "{usage:?}");
    assert_eq!(column(&finish(&mut window), "n"), [500]);
}
