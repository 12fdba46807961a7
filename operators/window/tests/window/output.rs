//! The form of a result, and times at the edges.

use rillgate_sdk::testing::{Record, Wiring};
use serde_json::json;

use crate::{Window, finish, open, texts};

#[test]
fn key_fields_keep_their_names() {
    let rest =
        r#""window_start":"2013-01-01T10:00:00Z","window_end":"2013-01-01T11:00:00Z","n":1}"#;
    let cases = [
        (Wiring::new(), "{"),
        (Wiring::new().key(["route"]), r#"{"route":{"to":["a,b"]},"#),
        (Wiring::new().key(["id", "route.to", "x\""]), r#"{"id":7,"route.to":["a,b"],"x\"":null,"#),
    ];
    for (wiring, key) in cases {
        let config = json!({"size": "1h", "aggregates": {"n": "count()"}}).to_string();
        let mut window = Window::open(&config, [wiring]).unwrap();
        window
            .send(&[Record::new(1_357_035_300_000, r#"{"id":7,"route":{"to":["a,b"]}}"#)])
            .unwrap();
        assert_eq!(finish(&mut window), [Record::new(1_357_037_999_999, format!("{key}{rest}"))]);
    }
}

#[test]
fn bounds_before_the_epoch_have_their_milliseconds() {
    let mut window = open(&json!({"size": "500ms"}));
    window.send(&[Record::new(-1, "{}")]).unwrap();
    assert_eq!(
        texts(finish(&mut window)),
        [
            r#"{"k":null,"window_start":"1969-12-31T23:59:59.500Z","window_end":"1970-01-01T00:00:00Z"}"#
        ]
    );
}

#[test]
fn a_time_that_no_date_can_express_fails_its_row() {
    let error = open(&json!({"size": "1h"})).send(&[Record::new(1_700_000_000_000_000, "{}")]);
    assert!(error.unwrap_err().to_string().contains("years 0 to 9999"));
}

#[test]
fn times_at_the_ends_of_i64_give_their_windows_or_fail_their_row() {
    let shapes = [
        (json!({"size": "10ms"}), 1),
        (json!({"size": "10ms", "slide": "5ms"}), 2),
        (json!({"size": "10ms", "slide": "1year"}), 0),
        (json!({"gap": "10ms"}), 1),
    ];
    for (mut config, windows) in shapes {
        config["bounds"] = json!("millis");
        for distance in 1..30 {
            for time in [i64::MIN + distance, i64::MAX - distance] {
                let mut window = open(&config);
                let fits = window.send(&[Record::new(time, "{}")]).is_ok();
                assert_eq!(fits, distance > 10, "{config} at {time}");
                assert_eq!(finish(&mut window).len(), if fits { windows } else { 0 });
            }
        }
    }
}

#[test]
fn local_days_are_written_with_their_offsets() {
    // Expected values are from Python's `zoneinfo`.
    let cases = [
        (
            "Australia/Lord_Howe",
            1_759_600_000_000,
            "2025-10-05T00:00:00+10:30",
            "2025-10-06T00:00:00+11:00",
        ),
        ("-03:30", 0, "1969-12-31T00:00:00-03:30", "1970-01-01T00:00:00-03:30"),
        ("Africa/Monrovia", 0, "1969-12-31T00:44:30Z", "1970-01-01T00:44:30Z"),
    ];
    for (zone, time, start, end) in cases {
        let mut window = open(&json!({"size": "1d", "zone": zone}));
        window.send(&[Record::new(time, "{}")]).unwrap();
        let expected = json!({"k": null, "window_start": start, "window_end": end});
        assert_eq!(texts(finish(&mut window)), [expected.to_string()]);
    }
}

#[test]
fn far_times_with_a_zone_and_lateness_give_their_windows_or_fail_their_row() {
    let config = json!({
        "size": "1d", "zone": "Asia/Tokyo", "allowed_lateness": "1000years", "bounds": "millis",
    });
    let mut window = open(&config);
    for time in [i64::MIN + 1, i64::MAX - 1] {
        assert!(window.send(&[Record::new(time, "{}")]).is_err());
    }
    window.send(&[Record::new(i64::MIN / 2, "{}"), Record::new(i64::MAX / 2 - 1, "{}")]).unwrap();
    assert_eq!(finish(&mut window).len(), 2);
}
