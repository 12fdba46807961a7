//! gzip and Zstandard.

use rillgate_model::MAX_RECORD_BYTES;

use crate::support::*;

const KINDS: [(&str, &str); 2] = [("gzip", "gz"), ("zstd", "zst")];

fn numbered(count: u32) -> String {
    (0..count).map(|number| format!("{{\"id\":{number}}}\n")).collect()
}

#[test]
fn the_name_tells_the_format_and_the_content_the_compression() {
    for (kind, extension) in KINDS {
        let expected = [record(2, r#"{"a":"1","b":"2"}"#)];
        for name in [format!("a.csv.{extension}"), "a.CSV.GZ".into(), "a.csv".into()] {
            assert_eq!(read_file(&name, packed(kind, "a,b\n1,2\n"), ""), expected, "{name}");
        }
        assert_eq!(read_file(&format!("a.csv.{extension}"), "a,b\n1,2\n", ""), expected);
    }
}

#[test]
fn all_members_are_read() {
    for (kind, _) in KINDS {
        let members = ["a\nb", "", "c\nd\n"].map(|part| packed(kind, part)).concat();
        assert_eq!(texts(&read_file("a.txt", members, "")), ["a", "bc", "d"]);
    }
}

#[test]
fn an_archive_that_is_cut_anywhere_is_an_error() {
    for (kind, extension) in KINDS {
        let (whole, name) = (packed(kind, numbered(2000)), format!("a.jsonl.{extension}"));
        let ends = (0..20).chain((20..whole.len()).step_by(97)).chain(whole.len() - 9..whole.len());
        for length in ends {
            let project = Project::with(&name, &whole[..length]);
            let failure = try_read(&*project.source("path = '.'")).unwrap_err();
            assert!(!failure.is_transient());
            assert_says(failure, &[&name, "cut short"]);
        }
    }
}

#[test]
fn a_wrong_checksum_is_an_error() {
    let mut content = packed("gzip", numbered(2000));
    let checksum = content.len() - 6;
    content[checksum] ^= 1;
    let project = Project::with("a.jsonl.gz", content);
    assert_says(try_read(&*project.source("path = '.'")).unwrap_err(), &["a.jsonl.gz is damaged"]);
}

#[test]
fn a_job_goes_on_once_a_whole_copy_is_in_place() {
    let (content, needs) = (numbered(50_000), needs(&[]));
    let whole = packed("gzip", &content);
    let project = Project::with("a.jsonl.gz", &whole[..whole.len() / 2]);
    let source = project.source("path = '.'");
    let mut splits = source.splits(&needs, Vec::new()).unwrap();
    let (mut reader, mut items) = (source.open(&splits[0], &needs).unwrap(), Vec::new());
    while try_step(&mut *reader, 500, &mut items) == Ok(true) {
        splits[0].position = reader.position();
    }
    assert!((1..25_000).contains(&items.len()));
    project.write("a.jsonl.gz", whole);
    items.extend(drain(&*source, &mut source.splits(&needs, splits).unwrap(), &needs));
    assert!(texts(&items) == Vec::from_iter(content.lines()));
}

#[test]
fn a_line_that_expands_beyond_the_limit_is_one_bad_record() {
    let long = packed("zstd", "x".repeat(MAX_RECORD_BYTES)).repeat(2);
    let items = read_file("a.txt", [long, packed("zstd", "\nb\n")].concat(), "");
    items[0].assert_reject(1, &["33554432 bytes", "16 MiB"]);
    assert_eq!(items[1..], [record(2, "b")]);
}
