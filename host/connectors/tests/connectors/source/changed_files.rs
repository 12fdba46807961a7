//! Resuming after the input has been moved, changed or added to.

use std::fs;

use rillgate_connectors::Split;
use rillgate_model::Failure;

use crate::support::*;

const SOURCE: &str = "path = 'in'";

fn numbered(numbers: std::ops::Range<u32>) -> String {
    numbers.map(|number| format!("{number:07}\n")).collect()
}

/// Reads so many records of the first split, one at a time.
fn begin(project: &Project, count: usize) -> Vec<Split> {
    let source = project.source(SOURCE);
    let mut splits = source.splits(&needs(&[]), Vec::new()).unwrap();
    let mut reader = source.open(&splits[0], &needs(&[])).unwrap();
    (0..count).for_each(|_| drop(reader.read(1).unwrap()));
    splits[0].position = reader.position();
    splits
}

fn resume(project: &Project, splits: &mut Vec<Split>) -> Result<Vec<Item>, Failure> {
    let source = project.source(SOURCE);
    *splits = source.splits(&needs(&[]), splits.clone())?;
    Ok(drain(&*source, splits, &needs(&[])))
}

#[test]
fn a_moved_job_goes_on_and_finds_new_files() {
    let mut project = Project::with("in/b.txt", "1\n2\n");
    let mut splits = begin(&project, 1);
    project.move_elsewhere();
    project.write("in/a.txt", "3\n");
    assert_eq!(resume(&project, &mut splits).unwrap(), [record(2, "2"), record(1, "3")]);
    assert_eq!(resume(&project, &mut splits).unwrap(), []);
}

#[test]
fn only_a_finished_file_may_go() {
    let project = Project::with("in/a.txt", "1\n2\n");
    let (mut unfinished, mut finished) = (begin(&project, 1), begin(&project, 3));
    fs::remove_dir_all(project.path("in")).unwrap();
    assert_eq!(resume(&project, &mut finished).unwrap(), []);
    assert_says(resume(&project, &mut unfinished).unwrap_err(), &["a.txt", "put it back"]);
}

#[test]
fn a_change_under_the_position_is_noticed() {
    let original = numbered(0..3000);
    let project = Project::with("in/a.txt", &original);
    let splits = begin(&project, 2000);
    for (content, word) in [
        (numbered(0..1999), "truncated"),
        (String::new(), "truncated"),
        (numbered(5000..9000), "replaced"),
        (original.replace("0000003", "1000003"), "replaced"),
        (original.replace("0001000\n", ""), "replaced"),
    ] {
        project.write("in/a.txt", content);
        assert_says(
            resume(&project, &mut splits.clone()).unwrap_err(),
            &["a.txt", word, "--fresh"],
        );
        let reopened = project.source(SOURCE).open(&splits[0], &needs(&[]));
        assert_says(reopened.err().unwrap(), &[word]);
    }
}

#[test]
fn truncation_under_an_open_reader_is_noticed() {
    let project = Project::with("in/a.txt", numbered(0..3000));
    let source = project.source(SOURCE);
    let mut reader = source.open(&begin(&project, 0)[0], &needs(&[])).unwrap();
    project.write("in/a.txt", "");
    let failure = (0..3).find_map(|_| reader.read(3000).err()).unwrap();
    assert_says(failure, &["truncated from 24000 to 0 bytes"]);
}

#[test]
fn a_bad_line_ahead_may_be_mended() {
    let project = Project::with("in/a.csv", "a,b\n1,2\n3\n");
    let mut splits = begin(&project, 1);
    project.write("in/a.csv", "a,b\n1,2\n3,4\n");
    assert_eq!(resume(&project, &mut splits).unwrap(), [record(3, r#"{"a":"3","b":"4"}"#)]);
}

#[test]
fn lines_appended_to_a_finished_file_are_read() {
    let project = Project::with("in/a.txt", "1\n2");
    let mut splits = begin(&project, 3);
    project.write("in/a.txt", "1\n25\n");
    assert_says(resume(&project, &mut splits).unwrap_err(), &["last line extended"]);
    project.write("in/a.txt", "1\n2\n3\n");
    assert_eq!(resume(&project, &mut splits).unwrap(), [record(3, "3")]);
    project.write("in/a.txt", "1\n2\n3\n4\n");
    assert_eq!(resume(&project, &mut splits).unwrap(), [record(4, "4")]);
}

#[test]
fn positions_of_another_type_of_source_are_refused() {
    let project = Project::with("in/a.txt", "1\n");
    let generator = project.try_source("generator", "").unwrap();
    assert_says(
        generator.splits(&needs(&[]), begin(&project, 1)).unwrap_err(),
        &["a.txt", "--fresh"],
    );
}
