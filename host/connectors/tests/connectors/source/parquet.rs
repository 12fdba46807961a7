//! Parquet as DuckDB and pyarrow write it. The values are those in `parquet_samples.py`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::support::*;

/// By their paths.
static SAMPLES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
    let (folder, here) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let mut python = Command::new(here.join("../../scripts/with-python"));
    python.arg("python").arg(here.join("tests/parquet_samples.py")).arg(folder.path());
    assert!(python.status().unwrap().success());
    let files = glob::glob(&format!("{}/**/*.*", folder.path().display())).unwrap().flatten();
    let name = |file: &Path| file.strip_prefix(&folder).unwrap().to_str().unwrap().to_owned();
    files.map(|file| (name(&file), fs::read(file).unwrap())).collect()
});

fn read(name: &str) -> Vec<Item> {
    read_file(name, &SAMPLES[name], "")
}

#[track_caller]
fn assert_members(name: &str, members: &[&str]) {
    assert_eq!(read(name), [record(1, &format!("{{{}}}", members.join(",")))]);
}

/// What DuckDB writes for the same rows as JSON.
fn rows() -> Vec<Item> {
    let lines = str::from_utf8(&SAMPLES["rows.jsonl"]).unwrap().lines();
    lines.zip(1..).map(|(line, row)| record(row, line)).collect()
}

#[test]
fn the_types_of_duckdb() {
    assert_members(
        "duckdb-types.parquet",
        &[
            r#""id":18446744073709551615,"signed":-9007199254740993,"zip":"007""#,
            r#""wide":12345678901234567890123456789.123456789,"narrow":-0.05,"single":0.1,"nan":null"#,
            r#""instant":"2024-01-31T09:30:00.123456Z","local":"1969-12-31T23:59:59.5""#,
            r#""nanos":"2024-01-31T09:30:00.123456789","day":"2024-02-29","clock":"09:30:01.5""#,
            r#""span":"P14M3DT1.5S","uuid":"00112233-4455-6677-8899-aabbccddeeff","blob":"AP8=""#,
            r#""choice":"b","json":{"a": [1]},"missing":null"#,
            r#""nested":{"name":"é\"","tags":["x",null],"parts":[{"n":1.50}]}"#,
            r#""map":{"1":[true],"2":[]}"#,
        ],
    );
}

#[test]
fn the_types_of_pyarrow() {
    assert_members(
        "pyarrow-types.parquet",
        &[
            &format!(r#""id":18446744073709551615,"wide":-{}.01,"price":19.990"#, "9".repeat(50)),
            r#""instant":"2024-01-31T09:30:00.123Z","local":"0001-01-01T00:00:00""#,
            r#""day":"2024-02-29","clock":"23:59:59","choice":"b","long":"text","pair":[1,2]"#,
            r#""grid":[[1.5],null,[]],"map":{"k":{"n":null}},"nothing":null"#,
        ],
    );
    assert_members("int96.parquet", &[r#""at":"9999-12-31T01:02:03Z""#]);
    assert_eq!(read("empty.parquet"), []);
}

#[test]
fn a_value_without_a_json_form_spoils_one_row() {
    let items = read("infinity.parquet");
    items[0].assert_reject(1, &["column `day`", "outside the years"]);
    assert_eq!(items[1..], [record(2, r#"{"id":2,"day":"2024-01-31"}"#)]);
}

#[test]
fn however_a_file_is_cut_and_resumed_it_gives_each_row_once() {
    let codecs = ["duckdb", "none", "snappy", "gzip", "zstd", "lz4", "brotli"];
    for (codec, seed) in codecs.into_iter().zip(0..) {
        let (rng, needs) = (&mut Rng::with_seed(seed), needs(&[]));
        let content = &SAMPLES[&format!("rows-{codec}.parquet")];
        let project = Project::with("a.parquet", content);
        let size = content.len() / rng.usize(1..12);
        let source = project.source(&format!("path = 'a.parquet'\nsplit_size = {size}"));
        let (mut splits, mut items) = (source.splits(&needs, Vec::new()).unwrap(), Vec::new());
        for index in 0..splits.len() {
            let mut has_more = true;
            while has_more {
                let mut reader = source.open(&splits[index], &needs).unwrap();
                has_more = (0..3).all(|_| step(&mut *reader, rng.usize(1..200), &mut items));
                splits[index].position = reader.position();
                splits = source.splits(&needs, splits).unwrap();
            }
        }
        assert!(items.len() == 3000 && items == rows(), "{codec}");
    }
}

#[test]
fn a_file_that_is_replaced_under_its_position_is_noticed() {
    let project = Project::with("a.parquet", &SAMPLES["rows-none.parquet"]);
    let (source, needs) = (project.source("path = 'a.parquet'"), needs(&[]));
    let mut splits = source.splits(&needs, Vec::new()).unwrap();
    let mut reader = source.open(&splits[0], &needs).unwrap();
    reader.read(10).unwrap();
    splits[0].position = reader.position();
    project.write("a.parquet", &SAMPLES["small.parquet"]);
    assert_says(source.open(&splits[0], &needs).err().unwrap(), &["changed or replaced"]);
    assert_says(source.splits(&needs, splits).unwrap_err(), &["changed or replaced"]);
}

#[test]
fn hive_folders_become_members() {
    let project = Project::new();
    let files = SAMPLES.iter().filter(|(name, _)| name.starts_with("hive"));
    files.for_each(|(name, content)| project.write(name, content));
    let read = |settings| read_all(&*project.source(settings), &needs(&[]));
    assert_eq!(
        texts(&read("path = 'hive'\ntypes.year = 'int'")),
        [
            r#"{"id":1,"year":2024,"city":"a/b é"}"#,
            r#"{"id":3,"year":2025,"city":"007"}"#,
            r#"{"id":2,"year":2025,"city":null}"#,
        ]
    );
    assert_eq!(
        texts(&read("path = 'hive/year=2024'")),
        [r#"{"id":1,"year":"2024","city":"a/b é"}"#]
    );

    let check =
        |types| refused(project.source(&format!("path = 'hive'\n{types}")).check(&needs(&[])));
    assert_says(check("types.city = 'int'"), &["\"a/b é\" does not fit `types.city`"]);
    assert_says(check("types.id = 'text'"), &["job.toml:5", "no folder is named like `id="]);
}

#[test]
fn a_file_that_is_cut_short_or_no_parquet_is_named() {
    let whole = &SAMPLES["small.parquet"];
    for length in [0, 3, 4, 100, whole.len() - 1] {
        assert_says(refusal("a.parquet", &whole[..length], ""), &["a.parquet is cut short"]);
    }
    assert_says(refusal("a.parquet", "id,name\n1,a\n", ""), &["is no Parquet file", "`format`"]);
}

#[test]
fn damage_anywhere_gives_an_error_or_json() {
    let (project, mut errors) = (Project::new(), 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let name = rng.choice(["small", "small", "duckdb-types", "pyarrow-types"]).unwrap();
        let mut content = SAMPLES[&format!("{name}.parquet")].clone();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..content.len());
            content[at] = if rng.bool() { rng.u8(..) } else { 0xff };
        }
        project.write("a.parquet", content);
        match try_read(&*project.source("path = 'a.parquet'")) {
            Ok(items) => {
                for item in items {
                    let Item::Record(_, text) = item else { continue };
                    assert_eq!(rillgate_model::fields::validate(text.as_bytes()), Ok(()), "{seed}");
                }
            }
            Err(failure) => {
                assert!(!failure.is_transient(), "{failure}");
                assert_says(failure, &["a.parquet"]);
                errors += 1;
            }
        }
    }
    assert!(errors > 500, "only {errors} files were refused");
}
