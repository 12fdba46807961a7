//! Mistakes in the configuration, and changes to it between runs.

use rillgate_sdk::testing::{Record, Wiring};
use rillgate_window::WindowOperator;
use serde_json::{Value, json};

use crate::{Window, finish, open, texts};

fn assert_refused(config: &Value, wiring: Wiring, path: &str, message: &str) {
    let error = Window::open(&config.to_string(), [wiring]).err().unwrap();
    assert_eq!(error.setting().join("."), path, "{error}");
    assert!(error.to_string().contains(message), "{error}");
}

#[test]
fn each_mistake_points_at_its_setting() {
    let with = |name: &str, call: Value| json!({"size": "1h", "aggregates": {name: call}});
    let cases = [
        (json!({}), "", "needs a `size`"),
        (json!({"szie": "1h"}), "szie", "did you mean `size`?"),
        (json!({"size": 60}), "size", "is 60, which is not a duration"),
        (json!({"size": "1 fortnight"}), "size", "not a duration"),
        (json!({"size": "5M"}), "size", "may mean months"),
        (json!({"size": "1h", "allowed_lateness": "1h 5M"}), "allowed_lateness", "may mean months"),
        (json!({"size": "18446744073709551615s 500ms 500ms"}), "size", "at most 1000 years"),
        (json!({"size": "0s"}), "size", "above zero"),
        (json!({"gap": "1500us"}), "gap", "whole milliseconds"),
        (json!({"size": "1h", "slide": "2000years"}), "slide", "at most 1000 years"),
        (json!({"slide": "1h"}), "slide", "needs a `size`"),
        (json!({"size": "1h", "gap": "1h"}), "gap", "session windows"),
        (
            json!({"size": "1d", "slide": "1ms"}),
            "slide",
            "86400000 windows, and the limit is 100000",
        ),
        (json!({"size": "1h", "bounds": "milis"}), "bounds", "did you mean `millis`?"),
        (json!({"size": "1h", "allowed_lateness": 5}), "allowed_lateness", "not a duration"),
        (json!({"size": "1d", "zone": "Berlin"}), "zone", "did you mean `Europe/Berlin`?"),
        (json!({"size": "1d", "zone": "Etc/Unknown"}), "zone", "unknown time zone"),
        (json!({"size": "36h", "zone": "Asia/Tokyo"}), "zone", "whole days"),
        (json!({"size": "1d", "slide": "1h", "zone": "+01:00"}), "zone", "whole days"),
        (json!({"gap": "1d", "zone": "Asia/Tokyo"}), "zone", "sessions"),
        (with("x", json!("average(v)")), "aggregates.x", "did you mean `avg`?"),
        (with("x", json!("sum()")), "aggregates.x", "needs a field"),
        (with("x", json!("count")), "aggregates.x", "not an aggregate"),
        (with("x", json!("count(DISTINCT v)")), "aggregates.x", "count_distinct(v)"),
        (with("x", json!(1)), "aggregates.x", "is text such as"),
        (with("k", json!("count()")), "aggregates.k", "another name"),
        (with("window_end", json!("count()")), "aggregates.window_end", "another name"),
    ];
    for (config, path, message) in cases {
        assert_refused(&config, Wiring::new().key(["k"]), path, message);
    }
}

#[test]
fn an_unfit_input_is_refused() {
    let config = json!({"size": "1h"});
    assert_refused(&config, Wiring::new().untimed(), "", "need event time");
    assert_refused(&config, Wiring::new().key(["window_start"]), "", "twice");
}

#[test]
fn open_windows_survive_only_changes_that_keep_their_meaning() {
    let restore = |config: Value| {
        let mut window = open(&json!({"size": "1s", "aggregates": {"a": "min(v)", "b": "max(v)"}}));
        window.send(&[Record::new(0, r#"{"v":1}"#), Record::new(0, r#"{"v":9}"#)]).unwrap();
        window.upgrade::<WindowOperator>(&config.to_string())
    };
    let swapped = json!({"a": "max(v)", "c": "min(v)"});
    let mut window =
        restore(json!({"size": "1s", "bounds": "millis", "aggregates": swapped})).unwrap();
    assert_eq!(
        texts(finish(&mut window)),
        [r#"{"k":null,"window_start":0,"window_end":1000,"a":9,"c":1}"#]
    );
    assert!(restore(json!({"size": "2s", "aggregates": swapped})).is_err());
    assert!(restore(json!({"gap": "1s", "aggregates": swapped})).is_err());
    assert!(restore(json!({"size": "1s", "aggregates": {"a": "min(v)", "b": "max(w)"}})).is_err());
}

#[test]
fn stored_windows_need_their_own_zone_and_lateness() {
    let fits = |old: Value, new: Value| {
        let mut window = open(&old);
        window.send(&[Record::new(0, "{}")]).unwrap();
        window.upgrade::<WindowOperator>(&new.to_string()).is_ok()
    };
    let zoned = |zone: &str| json!({"size": "1d", "zone": zone});
    assert!(fits(zoned("Asia/Tokyo"), zoned("asia/tokyo")));
    assert!(!fits(zoned("Asia/Tokyo"), zoned("Asia/Dubai")));
    assert!(!fits(zoned("+01:00"), zoned("+02:00")));
    assert!(!fits(json!({"size": "1d"}), zoned("Asia/Tokyo")));
    for length in ["size", "gap"] {
        let allowing = |lateness: &str| json!({length: "1d", "allowed_lateness": lateness});
        assert!(fits(json!({length: "1d"}), allowing("0s")));
        assert!(!fits(json!({length: "1d"}), allowing("1s")));
        assert!(!fits(allowing("2s"), allowing("1s")));
    }
}
