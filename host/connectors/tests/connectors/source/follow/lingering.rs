//! A reader that stays with a file while that is being written.

use rillgate_connectors::{Read, SplitReader};

use super::*;

const LINES: u64 = 4;

/// A reader that has caught up with its file.
fn caught_up(project: &Project) -> (Job, Box<dyn SplitReader>) {
    project.write("a.jsonl", "[0]\n".repeat(LINES as usize));
    let mut job = Job::polling(project, "250ms", "path = 'a.jsonl'");
    let mut reader = job.source.open(&job.splits[0].0, &needs(&[])).unwrap();
    while job.items.len() < LINES as usize {
        assert!(try_step(&mut *reader, 100, &mut job.items).unwrap());
    }
    job.items.clear();
    (job, reader)
}

fn next(reader: &mut dyn SplitReader) -> Vec<Item> {
    let mut items = Vec::new();
    assert!(try_step(reader, 100, &mut items).unwrap());
    items
}

#[test]
fn appended_lines_need_no_survey_and_the_position_stays_true() {
    let project = Project::with("a.jsonl", "");
    let (mut job, mut reader) = caught_up(&project);
    project.append("a.jsonl", "[1]\n[2");
    assert_eq!(next(&mut *reader), [record(LINES + 1, "[1]")]);
    project.append("a.jsonl", "]\r\n{}");
    assert_eq!(next(&mut *reader), [record(LINES + 2, "[2]"), record(LINES + 3, "{}")]);
    project.append("a.jsonl", "junk\n[4]\n");
    next(&mut *reader)[0].assert_reject(LINES + 3, &["goes on with a line"]);

    job.splits[0].0.position = reader.position();
    job.restore(job.snapshot());
    assert_eq!(job.news(), [record(LINES + 4, "[4]")]);
}

#[test]
fn it_waits_while_the_file_is_fresh_and_ends_once_that_is_old() {
    let project = Project::with("a.jsonl", "");
    let (_job, mut reader) = caught_up(&project);
    // A pause of this thread makes the file old, after which the reader has ended.
    let waits = (0..5).any(|_| {
        (_, reader) = caught_up(&project);
        make_recent(&project, "a.jsonl");
        matches!(reader.read(1).unwrap(), Read::Pending)
    });
    assert!(waits);
    make_old(&project, "a.jsonl");
    assert!(matches!(reader.read(1).unwrap(), Read::End));
}

#[test]
fn a_file_that_is_emptied_and_outgrows_the_reader_is_read_from_its_start() {
    let project = Project::with("a.jsonl", "");
    let (mut job, mut reader) = caught_up(&project);
    copy_and_truncate(&project, "a.jsonl", "a.jsonl.1");
    project.append("a.jsonl", "[1]\n".repeat(2 * LINES as usize));
    assert!(matches!(reader.read(1).unwrap(), Read::End));

    make_old(&project, "a.jsonl");
    make_old(&project, "a.jsonl.1");
    job.splits[0] = (Split { position: reader.position(), ..job.splits[0].0.clone() }, true);
    job.reads(&["[1]"; 2 * LINES as usize]);
}
