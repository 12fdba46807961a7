//! JSON in each layout, and plain lines.

use rillgate_connectors::Read;
use rillgate_model::MAX_RECORD_BYTES;
use rillgate_model::fields::validate;

use crate::support::*;

pub(super) const RECORDS: [&str; 2] =
    [r#"{"id":9007199254740993,"note":"a \" ] }, \\"}"#, r#"{"id":2,"tags":[{"é":null},[]]}"#];

#[test]
fn a_malformed_first_line_stays_one_record() {
    for first in ["{", "[", r#"{"id":"#, r#"{"id":1"#, r#"{"a":["#, r#"{"a":"x"#, "[INFO] go", "}"]
    {
        for later in 1..=2 {
            let lines = [&[first], &RECORDS[..later]].concat();
            assert_eq!(texts(&read_file("a.jsonl", lines.join("\n"), "")), lines);
        }
    }
}

#[test]
fn lines_that_are_arrays_stay_whole() {
    assert_eq!(texts(&read_file("a.jsonl", "[1,2]\n[3]\n", "")), ["[1,2]", "[3]"]);
    assert_eq!(texts(&read_file("a.jsonl", "[1,2]\n", "")), ["1", "2"]);
    assert_eq!(texts(&read_file("a.jsonl", "[1,2]\n", "layout = 'lines'")), ["[1,2]"]);
    assert_eq!(texts(&read_file("a.json", "{}{}", "layout = 'values'")), ["{}", "{}"]);
}

#[test]
fn a_malformed_element_spoils_only_itself_and_is_not_mended() {
    for bad in
        ["{\n \"a\": 1 2\n}", "{\n \"a\": \"x\n}", "{\n \"a\": 1\n", "{\n \"a\": \"x,\n\"\n}"]
    {
        let items = read_file("a.json", format!("[\n{bad},\n{{\n \"b\": 2\n}}\n]"), "");
        let [first, second] = texts(&items)[..] else { panic!("{items:?}") };
        assert!(validate(first.as_bytes()).is_err(), "{first}");
        assert_eq!(second, r#"{"b":2}"#);
    }
}

#[test]
fn a_broken_array_is_reported() {
    let cut = read_file("a.json", "[{\"a\":1},\n{\"a\":2},\n", "");
    assert_eq!(cut[..2], [record(1, r#"{"a":1}"#), record(2, r#"{"a":2}"#)]);
    cut[2].assert_reject(3, &["ends before the `]`"]);

    let followed = read_file("a.json", "[\n 1\n]\n[2]", "");
    assert_eq!(followed[0], record(2, "1"));
    followed[1].assert_reject(4, &["outside", "`layout`"]);
    assert_eq!(read_file("a.json", " [ ] ", ""), []);
}

#[test]
fn plain_lines_keep_all_but_their_endings() {
    let expected = [record(1, " a "), record(2, ""), record(3, "[b"), record(4, "c")];
    assert_eq!(read_file("a.LOG", " a \r\n\n[b\rc", ""), expected);
}

#[test]
fn a_line_over_the_limit_is_rejected_and_reading_goes_on() {
    let largest = "x".repeat(MAX_RECORD_BYTES);
    let content = format!("a\n{largest}\n{largest}y\r\n{largest}{largest}\nb");
    let items = read_file("a.txt", content, "split_size = '20MiB'");
    assert!(items[..2] == [record(1, "a"), record(2, &largest)]);
    items[2].assert_reject(3, &[&format!("{} bytes", MAX_RECORD_BYTES + 1), "16 MiB"]);
    items[3].assert_reject(4, &[&format!("{} bytes", 2 * MAX_RECORD_BYTES)]);
    assert_eq!(items[4..], [record(5, "b")]);
}

#[test]
fn an_element_over_the_limit_is_rejected_and_reading_goes_on() {
    let items = read_file("a.json", format!("[1,\"{}\",2]", "x".repeat(MAX_RECORD_BYTES)), "");
    assert_eq!(items[0], record(1, "1"));
    items[1].assert_reject(1, &[&format!("{} bytes", MAX_RECORD_BYTES + 2)]);
    assert_eq!(items[2..], [record(1, "2")]);
}

#[test]
fn a_batch_brings_no_more_of_the_file_than_its_own_lines() {
    let project = Project::with("a.jsonl", "{\"a\":1}\n".repeat(1000));
    let (source, needs) = (project.source("path = 'a.jsonl'"), needs(&[]));
    let splits = source.splits(&needs, Vec::new()).unwrap();
    let mut reader = source.open(&splits[0], &needs).unwrap();
    for _ in 0..3 {
        let Read::Records(records) = reader.read(2).unwrap() else { panic!("no records") };
        assert_eq!(records.buffer(), b"{\"a\":1}\n{\"a\":1}\n");
    }
}
