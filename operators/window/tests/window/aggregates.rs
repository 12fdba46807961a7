//! Each function on awkward values.

use rillgate_sdk::Result;
use rillgate_sdk::testing::Record;
use serde_json::json;

use crate::{finish, open, texts};

/// The result's JSON for these values of `v`, whether they share a pane or not.
fn compute(call: &str, values: &[&str]) -> Result<String> {
    let config =
        json!({"size": "1s", "slide": "100ms", "bounds": "millis", "aggregates": {"r": call}});
    let in_steps_of = |step: i64| -> Result<String> {
        let mut window = open(&config);
        for (index, value) in values.iter().enumerate() {
            window.send(&[Record::new(index as i64 * step, format!("{{\"v\":{value}}}"))])?;
        }
        let prefix = r#"{"k":null,"window_start":0,"window_end":1000,"r":"#;
        let results = texts(finish(&mut window));
        let result = results.iter().find_map(|text| text.strip_prefix(prefix)?.strip_suffix('}'));
        Ok(result.unwrap().to_owned())
    };
    let result = in_steps_of(0)?;
    assert_eq!(in_steps_of(100)?, result, "{call} of {values:?}");
    Ok(result)
}

#[test]
fn results_are_exact() {
    const I64_MAX: &str = "9223372036854775807";
    const I128_MAX: &str = "170141183460469231731687303715884105727";
    let cases: &[(&str, &[&str], &str)] = &[
        ("COUNT(*)", &["1", "null"], "2"),
        (" Count( v ) ", &["1", "null", "false"], "2"),
        ("count(absent)", &["1"], "0"),
        ("sum(v)", &[I64_MAX, I64_MAX, "2"], "18446744073709551616"),
        ("sum(v)", &["-18446744073709551616", "1"], "-18446744073709551615"),
        ("sum(v)", &[I128_MAX, I128_MAX], "3.402823669209385e+38"),
        ("sum(v)", &["1", "0.5", "null"], "1.5"),
        ("sum(v)", &["1e100", "1.0", "-1e100"], "1.0"),
        ("sum(v)", &["0.1"; 10], "1.0"),
        ("sum(v)", &["9007199254740993", "-9007199254740992.0"], "1.0"),
        ("sum(v.n)", &[r#"{"n":2}"#, r#"{"n":3}"#, "7"], "5"),
        ("avg(v)", &["1", "2", "null"], "1.5"),
        ("max(v)", &["9007199254740992.0", "9007199254740993"], "9007199254740993"),
        ("min(v)", &["9007199254740993", "9007199254740992.0"], "9007199254740992.0"),
        ("min(v)", &["-1", "-1.5", "3"], "-1.5"),
        ("max(v)", &["1.0", "1", "1.0"], "1"),
        ("min(v)", &[r#""b""#, r#""a\"""#, r#""é""#], r#""a\"""#),
        ("max(v)", &["5", r#""1""#, "7"], r#""1""#),
        ("min(v)", &[r#""1""#, "7", r#""0""#], "7"),
        ("count_distinct(v)", &["1", "1.0", "1e0", r#""1""#, "true", "null", "1.5"], "4"),
        ("count_distinct(v)", &["0", "-0.0", "1e19", "10000000000000000000"], "2"),
        ("count_distinct(v)", &[r#"{"a":1,"b":["x"]}"#, r#"{"b":[ "\u0078" ],"a":1.0}"#], "1"),
        ("count_distinct(v)", &["[1,2]", "[12]", "[[1],2]", "[2,1]"], "4"),
        ("first(v)", &["null", "[1]", "2"], "[1]"),
        ("last(v)", &["1", r#""x""#, "null"], r#""x""#),
        ("collect(v)", &["1", "null", "true", r#"{"a":2.5}"#], r#"[1,true,{"a":2.5}]"#),
        ("collect(v)", &["null"], "[]"),
        ("count_distinct(v)", &["null"], "0"),
    ];
    for (call, values, expected) in cases {
        assert_eq!(compute(call, values).unwrap(), *expected, "{call} of {values:?}");
    }
    for function in ["sum", "avg", "min", "max", "first", "last"] {
        assert_eq!(compute(&format!("{function}(v)"), &["null"]).unwrap(), "null");
    }
}

#[test]
fn a_wrong_type_names_the_field_and_the_value() {
    let message = |call, value| compute(call, &[value]).unwrap_err().to_string();
    assert_eq!(
        message("sum(v)", r#""12""#),
        "cannot compute sum(v): the field is the text \"12\", not a number; if it comes from CSV, \
         list it in the source's `types` as \"int\" or \"float\""
    );
    assert_eq!(
        message("max(v)", "[1]"),
        "cannot compute max(v): the field is [1], not a number or text"
    );
    assert!(message("avg(v)", &format!("\"{}\"", "é".repeat(10_000))).len() < 400);
}

#[test]
fn a_failed_row_counts_in_no_aggregate() {
    let mut window = open(&json!({"gap": "1s", "aggregates": {"n": "count()", "sum": "sum(v)"}}));
    let (good, bad) = (Record::new(0, r#"{"v":2}"#), Record::new(1, r#"{"v":true}"#));
    assert_eq!(window.send(&[good.clone(), bad]).unwrap_err().row(), Some(1));
    window.send(&[good]).unwrap();
    assert!(texts(finish(&mut window))[0].ends_with(r#""n":1,"sum":2}"#));
}
