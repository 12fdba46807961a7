//! CSV output.

use serde_json::json;

use super::written::{Written, texts_in};
use crate::support::*;

const CSV: &str = "format = 'csv'";

#[test]
fn the_columns_are_the_fields_of_all_records_and_values_keep_their_digits() {
    let values = [
        r#"{"id": 9007199254740993, "zip": "00501", "price": 1.10}"#,
        r#"{"price": -2e3, "id": null, "note": "", "tags": ["a", 1], "ok": true}"#,
        r#"{"note": "a \"b\",\nc"}"#,
    ];
    let expected = "id,zip,price,note,tags,ok\n\
                    9007199254740993,\"00501\",1.10,,,\n\
                    ,,-2e3,\"\",\"[\"\"a\"\", 1]\",true\n\
                    ,,,\"a \"\"b\"\",\nc\",,\n";
    assert_eq!(Written::of(CSV, &values).rejected(&[]).text(), expected);
}

#[test]
fn text_that_a_spreadsheet_would_compute_gets_an_apostrophe() {
    let formulas =
        ["=1+1", "+49 30", "-1+1", "-", "@SUM(A1)", "\t1", "\r1", "\n1", "  =A1", "＝1", "-inf"];
    for text in formulas {
        let record = json!({ text: text }).to_string();
        assert_eq!(Written::of(CSV, &[&record]).text(), format!("\"'{text}\"\n").repeat(2));
    }
    let harmless = [r#"{"a": -5}"#, r#"{"a": "-5.5"}"#, r#"{"a": "a=b"}"#];
    assert_eq!(Written::of(CSV, &harmless).text(), "a\n-5\n\"-5.5\"\na=b\n");
    let verbatim = Written::of("format = 'csv'\nescape_formulas = false", &[r#"{"a": "=1"}"#]);
    assert_eq!(verbatim.text(), "a\n=1\n");
}

#[test]
fn any_text_comes_back_from_a_csv_reader_and_starts_no_formula() {
    let pieces = ["=", "+", "-", "@", ",", ";", "|", "\t", "\"", "\n", "\r", " ", "a", "é", "\0"];
    let mut random = fastrand::Rng::with_seed(1);
    for delimiter in [b',', b';', b'\t', b'|'] {
        let mut text = || -> String {
            (0..random.usize(..5)).map(|_| random.choice(pieces).unwrap()).collect()
        };
        let rows = Vec::from_iter((0..2000).map(|_| [text(), text()]));
        let values = Vec::from_iter(rows.iter().map(|[a, b]| json!({"a": a, "b": b}).to_string()));
        let settings = format!("{CSV}\ndelimiter = {:?}", char::from(delimiter).to_string());
        let written = Written::of(&settings, &Vec::from_iter(values.iter().map(String::as_str)));

        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(written.file());
        let read = Vec::from_iter(reader.records().map(Result::unwrap));
        assert_eq!(read.len(), rows.len());
        for (cell, text) in read.iter().flatten().zip(rows.iter().flatten()) {
            assert_eq!(cell.strip_prefix('\'').unwrap_or(cell), text);
            assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']), "{cell:?}");
        }
    }
}

#[test]
fn a_row_of_one_null_is_no_empty_line() {
    assert_eq!(Written::of(CSV, &[r#"{"a": null}"#]).text(), "a\n\"\"\n");
}

#[test]
fn the_delimiter_and_the_byte_order_mark_are_settings() {
    let written =
        Written::of("format = 'csv'\ndelimiter = \"\\t\"\nbom = true", &[r#"{"a":1,"b":2}"#]);
    assert_eq!(written.text(), "\u{feff}a\tb\n1\t2\n");
    assert!(written.files.keys().all(|name| name.ends_with(".tsv")));
}

#[test]
fn listed_columns_fix_the_order_and_no_other_field_is_dropped_unasked() {
    let values = [r#"{"a": 1, "b": 2}"#, r#"{"a": 3, "c": 4}"#, "{}"];
    let listed = "format = 'csv'\ncolumns = ['b', 'a']";
    let strict = Written::of(listed, &values);
    assert_eq!(strict.rejected(&["`c` is not in the sink's `columns`"]).text(), "b,a\n2,1\n,\n");
    let lenient = Written::of(&format!("{listed}\nother_fields = 'ignore'"), &values);
    assert_eq!(lenient.rejected(&[]).text(), "b,a\n2,1\n,3\n,\n");
}

#[test]
fn a_record_that_can_be_no_row_is_rejected_and_adds_no_column() {
    let wide = serde_json::Value::from_iter((0..4097).map(|n| (n.to_string(), n))).to_string();
    let long = json!({ "b": 1, "n".repeat(1025): 1 }).to_string();
    let values = [r#"{"a": 1}"#, "[1]", r#"{"b": "#, "{}", &wide, &long];
    let causes = ["no JSON object", "not valid JSON", "no field", "4096 columns", "1024 bytes"];
    assert_eq!(Written::of(CSV, &values).rejected(&causes).text(), "a\n1\n");
}

#[test]
fn later_files_keep_the_columns_of_earlier_ones_also_after_a_restart() {
    let project = Project::new();
    for (attempt, value) in [(1, r#"{"a": 1, "b": 2}"#), (2, r#"{"c": 3, "b": 4}"#)] {
        let sink = project.sink("path = 'out'\nformat = 'csv'");
        sink.commit(&prepare(&*sink, "job", attempt, &[value]).unwrap()).unwrap();
    }
    assert_eq!(texts_in(&project), ["a,b\n1,2\n", "a,b,c\n,4,3\n"]);
}
