//! Which files a source reads, and what `check` says of them.

use rillgate_connectors::{Needs, Progress};

use crate::support::*;

fn ids(project: &Project, settings: &str, needs: &Needs) -> Vec<String> {
    let splits = project.source(settings).splits(needs, Vec::new()).unwrap();
    splits.into_iter().map(|split| split.id).collect()
}

#[test]
fn files_folders_and_globs() {
    let project = Project::new();
    for name in ["b.json", "a.json", "x/c.json", "x/y/d.csv", ".e.json", "_f/g.json", "[a].json"] {
        project.write(&format!("in/{name}"), "");
    }
    let list = |path| ids(&project, &format!("path = '{path}'"), &needs(&[])).join(" ");
    assert_eq!(list("in"), "[a].json a.json b.json x/c.json x/y/d.csv");
    assert_eq!(list("in/x/c.json"), "c.json");
    assert_eq!(list("in/?.json"), "a.json b.json");
    assert_eq!(list("in/**/*.json"), "[a].json a.json b.json x/c.json");
    assert_eq!(list("i*/x"), "in/x/c.json in/x/y/d.csv");
    assert_eq!(list("in/[ab].json"), "a.json b.json");
    assert_eq!(list("in/[a].json"), "[a].json");
    assert_eq!(list("in/.*.json"), ".e.json");
    assert_eq!(list(project.path("in/x/*.json").to_str().unwrap()), "c.json");
}

#[test]
fn a_file_is_cut_only_where_that_is_safe() {
    let project = Project::with("a.jsonl", "{\"a\":1}\n".repeat(8));
    project.write("b.csv", "a,b\n".repeat(16));
    project.write("c.json", format!("[{}1]", "1,\n".repeat(20)));
    let settings = "path = '.'\nsplit_size = 32";
    assert_eq!(
        ids(&project, settings, &needs(&[])),
        ["a.jsonl/@0", "a.jsonl/@32", "b.csv", "c.json"]
    );
    let ordered = Needs { any_order: false, ..needs(&[]) };
    assert_eq!(ids(&project, settings, &ordered), ["a.jsonl", "b.csv", "c.json"]);
}

#[test]
fn ordered_files_go_by_the_numbers_in_their_names_and_are_not_cut() {
    let order = [
        "app.log.10.gz",
        "app.log.2.gz",
        "app.log.1",
        "app.log",
        "day=9/a.log",
        "day=10/a.log",
        "part-02.log",
        "part-10.log",
        "web.log-20250130.gz",
        "web.log-20250131",
        "web.log",
    ];
    let project = Project::new();
    order.iter().for_each(|name| project.write(name, "1\n".repeat(50)));
    assert_eq!(ids(&project, "path = '.'\nordered = true\nsplit_size = 16", &needs(&[])), order);
}

#[test]
fn under_bytes_each_file_is_one_record() {
    let project = Project::with("in/a.bin", "\u{feff}a\r\n\0b\n");
    project.write("in/b", "");
    project.write("in/c.zip", vec![0; rillgate_model::MAX_RECORD_BYTES + 1]);
    let source = project.source("path = 'in'\nformat = 'bytes'");
    assert!(!source.is_json());
    let mut splits = source.splits(&needs(&[]), Vec::new()).unwrap();
    let items = drain(&*source, &mut splits, &needs(&[]));
    assert_eq!(texts(&items[..2]), ["\u{feff}a\r\n\0b\n", ""]);
    items[2].assert_reject(0, &["16777217 bytes", "16 MiB"]);

    let mut splits = source.splits(&needs(&[]), splits).unwrap();
    assert_eq!(drain(&*source, &mut splits, &needs(&[])), []);
    project.write("in/b", "more");
    assert_says(source.splits(&needs(&[]), splits).unwrap_err(), &["in/b has been changed"]);
}

#[test]
fn progress_counts_bytes() {
    let project = Project::with("a.txt", "1234567\n".repeat(8));
    let source = project.source("path = 'a.txt'\nsplit_size = 32");
    let mut split = source.splits(&needs(&[]), Vec::new()).unwrap().remove(1);
    assert_eq!(source.progress(&split), Some(Progress { done: 0, total: 32 }));
    let mut reader = source.open(&split, &needs(&[])).unwrap();
    reader.read(3).unwrap();
    split.position = reader.position();
    assert_eq!(source.progress(&split), Some(Progress { done: 24, total: 32 }));
}

#[test]
fn a_folder_has_the_format_of_its_files() {
    let project = Project::with("logs/a.log", "");
    project.write("data/a.csv", "");
    assert!(!project.source("path = 'logs'").is_json());
    assert!(project.source("path = 'logs'\nformat = 'json'").is_json());
    assert!(project.source("path = 'data'").is_json());
    let mixed = project.source("path = '.'").check(&needs(&[])).unwrap_err();
    assert_says(mixed, &["a.log", "plain lines", "`format`"]);
}

#[test]
fn check_points_at_the_path() {
    let project = Project::with("in/.hidden", "");
    for (path, words) in [
        ("none.csv", "there is no file or folder"),
        ("in/*.csv", "no file matches"),
        ("in", "has no files"),
        ("in/[a", "is no glob"),
        ("in/.hidden", "does not tell its format"),
    ] {
        let error = project.source(&format!("path = '{path}'")).check(&needs(&[])).unwrap_err();
        assert_says(error, &["job.toml:4", words]);
    }
}

#[test]
fn a_loop_of_links_is_an_error() {
    let project = Project::with("in/a.txt", "");
    std::os::unix::fs::symlink(project.path("in"), project.path("in/again")).unwrap();
    assert_says(project.source("path = 'in'").check(&needs(&[])).unwrap_err(), &["cannot read"]);
}

#[test]
fn files_that_are_no_text_are_named() {
    assert_says(refusal("a.jsonl", b"\xfd7zXZ\0", ""), &["neither gzip nor", "unpack"]);
    assert_says(refusal("a.csv.gz", packed("gzip", packed("gzip", "a")), ""), &["twice"]);
    assert_says(refusal("a.csv", b"PAR1\x15\x04", ""), &["Parquet"]);
    assert_says(refusal("a.csv", b"PK\x03\x04", ""), &["spreadsheet", "save it as CSV"]);
}

#[test]
fn mistaken_settings_point_at_their_line() {
    let error = |kind, settings| Project::new().try_source(kind, settings).err().unwrap();
    assert_says(error("fiel", ""), &["job.toml:3", "did you mean `file`?"]);
    assert_says(error("file", "path = 'a'\ndelimeter = ';'"), &["job.toml:5", "`delimiter`"]);
    assert_says(error("file", "path = 'a'\ntypes = { a = 'date' }"), &["job.toml:5", "\"float\""]);
    assert_says(error("file", "path = 'a'\nencoding = 'ansi'"), &["job.toml:5", "windows-1252"]);
    assert_says(error("file", "path = 'a'\ncolumns = ['a']"), &["job.toml:5", "`header_line`"]);
    assert_says(error("file", "path = 'gs://a/b'"), &["job.toml:4", "s3://bucket/prefix"]);
    assert_says(error("file", "path = 's3://a/../b'"), &["job.toml:4", "s3://bucket/prefix"]);
    assert_says(error("file", "path = 'a'\npoll_interval = '1s'"), &["job.toml:5", "`follow"]);
    assert_says(refusal("a.jsonl", "", "types = { a = 'int' }"), &["job.toml:5", "is for CSV"]);
}
