//! Typed cells.

use crate::support::*;

fn read_cell(kind: &str, cell: &str, settings: &str) -> Item {
    let settings = format!("types = {{ x = '{kind}' }}\n{settings}");
    read_file("a.csv", format!("n,x\n1,\"{cell}\"\n"), &settings).remove(0)
}

#[track_caller]
fn assert_cells(kind: &str, settings: &str, cases: &[(&str, &str)]) {
    for (cell, json) in cases {
        let expected = record(2, &format!(r#"{{"n":"1","x":{json}}}"#));
        assert_eq!(read_cell(kind, cell, settings), expected, "{cell}");
    }
}

#[test]
fn ints() {
    let cases = [
        (" 12 ", "12"),
        ("+007", "7"),
        ("12.0", "12"),
        ("12,00", "12"),
        ("−5", "-5"),
        ("(5)", "-5"),
        ("5-", "-5"),
        ("1,234,567", "1234567"),
        ("1\u{a0}234", "1234"),
        ("9007199254740993.0", "9007199254740993"),
        ("-9223372036854775808", "-9223372036854775808"),
        ("18446744073709551615", "18446744073709551615"),
        (" ", "null"),
    ];
    assert_cells("int", "", &cases);
}

#[test]
fn floats() {
    let cases = [
        ("12", "12.0"),
        ("-.5", "-0.5"),
        ("1.234", "1.234"),
        ("1,5", "1.5"),
        ("0,125", "0.125"),
        ("1234,567", "1234.567"),
        ("1,234.5", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1'234.5", "1234.5"),
        ("2,5E-2", "0.025"),
    ];
    assert_cells("float", "", &cases);
}

#[test]
fn bools() {
    assert_cells("bool", "", &[("TRUE", "true"), ("yes", "true"), ("1", "true"), (" Y", "true")]);
    assert_cells("bool", "", &[("False", "false"), ("NO", "false"), ("0", "false"), ("", "null")]);
}

#[test]
fn nulls_apply_to_all_columns() {
    assert_cells("int", "nulls = ['NA']", &[("NA", "null")]);
    assert_cells("text", "nulls = ['NA']", &[("NA", "null"), ("na", "\"na\""), ("", "\"\"")]);
}

#[test]
fn a_wrong_cell_is_rejected_with_its_column_and_value() {
    for (kind, cell, why) in [
        ("int", "12.5", "not a whole number"),
        ("int", "1.23457E+15", "not a whole number"),
        ("int", "--1", "not a whole number"),
        ("int", "1 2", "not a whole number"),
        ("int", "18446744073709551616", "64 bits"),
        ("float", "NaN", "`nulls`"),
        ("float", "1e999", "64 bits"),
        ("float", "1.2.3", "not a number"),
        ("float", "12,34.5", "not a number"),
        ("bool", "2", "true or false"),
    ] {
        read_cell(kind, cell, "").assert_reject(2, &["column `x`", cell, why]);
    }
}

#[test]
fn a_fraction_or_thousands_is_never_guessed() {
    read_cell("float", "1,234", "").assert_reject(2, &["1,234", "`decimal`"]);
    read_cell("int", "1,000", "").assert_reject(2, &["1,000", "`decimal`"]);
    read_cell("int", "25.000", "").assert_reject(2, &["25.000", "`decimal`"]);
    assert_cells("float", "decimal = '.'", &[("1,234", "1234.0")]);
    assert_cells("float", "decimal = ','", &[("1,234", "1.234"), ("1.234", "1234.0")]);
    read_cell("float", "1.5", "decimal = ','").assert_reject(2, &["not a number"]);

    let read = |content| read_file("a.csv", content, "types = { x = 'float' }");
    read("n;x\n1;1.234\n")[0].assert_reject(2, &["`decimal`"]);
    let commas = read("n;x\n1;1,234\n2;2,5\n3;1.234\n");
    assert_eq!(texts(&commas[..2]), [r#"{"n":"1","x":1.234}"#, r#"{"n":"2","x":2.5}"#]);
    commas[2].assert_reject(4, &["`decimal`"]);
}
