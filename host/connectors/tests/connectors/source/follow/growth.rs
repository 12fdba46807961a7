//! New files, and files that are still being written.

use super::*;

#[test]
fn new_files_and_appended_lines_are_read_with_their_line_numbers() {
    let project = Project::new();
    let mut job = Job::start(&project, "path = 'in/**/*.log'");
    job.reads(&[]);
    project.write("in/a.log", "1\n");
    project.write("in/deep/b.log", "2\n");
    project.write("in/.c.log", "hidden\n");
    job.reads(&["1", "2"]);
    project.append("in/a.log", "3\n");
    assert_eq!(job.news(), [record(2, "3")]);
    job.restore(job.snapshot());
    job.reads(&[]);
}

#[test]
fn a_half_written_line_is_waited_for() {
    let project = Project::with("a.log", "1\n2");
    let mut job = Job::start(&project, "path = 'a.log'");
    job.reads(&["1"]);
    project.append("a.log", "3\r");
    job.reads(&[]);
    job.restore(job.snapshot());
    project.append("a.log", "\n4\n");
    assert_eq!(job.news(), [record(2, "23"), record(3, "4")]);
}

#[test]
fn a_closed_object_needs_no_line_break() {
    let project = Project::with("a.jsonl", "{\"a\":1}\n{\"a\":{}");
    let mut job = Job::start(&project, "path = 'a.jsonl'");
    job.reads(&["{\"a\":1}"]);
    project.append("a.jsonl", "}");
    job.reads(&["{\"a\":{}}"]);
    project.append("a.jsonl", "\n{}");
    assert_eq!(job.news(), [record(3, "{}")]);
    project.append("a.jsonl", "junk\n[]\n");
    let items = job.news();
    items[0].assert_reject(3, &["goes on with a line"]);
    assert_eq!(items[1..], [record(4, "[]")]);
}

#[test]
fn a_file_that_is_written_a_byte_at_a_time_reads_as_the_finished_one() {
    let files: [(&str, Vec<u8>); 8] = [
        ("a.log", "\u{feff}é\r\n\r\nb\rc\n".into()),
        ("a.log", utf16("é\r\nb\n", u16::to_le_bytes)),
        ("a.csv", "Title\r\nid;text\r\n1;\"a\r\n\"\"b\"\r\n\r\n2;c\r\n".into()),
        ("a.jsonl", "\u{feff}{\"a\":\"}\"}\r\n\n{\"a\":\n{\"b\":[]}\n".into()),
        ("a.json", "[\n {\"a\": 1},\n {\n \"b\": 2},\n 34\n]\n".into()),
        ("a.json", "{\n \"a\": 1\n}\n{\n \"b\": 2\n}\n".into()),
        ("a.log.gz", packed("gzip", "a\nb")),
        ("a.log.zst", packed("zstd", "a\nb")),
    ];
    for (name, content) in files {
        let project = Project::with(name, "");
        let (mut job, mut items) = (Job::start(&project, &format!("path = '{name}'")), Vec::new());
        for &byte in &content {
            project.append(name, [byte]);
            items.extend(job.news());
        }
        assert!(items.len() >= 2);
        assert_eq!(items, read_file(name, &content, ""), "{name}");
    }
}

#[test]
fn an_archive_that_stays_cut_short_is_an_error() {
    let project = Project::with("a.log.gz", &packed("gzip", "1\n2\n")[..15]);
    let mut job = Job::start(&project, "path = '*.gz'\nformat = 'lines'");
    job.reads(&[]);
    make_old(&project, "a.log.gz");
    job.survey();
    assert_says(job.read(9, 9).unwrap_err(), &["a.log.gz is cut short"]);
}

#[test]
fn under_bytes_a_file_is_read_after_a_pause() {
    let project = Project::with("in/a", "1");
    // A stamp that is a little ahead keeps it young on a slow machine too.
    set_modified(&project, "in/a", SystemTime::now() + Duration::from_millis(1900));
    let mut job = Job::start(&project, "path = 'in'\nformat = 'bytes'");
    job.reads(&[]);
    project.append("in/a", "2");
    make_old(&project, "in/a");
    job.reads(&["12"]);
    project.write("in/a", "34");
    make_old(&project, "in/a");
    job.reads(&["34"]);
}

#[test]
fn only_a_file_that_can_grow_holds_the_watermark_until_it_is_idle() {
    let project = Project::with("in/a.jsonl", "{}\n");
    project.write("in/b.jsonl.gz", packed("gzip", "{}\n"));
    let settings = "path = 'in'\ntime.field = 't'\ntime.max_delay = '1s'";
    let mut job = Job::start(&project, settings);
    job.reads(&["{}", "{}"]);
    assert_eq!(job.holders(), ["a.jsonl/#1"]);

    let mut job = Job::start(&project, &format!("{settings}\ntime.idle = '1ms'"));
    job.reads(&["{}", "{}"]);
    std::thread::sleep(Duration::from_millis(2));
    job.reads(&[]);
    assert_eq!(job.holders(), [""; 0]);
    project.append("in/a.jsonl", "{}\n");
    job.survey();
    assert_eq!(job.holders(), ["a.jsonl/#1"]);
}

#[test]
fn a_job_may_begin_and_cease_to_follow() {
    let project = Project::with("a.log", "1234567\n".repeat(8));
    let (bounded, needs) = (project.source("path = 'a.log'\nsplit_size = 32"), needs(&[]));
    let mut splits = bounded.splits(&needs, Vec::new()).unwrap();
    assert_eq!(drain(&*bounded, &mut splits[1..], &needs).len(), 4);
    project.append("a.log", "9\n");

    let mut job = Job::start(&project, "path = 'a.log'");
    job.restore(splits);
    let items = job.news();
    assert_eq!((items.len(), &items[4]), (5, &record(9, "9")));
    project.append("a.log", "10\n");
    let mut splits = bounded.splits(&needs, job.snapshot()).unwrap();
    assert_eq!(drain(&*bounded, &mut splits, &needs), [record(10, "10")]);
}

#[test]
fn a_file_may_be_corrected_until_its_first_record_is_read() {
    let project = Project::with("a.log", "a mistake\n");
    let mut job = Job::start(&project, "path = 'a.log'");
    job.survey();
    project.write("a.log", "mended\n");
    job.reads(&["mended"]);
}

#[test]
fn a_table_keeps_the_header_and_the_delimiter_that_it_began_with() {
    let project = Project::with("a.csv", "agent\nplain\n");
    let mut job = Job::start(&project, "path = 'a.csv'");
    job.reads(&[r#"{"agent":"plain"}"#]);
    job.restore(job.snapshot());
    project.append("a.csv", "a;b\n1;2\n");
    job.reads(&[r#"{"agent":"a;b"}"#, r#"{"agent":"1;2"}"#]);
}
