//! Each format, as DuckDB and pyarrow read it.

use rillgate_test_s3::S3Server;
use serde_json::{Value, json};

use super::place::{Place, duckdb};
use crate::support::{Process, Project};

/// Copies `records` to the sinks, which read `events`.
fn copying(records: &[Value], sinks: &str) -> Project {
    let source = r#"sources.events = { type = "file", path = "in.jsonl" }"#;
    let project = Project::new(&format!("name = 'copy'\nparallelism = 1\n{source}\n{sinks}"));
    project
        .write("in.jsonl", String::from_iter(records.iter().map(|record| format!("{record}\n"))));
    project
}

fn sink(name: &str, path: &str, settings: &str) -> String {
    format!("[sinks.{name}]\ntype = 'file'\ninput = 'events'\npath = '{path}'\n{settings}\n")
}

#[test]
fn every_format_and_compression_gives_the_same_rows() {
    let texts = ["plain", "a,\"b\"\r\nc", "", "007", "é 😀"];
    let row = |n: usize| (u64::MAX - n as u64, texts.get(n % 6));
    let rows = Vec::from_iter((0..3000).map(row));
    let records = Vec::from_iter(rows.iter().map(|(id, text)| json!({ "id": id, "text": text })));
    let columns = "columns = { id: 'UBIGINT', text: 'VARCHAR' }";
    let readers = [
        ("json", format!("read_json(FILES, {columns})")),
        ("csv", format!("read_csv(FILES, {columns}, header = true, allow_quoted_nulls = false)")),
        ("parquet", "read_parquet(FILES)".to_owned()),
    ];
    let (mut sinks, mut tables) = (String::new(), Vec::new());
    for (format, reader) in &readers {
        for compression in ["none", "gzip", "zstd"] {
            let name = format!("{format}-{compression}");
            sinks +=
                &sink(&name, &name, &format!("format = '{format}'\ncompression = '{compression}'"));
            tables.push((name, reader));
        }
    }
    let project =
        copying(&records, &(sinks + &sink("default", "parquet-default", "format = 'parquet'")));
    project.run(&[]).exits(0);

    let files = |folder: &str| format!("'{}/part-*'", project.path(folder).display());
    let mut queries = Vec::from_iter(
        tables
            .iter()
            .map(|(name, reader)| format!("FROM {}", reader.replace("FILES", &files(name)))),
    );
    let codecs = format!(
        "SELECT DISTINCT compression FROM parquet_metadata({}) ORDER BY 1",
        files("parquet-*")
    );
    queries.push(codecs);
    let mut answers = duckdb(&Vec::from_iter(queries.iter().map(String::as_str)));
    assert_eq!(answers.pop().unwrap(), json!([["GZIP"], ["SNAPPY"], ["UNCOMPRESSED"], ["ZSTD"]]));
    assert_eq!(answers.len(), tables.len());
    for (answer, (name, _)) in answers.iter().zip(&tables) {
        assert!(*answer == json!(rows), "{name}: {:.300}", answer.to_string());
    }
}

#[test]
fn parquet_columns_have_their_stated_types_or_those_of_their_values() {
    let record = json!({
        "id": i64::MAX, "zip": "00501", "share": 0.25, "ok": true, "at": "1969-12-31T23:59:59.123456Z",
        "user": { "tags": ["a", null], "age": null, "visits": [{ "n": 1 }] },
        "price": "-19.995", "day": "1969-12-31", "seen": "2024-01-31 10:30:00+01:00", "raw": { "a": 1 },
    });
    let types =
        "price = 'decimal(10,2)', day = 'date', seen = 'timestamp', raw = 'json', no = 'int'";
    let settings = format!("format = 'parquet'\ntypes = {{ {types} }}");
    let project = copying(&[record], &sink("out", "out", &settings));
    project.run(&[]).exits(0);

    let expected = [
        ("id", "9223372036854775807::BIGINT"),
        ("zip", "'00501'"),
        ("share", "0.25::DOUBLE"),
        ("ok", "true"),
        ("at", "TIMESTAMPTZ '1969-12-31 23:59:59.123456+00'"),
        ("user\".\"tags", "['a', NULL]"),
        ("user\".\"visits", "[{ n: 1::BIGINT }]"),
        ("price", "'-20.00'::DECIMAL(10,2)"),
        ("day", "DATE '1969-12-31'"),
        ("seen", "TIMESTAMPTZ '2024-01-31 09:30:00+00'"),
        ("raw", "'{\"a\":1}'"),
        ("no", "NULL::BIGINT"),
    ];
    let checks = expected.map(|(column, value)| {
        format!(
            "\"{column}\" IS NOT DISTINCT FROM {value} AND typeof(\"{column}\") = typeof({value})"
        )
    });
    let query = format!("SELECT {} FROM OUTPUT", checks.join(", "));
    Place::Folder(project.path("out")).assert_answer(&query, &json!([expected.map(|_| true)]));
}

#[test]
fn odd_values_come_back_from_the_names_of_their_folders() {
    let values = ["../../up", "a/b\\c", "a=b c+d%20", "?#&*", "Zürich 😀", ".", "null", "\n", ""];
    let rows = Vec::from_iter(values.map(Some).into_iter().chain([None]).enumerate());
    let records = Vec::from_iter(rows.iter().map(|(id, k)| json!({ "id": id, "k": k })));
    let server = S3Server::start();
    let (bucket, settings) = (Place::on(&server), "format = 'parquet'\npartition_by = 'k'");
    let sinks = sink("here", "out", settings) + &sink("there", &bucket.path(), settings);
    let project = copying(&records, &sinks);
    let mut command = project.run_command(&[]);
    command.envs(server.env());
    Process::spawn(command).wait().exits(0);

    for place in [Place::Folder(project.path("out")), bucket] {
        place.assert_answer("SELECT id, k FROM OUTPUT ORDER BY id", &json!(rows));
    }
}

#[test]
fn a_record_that_does_not_fit_follows_on_error_and_is_counted() {
    let records = [json!({ "n": 1 }), json!({ "n": "two" }), json!([3]), json!({ "n": "4" })];
    let out = sink("out", "out", "format = 'parquet'\ntypes.n = 'int'");
    let project = copying(&records, &out);
    let why = "its field `n` holds \"two\", which is not a whole number";
    project.run(&[]).exits(1).says(&["sink `out`", "in.jsonl:2", why, "`on_error`"]);
    assert_eq!(Place::Folder(project.path("out")).committed().len(), 0);

    project.run(&["--set", "sinks.out.on_error=skip"]).exits(0);
    let report = project.report();
    assert_eq!([&report["records_out"], &report["errors"]], [2, 2]);
    Place::Folder(project.path("out")).assert_answer("FROM OUTPUT", &json!([[1], [4]]));

    let letters = sink("bad", "bad", "").replace("'events'", "'out.errors'");
    let project = copying(&records, &format!("{out}on_error = 'dead-letter'\n{letters}"));
    project.run(&[]).exits(0);
    assert_eq!(project.report()["errors"], 2);
    let letters = project.committed("bad").records();
    assert_eq!(
        Vec::from_iter(letters.iter().map(|letter| letter["record"].clone())),
        records[1..3]
    );
}

#[test]
fn a_misspelled_partition_and_a_column_that_widens_are_warned_of() {
    let settings = "format = 'parquet'\npartition_by = 'contry'";
    let project =
        copying(&vec![json!({ "country": "de", "n": 1 }); 100], &sink("out", "out", settings));
    project.run(&[]).exits(0).says(&["`contry`", "check its spelling"]);
    project.write("in.jsonl", "{\"n\": 1.5}\n");
    project.run(&["--fresh"]).exits(0).says(&["column `n` is new or has a wider type"]);

    let files = project.path("out/*/*.parquet");
    let query =
        format!("SELECT sum(n) FROM read_parquet('{}', union_by_name = true)", files.display());
    assert_eq!(duckdb(&[&query]), [json!([[101.5]])]);
}
