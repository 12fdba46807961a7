//! CSV files as people save them.

use rillgate_model::MAX_RECORD_BYTES;

use crate::support::*;

pub(super) const CLEAN: &str = "id,city,delay\n007,Zürich,12\n008,Oslo,-3\n";
pub(super) const TYPES: &str = "types = { delay = 'int' }";
pub(super) const RECORDS: [&str; 2] =
    [r#"{"id":"007","city":"Zürich","delay":12}"#, r#"{"id":"008","city":"Oslo","delay":-3}"#];

#[test]
fn records_use_the_jobs_spelling() {
    let project = Project::with("a.CSV", CLEAN.replace("id,city,delay", "id,CITY, Delay"));
    let source = project.source(&format!("path = 'a.CSV'\n{TYPES}"));
    assert_eq!(texts(&read_all(&*source, &needs(&["city"]))), RECORDS);

    project.write("a.CSV", "ID,id,delay\na,b,1\n");
    assert_eq!(texts(&read_all(&*source, &needs(&["id"]))), [r#"{"ID":"a","id":"b","delay":1}"#]);
}

#[test]
fn no_row_is_taken_for_the_header() {
    let indexed = read_file("a.csv", ",name\n0,Ada\n1,Bo\n", "");
    assert_eq!(indexed[0], record(2, r#"{"column_1":"0","name":"Ada"}"#));

    let too_wide = read_file("a.csv", "a,b\n1,2,3,4\n5,6,7,8\n", "");
    too_wide[0].assert_reject(2, &["4 cells", "header on line 1 names 2"]);
    too_wide[1].assert_reject(3, &["4 cells"]);

    let one_column = read_file("a.csv", "price\n1,5\n\"\"\n2,25\n", "types = { price = 'float' }");
    assert_eq!(texts(&one_column), [r#"{"price":1.5}"#, r#"{"price":null}"#, r#"{"price":2.25}"#]);
}

#[test]
fn quoted_line_breaks_are_kept_and_counted() {
    let items = read_file("a.csv", "a,b\r\n\"x\r\n\"\"y\"\"\",1\r\n z ,2\r\n", "");
    let expected = [record(2, r#"{"a":"x\n\"y\"","b":"1"}"#), record(4, r#"{"a":" z ","b":"2"}"#)];
    assert_eq!(items, expected);
}

#[test]
fn a_wrong_number_of_cells_is_rejected_in_its_turn() {
    let items = read_file("a.csv", "a,b\n1,2\n3\n4,5,\n6,7\n8,9\n", "");
    assert_eq!(items[0], record(2, r#"{"a":"1","b":"2"}"#));
    items[1].assert_reject(3, &["1 cell,", "names 2"]);
    items[2].assert_reject(4, &["3 cells"]);
    assert_eq!(texts(&items[3..]), [r#"{"a":"6","b":"7"}"#, r#"{"a":"8","b":"9"}"#]);
}

#[test]
fn an_unclosed_quote_spoils_one_row() {
    let content = "a,b\n\"x,1\n\"y\",2\nz,\"3\nw,4\n";
    let items = read_file("a.csv", content, "");
    items[0].assert_reject(2, &["no quote closes", "`quotes = false`"]);
    assert_eq!(items[1], record(3, r#"{"a":"y","b":"2"}"#));
    items[2].assert_reject(4, &["no quote closes"]);
    assert_eq!(items[3..], [record(5, r#"{"a":"w","b":"4"}"#)]);

    assert_eq!(
        read_file("a.csv", content, "quotes = false")[0],
        record(2, r#"{"a":"\"x","b":"1"}"#)
    );
}

#[test]
fn a_last_row_of_totals_is_not_read_unasked() {
    let read = |settings| read_file("a.csv", "firm,n\nTotal,1\nBP,2\nTOTAL:,3\n,\n", settings);
    let firms = [record(2, r#"{"firm":"Total","n":"1"}"#), record(3, r#"{"firm":"BP","n":"2"}"#)];
    assert_eq!(read("")[..2], firms);
    read("")[2].assert_reject(4, &["totals", "`total_row`"]);
    assert_eq!(read("total_row = 'skip'"), firms);
    assert_eq!(read("total_row = 'keep'")[2], record(4, r#"{"firm":"TOTAL:","n":"3"}"#));
}

#[test]
fn a_legacy_encoding_must_be_named() {
    let content = b"id,city,delay\n007,Z\xfcrich,12\n008,Oslo,-3\n";
    read_file("a.csv", content, TYPES)[0].assert_reject(2, &["not UTF-8", "`encoding`"]);
    let settings = format!("{TYPES}\nencoding = 'windows-1252'");
    assert_eq!(texts(&read_file("a.csv", content, &settings)), RECORDS);

    assert_says(refusal("a.csv", b"L\xe4nge,b\n1,2\n", ""), &["a.csv:1", "`encoding`"]);
    let unmarked = &utf16(CLEAN, u16::to_le_bytes)[2..];
    assert_says(refusal("a.csv", unmarked, ""), &["UTF-16", "`encoding`"]);
    let settings = format!("{TYPES}\nencoding = 'utf-16le'");
    assert_eq!(texts(&read_file("a.csv", unmarked, &settings)), RECORDS);
}

#[test]
fn settings_settle_an_unclear_header() {
    let twice = "a,a\n1,2\n";
    assert_says(
        refusal("a.csv", twice, ""),
        &["a.csv:1", "two columns are named `a`", "`columns`"],
    );
    let read = |content, settings| texts(&read_file("a.csv", content, settings)).join(" ");
    assert_eq!(read(twice, "columns = ['a', 'b']\nheader_line = 1"), r#"{"a":"1","b":"2"}"#);
    assert_eq!(read("1;2\n", "columns = ['a', 'b']\nheader_line = 0"), r#"{"a":"1","b":"2"}"#);
    assert_eq!(read("by,me\na,b\n1,2\n", "header_line = 2"), r#"{"a":"1","b":"2"}"#);

    let either = "a,b;c\n1,2;3\n";
    assert_says(refusal("a.csv", either, ""), &["',' or at ';'", "`delimiter`"]);
    assert_eq!(read(either, "delimiter = ';'"), r#"{"a,b":"1,2","c":"3"}"#);
}

#[test]
fn a_typed_column_that_is_missing_points_at_the_job() {
    let error = refusal("a.csv", CLEAN, "\ntypes = { dealy = 'int' }");
    assert_says(error, &["job.toml:6", "a.csv:1", "no column `dealy`", "did you mean `delay`?"]);
}

#[test]
fn a_file_without_rows_has_no_records() {
    for content in ["", "\n\n", "\u{feff}", "id,city,delay"] {
        assert_eq!(read_file("a.csv", content, TYPES), []);
    }
}

#[test]
fn a_row_over_the_limit_is_passed_unless_its_quote_stays_open() {
    let cell = "x".repeat(MAX_RECORD_BYTES);
    let items = read_file("a.csv", format!("a,b\n1,\"\n{cell}\"\n3,4\n"), "");
    items[0].assert_reject(2, &[&format!("{} bytes", MAX_RECORD_BYTES + 5)]);
    assert_eq!(items[1..], [record(4, r#"{"a":"3","b":"4"}"#)]);

    let project = Project::with("a.csv", format!("a,b\n1,\"\n{cell}\n3,4\n"));
    let source = project.source("path = 'a.csv'");
    let splits = source.splits(&needs(&[]), Vec::new()).unwrap();
    let failure = source.open(&splits[0], &needs(&[])).unwrap().read(1).unwrap_err();
    assert_says(failure, &["a.csv:2", "no quote closes"]);
}

#[test]
fn a_header_of_one_name_is_not_taken_for_a_title() {
    let read = |content, settings| texts(&read_file("a.csv", content, settings)).join(" ");
    let (agents, notes) = ("agent\nM (X11; Linux)\nM (Mac; Intel)\n", "name,\nann,hi\nbob,bye\n");
    for content in [agents, notes] {
        assert_says(refusal("a.csv", content, ""), &["a.csv:2", "first record", "`header_line`"]);
    }
    let settings = "header_line = 1\ndelimiter = ','";
    assert_eq!(read(agents, settings), r#"{"agent":"M (X11; Linux)"} {"agent":"M (Mac; Intel)"}"#);
    for titled in ["People\n\na;b\nx;y\n", "# People\na;b\nx;y\n", "People\na,b\nx,y\n"] {
        assert_eq!(read(titled, ""), r#"{"a":"x","b":"y"}"#);
    }
    assert_eq!(read("People\na;b\nx;1\n", ""), r#"{"a":"x","b":"1"}"#);
}

#[test]
fn hive_folders_become_members_but_not_those_that_hold_the_job() {
    let project = Project::with("env=prod/lake/year=2025/a.csv", "id\n7\n");
    let source = project.source("path = 'env=prod/lake'\ntypes.year = 'int'");
    source.check(&needs(&[])).unwrap();
    assert_eq!(texts(&read_all(&*source, &needs(&[]))), [r#"{"id":"7","year":2025}"#]);
}
