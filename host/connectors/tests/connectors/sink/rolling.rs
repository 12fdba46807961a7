//! `roll` and `compression`.

use std::io::read_to_string;
use std::thread;
use std::time::Duration;

use super::written::{Written, texts_in};
use crate::support::*;

#[test]
fn the_output_of_many_checkpoints_becomes_one_file() {
    let project = Project::new();
    let sink = project.sink("path = 'out'\nroll.age = '1d'");
    let pending = prepare(&*sink, "job", 1, &["1", "2", "3"]).unwrap();
    assert!(!sink.is_due(&pending) && sink.has_output() == Some(false));
    sink.commit(&pending).unwrap();
    assert_eq!(
        project.names("out"),
        [".rillgate", "part-job-00000001-000-0000000000.2.000000.jsonl"]
    );
    assert_eq!(texts_in(&project), ["1\n2\n3\n"]);
}

#[test]
fn output_is_due_at_its_age() {
    let project = Project::new();
    let sink = project.sink("path = 'out'\nroll.age = '20ms'");
    let pending = prepare(&*sink, "job", 1, &["1"]).unwrap();
    thread::sleep(Duration::from_millis(25));
    assert!(sink.is_due(&pending));
}

#[test]
fn output_is_due_at_its_size_and_a_file_ends_there() {
    let project = Project::new();
    let sink = project.sink("path = 'out'\nroll = { size = '1KiB', age = '1d' }");
    let line = "1".repeat(255);
    let pending = prepare(&*sink, "job", 1, &[line.as_str(); 9]).unwrap();
    assert_eq!([3, 4].map(|count| sink.is_due(&pending[..count])), [false, true]);
    sink.commit(&pending).unwrap();
    assert_eq!(texts_in(&project), [4, 4, 1].map(|count| format!("{line}\n").repeat(count)));
}

#[test]
fn without_roll_each_checkpoint_publishes() {
    let project = Project::new();
    let sink = project.sink("path = 'out'\ncompression = 'gzip'");
    assert!(sink.is_due(&prepare(&*sink, "job", 1, &["1"]).unwrap()));
}

#[test]
fn text_is_compressed_and_named_for_it() {
    let gzip = Written::of("compression = 'gzip'", &["1", "{", "2"]);
    gzip.rejected(&["not valid JSON"]);
    assert_eq!(read_to_string(flate2::read::GzDecoder::new(gzip.file())).unwrap(), "1\n2\n");
    let zstd = Written::of("format = 'csv'\ncompression = 'zstd'", &[r#"{"a": 1}"#]);
    assert_eq!(zstd::decode_all(zstd.file()).unwrap(), b"a\n1\n");
    for (written, ending) in [(gzip, ".jsonl.gz"), (zstd, ".csv.zst")] {
        assert!(written.files.keys().all(|name| name.ends_with(ending)));
    }
}
