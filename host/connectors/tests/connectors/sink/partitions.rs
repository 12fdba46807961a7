//! `partition_by`.

use rillgate_model::RecordsBuilder;
use rillgate_model::time::NO_TIME;
use serde_json::json;

use super::written::Written;
use crate::support::*;

/// 2024-01-31T23:30:00Z
const LATE_EVENING: i64 = 1_706_743_800_000;

fn timed(settings: &str, values: &[(&str, i64)]) -> Written {
    let mut builder = RecordsBuilder::default();
    values.iter().for_each(|(value, time)| builder.push(value.as_bytes(), *time));
    Written::of_records(settings, &builder.take())
}

#[test]
fn records_go_to_the_folders_of_their_fields_in_their_order() {
    let values = [r#"{"k":2,"u":{"c":"de"}}"#, r#"{"k":1}"#, r#"{"u":{"c":"de"},"k":2.0}"#];
    let written = Written::of("partition_by = ['k', { field = 'u.c', name = 'country' }]", &values);
    assert_eq!(written.folders(), ["k=1/country=__HIVE_DEFAULT_PARTITION__", "k=2/country=de"]);
    let contents = Vec::from_iter(written.files.values().map(|file| str::from_utf8(file).unwrap()));
    assert_eq!(contents, [format!("{}\n", values[1]), format!("{}\n{}\n", values[0], values[2])]);
}

#[test]
fn a_table_leaves_out_the_columns_that_its_folders_hold() {
    let written = Written::of("format = 'csv'\npartition_by = 'k'", &[r#"{"k": "x", "v": 1}"#]);
    assert_eq!((written.folders(), written.text()), (vec!["k=x"], "v\n1\n"));
}

#[test]
fn event_time_names_folders_in_any_zone() {
    for (levels, folder) in [
        ("{ time = 'date' }, { time = 'hour' }", "date=2024-01-31/hour=23"),
        ("{ time = 'date', zone = 'Europe/Berlin', name = 'dt' }", "dt=2024-02-01"),
        ("{ time = 'year' }, { time = 'month' }, { time = 'day' }", "year=2024/month=1/day=31"),
        ("{ time = 'hour', zone = '-05:00' }", "hour=18"),
    ] {
        let settings = format!("format = 'lines'\npartition_by = [{levels}]");
        let written = timed(&settings, &[("a plain line", LATE_EVENING), ("untimed", NO_TIME)]);
        assert_eq!(written.rejected(&["no event time"]).folders(), [folder]);
    }
}

#[test]
fn a_folder_never_hides_a_field_of_its_name_that_differs() {
    let values = [r#"{"date": "2024-01-31"}"#, r#"{"date": "1999-01-01"}"#];
    let written = timed("partition_by = { time = 'date' }", &values.map(|v| (v, LATE_EVENING)));
    assert_eq!(written.rejected(&["another `name`"]).text(), format!("{}\n", values[0]));
}

#[test]
fn a_value_is_escaped_into_one_folders_name() {
    for (value, folder) in [
        ("../../up", "k=..%2F..%2Fup"),
        ("..", "k=.."),
        ("/a\\b", "k=%2Fa%5Cb"),
        ("a=b c%20*?", "k=a%3Db%20c%2520%2A%3F"),
        ("\0\n\u{202e}", "k=%00%0A%E2%80%AE"),
        ("Zürich", "k=Zürich"),
        ("", "k="),
        ("NULL", "k=%4E%55%4C%4C"),
    ] {
        let written = Written::of("partition_by = 'k'", &[&json!({ "k": value }).to_string()]);
        assert_eq!(written.folders(), [folder]);
    }
}

#[test]
fn different_texts_never_share_a_folder() {
    let pieces = ["%", "2", "F", "/", "=", ".", " ", "é", "\\", "\0"];
    let mut random = fastrand::Rng::with_seed(1);
    let text = |_| (0..random.usize(..5)).map(|_| random.choice(pieces).unwrap()).collect();
    let texts = std::collections::BTreeSet::<String>::from_iter((0..300).map(text));
    let values = Vec::from_iter(texts.iter().map(|text| json!({ "k": text }).to_string()));
    let values = Vec::from_iter(values.iter().map(String::as_str));
    let written = Written::of("partition_by = 'k'", &values);
    assert_eq!(written.files.len(), texts.len());
    assert!(written.folders().iter().all(|name| name.starts_with("k=") && !name.contains('/')));
}

#[test]
fn a_value_that_can_name_no_folder_is_rejected() {
    let longest = "x".repeat(253);
    let values = [
        json!({ "k": longest }),
        json!({ "k": format!("{longest}x") }),
        json!({ "k": "/".repeat(85) }),
        json!({ "k": [1] }),
        json!({ "k": "__HIVE_DEFAULT_PARTITION__" }),
        json!(7),
    ]
    .map(|value| value.to_string());
    let written = Written::of("partition_by = 'k'", &values.each_ref().map(String::as_str));
    written.rejected(&[
        "too long",
        "too long",
        "a list or an object",
        "for null",
        "no JSON object",
    ]);
    assert_eq!(written.folders(), [format!("k={longest}")]);
}

#[test]
fn many_partitions_end_a_roll_early_and_too_many_at_once_fail_the_job() {
    let project = Project::new();
    let sink = project.sink("path = 'out'\npartition_by = 'k'\nroll.age = '1d'");
    let mut writer = sink.writer(seat("job", 1, 0)).unwrap();
    let mut prepare_keys = |keys: std::ops::Range<u32>| {
        let values = Vec::from_iter(keys.map(|k| json!({ "k": k }).to_string()));
        writer.write(&records(&Vec::from_iter(values.iter().map(String::as_str))))?;
        writer.prepare().map(Option::unwrap)
    };
    let mut pending = vec![prepare_keys(0..9_999).unwrap(), prepare_keys(0..9_999).unwrap()];
    assert!(!sink.is_due(&pending));
    pending.push(prepare_keys(0..10_000).unwrap());
    assert!(sink.is_due(&pending));

    let failure = prepare_keys(0..10_001).unwrap_err();
    assert!(!failure.is_transient());
    assert_says(failure, &["limit of 10000 partitions", "k=10000", "`partition_by`"]);
}
