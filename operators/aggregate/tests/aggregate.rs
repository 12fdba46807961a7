//! The `aggregate` operator on the SDK's host in memory. `window` tests the functions themselves.

#![allow(clippy::unwrap_used)]

use rillgate_aggregate::AggregateOperator;
use rillgate_sdk::testing::{Harness, Record, Wiring};
use serde_json::{Value, json};

type Aggregate = Harness<AggregateOperator>;

fn open(config: &Value) -> Aggregate {
    Harness::open(&config.to_string(), [Wiring::new().key(["k"])]).unwrap()
}

fn record(time: i64, value: Value) -> Record {
    Record::new(time, value.to_string())
}

#[test]
fn each_record_gives_the_totals_of_its_key_so_far() {
    let functions = json!({"sum": "sum(v)", "last": "last(v)", "all": "collect(v)"});
    let mut aggregate = open(&json!({"aggregates": functions}));
    aggregate.send(&[record(5, json!({"k": 1, "v": 10})), record(6, json!({"k": 2}))]).unwrap();
    aggregate
        .send(&[record(4, json!({"k": 1, "v": 3})), record(5, json!({"k": 1, "v": 1}))])
        .unwrap();
    aggregate.finish().unwrap();
    let expected = [
        record(5, json!({"k": 1, "sum": 10, "last": 10, "all": [10]})),
        record(6, json!({"k": 2, "sum": null, "last": null, "all": []})),
        record(4, json!({"k": 1, "sum": 13, "last": 10, "all": [3, 10]})),
        record(5, json!({"k": 1, "sum": 14, "last": 1, "all": [3, 10, 1]})),
    ];
    assert_eq!(aggregate.take("main"), expected);
}

#[test]
fn results_that_wait_for_the_end_have_the_time_of_the_newest_record() {
    let mut aggregate = open(&json!({"aggregates": {"n": "count()"}, "emit": "end"}));
    aggregate.send(&[3, 9, 4].map(|time| record(time, json!({"k": 1})))).unwrap();
    aggregate.advance_watermark(i64::MAX - 1).unwrap();
    assert_eq!(aggregate.take("main"), []);
    aggregate.finish().unwrap();
    assert_eq!(aggregate.take("main"), [record(9, json!({"k": 1, "n": 3}))]);
    assert_eq!(aggregate.usage().entries, 0);
}

#[test]
fn a_failed_record_counts_in_no_aggregate() {
    let mut aggregate = open(&json!({"aggregates": {"n": "count()", "sum": "sum(v)"}}));
    let error = aggregate.send(&[record(0, json!({"k": 1, "v": "x"}))]).unwrap_err();
    assert!(error.to_string().contains("cannot compute sum(v)"), "{error}");
    aggregate.send(&[record(0, json!({"k": 1, "v": 2}))]).unwrap();
    assert_eq!(aggregate.take("main"), [record(0, json!({"k": 1, "n": 1, "sum": 2}))]);
}

#[test]
fn totals_survive_new_names_but_not_new_functions() {
    let restore = |aggregates: Value| {
        let mut aggregate = open(&json!({"aggregates": {"a": "sum(v)"}}));
        aggregate.send(&[record(0, json!({"k": 1, "v": 2}))]).unwrap();
        aggregate.take("main");
        aggregate.upgrade::<AggregateOperator>(&json!({"aggregates": aggregates}).to_string())
    };
    assert!(restore(json!({"a": "avg(v)"})).is_err());
    let mut aggregate = restore(json!({"b": "sum(v)"})).unwrap();
    aggregate.send(&[record(0, json!({"k": 1, "v": 3}))]).unwrap();
    assert_eq!(aggregate.take("main"), [record(0, json!({"k": 1, "b": 5}))]);
}

#[test]
fn each_mistake_points_at_its_setting() {
    let count = json!({"n": "count()"});
    let cases = [
        (json!({}), "", "`aggregates` is missing"),
        (json!({"aggregates": {}}), "aggregates", "needs a name and a function"),
        (json!({"aggregates": {"n": "cont()"}}), "aggregates.n", "did you mean `count`?"),
        (json!({"aggregates": {"k": "count()"}}), "aggregates.k", "another name"),
        (json!({"aggregates": count, "size": "1h"}), "size", "unknown setting"),
        (json!({"aggregates": count, "ttl": "soon"}), "ttl", "not a duration"),
        (json!({"aggregates": count, "ttl": "1h", "emit": "end"}), "ttl", "would lose results"),
    ];
    for (config, path, message) in cases {
        let error = Aggregate::open(&config.to_string(), [Wiring::new().key(["k"])]).err().unwrap();
        assert_eq!(error.setting().join("."), path, "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn an_expression_is_not_taken_for_a_field() {
    let cases = [
        ("sum(.price)", "write `price`"),
        ("sum($.price)", "write `price`"),
        ("sum(price * qty)", "`map`"),
        ("sum(price*qty)", "`map`"),
        ("sum(price - tax)", "`map`"),
        ("sum(price / (1 + tax))", "`map`"),
        (r#"sum("a" * "b")"#, "`map`"),
        ("sum(-price)", "`map`"),
        ("max(abs(x))", "`map`"),
        ("max(a, b)", "`map`"),
        ("max(items[0])", "`map`"),
        ("count(x > 1)", "`map`"),
        ("sum(a) / sum(b)", "`map`"),
        ("sum(CASE WHEN a THEN 1 END)", "`map`"),
        ("sum(distinct x)", "no `distinct`"),
        ("sum(1)", "constant"),
        ("first('a')", "constant"),
    ];
    for (call, message) in cases {
        let config = json!({"aggregates": {"n": call}}).to_string();
        let error = Aggregate::open(&config, [Wiring::new()]).err().expect(call);
        assert_eq!(error.setting(), ["aggregates", "n"], "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn the_names_of_columns_are_fields() {
    let plain = ["Total (EUR)", "unit price", "km/h", "dep-delay", "Margin %", "Age 65+", "v [m]"];
    let plain = plain.map(|name| (format!("sum({name})"), name));
    let quoted = ["Weight(kg)", "2024", "a - b", "Distinct users", "*"];
    let quoted = quoted.map(|name| (format!("sum(\"{name}\")"), name));
    for (call, name) in plain.into_iter().chain(quoted) {
        let mut aggregate = open(&json!({"aggregates": {"n": "count(1)", "sum": call}}));
        aggregate.send(&[record(0, json!({"k": 1, name: 7}))]).unwrap();
        assert_eq!(
            aggregate.take("main"),
            [record(0, json!({"k": 1, "n": 1, "sum": 7}))],
            "{call}"
        );
    }
}
