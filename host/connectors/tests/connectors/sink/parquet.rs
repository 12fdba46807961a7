//! Which records Parquet output takes. The program's tests have other programs read the files.

use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Value, json};

use super::written::{Written, visible};
use crate::support::*;

const PARQUET: &str = "format = 'parquet'";

/// The rows of a file, without their null members.
fn rows(file: &[u8]) -> Vec<Value> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(Bytes::copy_from_slice(file)).unwrap();
    let mut json = arrow_json::LineDelimitedWriter::new(Vec::new());
    reader.build().unwrap().for_each(|batch| json.write(&batch.unwrap()).unwrap());
    let json = json.into_inner();
    serde_json::Deserializer::from_slice(&json).into_iter().map(Result::unwrap).collect()
}

#[test]
fn a_value_that_does_not_fit_a_stated_type_is_rejected() {
    for (stated, fits, misfits) in [
        ("'int'", r#""007""#, &["1.5", "9223372036854775808", r#""seven""#, "true", "[1]"][..]),
        ("'uint'", "18446744073709551615", &["-1"]),
        ("'float'", r#""1.5""#, &["1e999", r#""NaN""#]),
        ("'bool'", r#""TRUE""#, &["1"]),
        ("'decimal(4,2)'", "99.994", &["99.995", "100", r#""1,5""#]),
        ("'date'", r#""2024-02-29""#, &[r#""2023-02-29""#, r#""2024-01-01T10:00:00Z""#]),
        ("'timestamp'", "1700000000000", &["1700000000", r#""1/2/2024""#]),
        ("['int']", "[1, null]", &["1", r#"[1, "a"]"#]),
        ("{ b = 'int' }", r#"{"b": 1}"#, &["[]", r#"{"b": "x"}"#, r#"{"c": 1}"#]),
    ] {
        let values = [fits, "null"].into_iter().chain(misfits.iter().copied());
        let values = Vec::from_iter(values.map(|value| format!(r#"{{"a": {value}}}"#)));
        let values = Vec::from_iter(values.iter().map(String::as_str));
        let written = Written::of(&format!("{PARQUET}\ntypes.a = {stated}"), &values);
        written.rejected(&vec!["its field `a"; misfits.len()]);
        let file = ParquetRecordBatchReaderBuilder::try_new(Bytes::from(written.file().to_vec()));
        assert_eq!(file.unwrap().metadata().file_metadata().num_rows(), 2, "{stated}");
    }
}

#[test]
fn a_column_without_a_stated_type_widens_and_loses_no_digit() {
    for (values, expected) in [
        (["1", "2.5"], json!([1.0, 2.5])),
        (["1", "18446744073709551615"], json!([1, u64::MAX])),
        (["9007199254740993", "0.5"], json!(["9007199254740993", "0.5"])),
        (["1", r#""007""#], json!(["1", "007"])),
        (["[1]", r#"["a"]"#], json!([["1"], ["a"]])),
        ([r#"{"b":1}"#, r#"{"c":true}"#], json!([{ "b": 1 }, { "c": true }])),
        (["{}", "{}"], json!(["{}", "{}"])),
        ([r#""2024-01-31T09:30:00Z""#, r#""soon""#], json!(["2024-01-31T09:30:00Z", "soon"])),
    ] {
        let values = values.map(|value| format!(r#"{{"a": {value}}}"#));
        let written = Written::of(PARQUET, &[&values[0], &values[1]]);
        let column = Value::from_iter(rows(written.file()).iter().map(|row| row["a"].clone()));
        assert_eq!(column, expected);
    }
}

#[test]
fn the_files_of_one_commit_and_of_later_ones_share_their_types() {
    let project = Project::new();
    let sink = project.sink("path = 'out'\nformat = 'parquet'");
    let prepare_one = |attempt, subtask, value| {
        let mut writer = sink.writer(seat("job", attempt, subtask)).unwrap();
        writer.write(&records(&[value])).unwrap();
        writer.prepare().unwrap().unwrap()
    };
    let first = vec![prepare_one(1, 0, r#"{"a": 1}"#), prepare_one(1, 1, r#"{"a": 2.5}"#)];
    for pending in [first, vec![prepare_one(2, 0, r#"{"a": 3}"#)]] {
        sink.make_durable(&pending).and_then(|()| sink.commit(&pending)).unwrap();
    }
    let files = visible(&project.path("out"));
    let found = Vec::from_iter(files.values().flat_map(|file| rows(file)));
    assert_eq!(found, [1.0, 2.5, 3.0].map(|a| json!({ "a": a })));
}

const SCALARS: [&str; 20] = [
    "null",
    "true",
    "-0",
    "7",
    "1E2",
    "-1.5e-400",
    "1e999",
    "9223372036854775808",
    "-9223372036854775809",
    "170141183460469231731687303715884105727",
    "1701411834604692317316873037158841057270",
    r#""""#,
    r#""\u0000\ud83d\ude00""#,
    r#""\ud800""#,
    r#""\udc00x""#,
    r#""\x""#,
    r#""2024-01-31T09:30:00.000001Z""#,
    r#""0000-01-01T00:00:00Z""#,
    r#""9999-12-31T23:59:60Z""#,
    "NaN",
];

/// JSON, or nearly. `palette` keeps a column from ending as text at once.
fn odd_value(random: &mut fastrand::Rng, palette: &[&str], depth: usize) -> String {
    let count = random.usize(..3);
    match if depth == 0 { 0 } else { random.u8(..4) } {
        1 => {
            let items = (0..count).map(|_| odd_value(random, palette, depth - 1));
            format!("[{}]", Vec::from_iter(items).join(" , "))
        }
        2 => odd_object(random, palette, depth - 1),
        _ => (*random.choice(palette).unwrap()).to_owned(),
    }
}

fn odd_object(random: &mut fastrand::Rng, palette: &[&str], depth: usize) -> String {
    let members = (0..random.usize(..4)).map(|_| {
        let name = random.choice(["a", "b", "A", "", "\\u0061", "a.b"]).unwrap();
        format!("\"{name}\" : {}", odd_value(random, palette, depth))
    });
    format!(" {{{}}} ", Vec::from_iter(members).join(","))
}

/// A record that was taken and then failed its commit would stop the job for good.
#[test]
fn every_record_is_rejected_at_once_or_becomes_a_row() {
    let (mut random, mut taken) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..300 {
        let palette = [(); 2].map(|()| random.choice(SCALARS).unwrap());
        let mut values =
            Vec::from_iter((0..4).map(|_| odd_object(&mut random, &palette, round % 4)));
        values.push(format!(r#"{{"deep": {}1{}}}"#, r#"[{"a":"#.repeat(40), "}]".repeat(40)));
        let values = Vec::from_iter(values.iter().map(String::as_str));

        let stated = ["", "types.a = 'json'", "types.b = ['float']"][round % 3];
        let written = Written::of(&format!("{PARQUET}\n{stated}"), &values);
        let file = ParquetRecordBatchReaderBuilder::try_new(Bytes::from(written.file().to_vec()));
        let rows: usize = file.unwrap().build().unwrap().map(|rows| rows.unwrap().num_rows()).sum();
        assert_eq!(rows + written.rejects.len(), values.len(), "{values:?}");
        taken += rows - 1;

        let written = Written::of("format = 'csv'", &values);
        let rows = csv::Reader::from_reader(written.file()).records().map(Result::unwrap).count();
        assert_eq!(rows + written.rejects.len(), values.len(), "{values:?}");
    }
    assert!(taken > 500, "only {taken} odd records were taken");
}

#[test]
fn an_object_that_is_keyed_by_data_becomes_json_text() {
    let values = Vec::from_iter((0..600).map(|n| format!(r#"{{"seen":{{"user-{n}":1}}}}"#)));
    let written = Written::of(PARQUET, &Vec::from_iter(values.iter().map(String::as_str)));
    let expected = (0..600).map(|n| json!({ "seen": format!(r#"{{"user-{n}":1}}"#) }));
    assert_eq!(rows(written.file()), Vec::from_iter(expected));
}
