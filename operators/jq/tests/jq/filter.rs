//! Which records pass.

use serde_json::json;

use crate::{open, records};

const RECORDS: [&str; 4] = [
    r#"{ "id": 9007199254740993, "n": 1.50, "tags": ["a", "b"], "i": 1, "u": {"name": "Ann"} }"#,
    r#"{"id":9007199254740992,"n":0,"tags":[],"i":0,"u.name":"Bob"}"#,
    r#"{"id":18446744073709551615,"n":null,"tags":["b"],"i":0,"u":{"name":"é"}}"#,
    r#"{"id":1,"tags":["c"],"i":0,"ok":false}"#,
];

#[test]
fn records_pass_byte_for_byte_whether_fields_or_whole_records_are_read() {
    let cases: [(&str, &[usize]); 18] = [
        (".id == 9007199254740993", &[0]),
        (".id > 18446744073709551614", &[2]),
        (".n", &[0, 1]),
        (".n == 1.5 or .ok == false", &[0, 3]),
        ("has(\"n\") | not", &[3]),
        (".tags[] | . == \"b\" or . == \"a\"", &[0, 2]),
        (".tags[.i] == \"b\"", &[0, 2]),
        (".tags[.i:] == [\"b\"]", &[0, 2]),
        (".u.name // \"\" | test(\"^a\"; \"i\")", &[0]),
        (".\"u.name\"", &[1]),
        (".i as $i | .id == $i + 1", &[3]),
        ("if .i == 1 then false end | . != false and .id == 1", &[3]),
        ("\"\\(.id)-\\(.i)\" == \"1-0\"", &[3]),
        (".id | IN(1, 9007199254740992)", &[1, 3]),
        ("IN(.tags[]; \"a\", \"c\")", &[0, 3]),
        ("length == 4", &[3]),
        ("$time == 7", &[0, 1, 2, 3]),
        ("empty", &[]),
    ];
    for (condition, passing) in cases {
        for code in [condition.to_owned(), format!(". | ({condition})")] {
            let mut filter = open(&json!({"where": code}));
            filter.send(&records(&RECORDS)).unwrap();
            let expected: Vec<&str> = passing.iter().map(|&index| RECORDS[index]).collect();
            assert_eq!(filter.take("main"), records(&expected), "{code}");
            assert_eq!(filter.counter("filtered_out"), 4 - passing.len() as u64, "{code}");
        }
    }
}

#[test]
fn a_condition_that_fails_names_its_setting_and_record() {
    let mut filter = open(&json!({"where": ".n + 1 > 2"}));
    let error = filter.send(&records(&[r#"{"n":5}"#, r#"{"n":"5"}"#])).unwrap_err();
    assert_eq!(error.to_string(), r#"`where` failed: cannot calculate "5" + 1"#);
    assert_eq!(error.row(), Some(1));
}
