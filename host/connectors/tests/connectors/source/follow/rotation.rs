//! Files that are rotated, replaced, truncated and removed.

use std::time::Instant;

use super::*;

/// Runs `test` on a job that has read `1` and `2` from `app.log`, once with a `path` that names
/// the rotated files too and once with one that does not.
fn after_two_lines(test: impl Fn(&Project, &mut Job)) {
    for path in ["app.log", "app.log*"] {
        let project = Project::with("app.log", "1\n2\n");
        let mut job = Job::start(&project, &format!("path = '{path}'"));
        job.reads(&["1", "2"]);
        test(&project, &mut job);
    }
}

#[test]
fn a_renamed_file_is_read_to_its_end_before_its_successor() {
    after_two_lines(|project, job| {
        project.append("app.log", "3\n");
        project.rename("app.log", "app.log.1");
        project.write("app.log", "1\n2\n4\n");
        job.reads(&["3", "1", "2", "4"]);
        project.append("app.log.1", "5\n");
        job.reads(&["5"]);
    });
}

#[test]
fn copy_and_truncate_loses_and_repeats_nothing() {
    after_two_lines(|project, job| {
        project.append("app.log", "3\n");
        copy_and_truncate(project, "app.log", "app.log.1");
        project.append("app.log", "4\n5\n6\n7\n");
        job.reads(&["3", "4", "5", "6", "7"]);
    });
}

#[test]
fn lines_that_were_read_between_the_copy_and_the_truncation_do_not_make_the_copy_new() {
    after_two_lines(|project, job| {
        project.write("app.log.1", "1\n2\n");
        make_recent(project, "app.log.1");
        project.append("app.log", "3\n");
        job.reads(&["3"]);
        project.write("app.log", "4\n");
        job.reads(&["4"]);
        job.restore(job.snapshot());
        job.reads(&[]);
    });
}

#[test]
fn a_rotated_file_is_known_again_once_it_is_compressed() {
    after_two_lines(|project, job| {
        project.rename("app.log", "app.log.1");
        job.reads(&[]);
        project.append("app.log.1", "3\n");
        compress(project, "app.log.1");
        make_recent(project, "app.log.1.gz");
        job.survey();
        remove(project, "app.log.1");
        job.reads(&["3"]);
    });
}

#[test]
fn rotations_while_the_job_is_down_are_all_read_in_order() {
    after_two_lines(|project, job| {
        let snapshot = job.snapshot();
        remove(project, "app.log");
        project.write("app.log.3.gz", packed("gzip", "1\n2\n3\n"));
        project.write("app.log.2.gz", packed("gzip", "4\n"));
        project.write("app.log.1", "5\n");
        project.write("app.log", "6\n");
        ["app.log.1", "app.log.2.gz"].iter().for_each(|name| make_recent(project, name));
        job.restore(snapshot);
        job.reads(&["3", "4", "5", "6"]);
    });
}

#[test]
fn what_was_rotated_before_the_first_start_is_read_only_if_the_path_names_it() {
    let project = Project::with("app.log.1", "1\n");
    project.write("app.log", "2\n");
    Job::start(&project, "path = 'app.log'").reads(&["2"]);
    Job::start(&project, "path = 'app.log*'").reads(&["1", "2"]);
}

#[test]
fn a_longer_version_under_the_same_name_goes_on_and_another_file_starts_anew() {
    after_two_lines(|project, job| {
        project.write(".new", "1\n2\n3\n");
        project.rename(".new", "app.log");
        job.reads(&["3"]);
        project.write("app.log", "a\nb\nc\nd\n");
        assert_eq!(
            job.news(),
            [1, 2, 3, 4].map(|line| record(line, &"abcd"[line as usize - 1..][..1]))
        );
    });
}

#[test]
fn a_change_in_what_was_read_is_a_bad_record_before_anything_repeats() {
    for content in ["1\n", "1\nx\n3\n"] {
        after_two_lines(|project, job| {
            project.write("app.log", content);
            let items = job.news();
            items[0].assert_reject(0, &["starts as before", "would repeat"]);
            assert_eq!(texts(&items[1..]), Vec::from_iter(content.lines()));
            job.restore(job.snapshot());
            job.reads(&[]);
        });
    }
}

#[test]
fn a_file_that_goes_with_bytes_unread_is_a_bad_record_unless_it_is_put_back() {
    after_two_lines(|project, job| {
        project.append("app.log", "3\n");
        job.survey();
        let snapshot = job.snapshot();
        remove(project, "app.log");
        let [loss] = &job.news()[..] else { panic!("not one item") };
        loss.assert_reject(0, &["removed with 2 bytes unread"]);
        project.write("app.log", "1\n2\n3\n");
        job.restore(snapshot);
        job.reads(&["3"]);
    });
}

#[test]
fn an_open_reader_never_goes_on_in_what_was_written_after_a_truncation() {
    let lines = |letter| String::from_iter((0..5000).map(|number| format!("{letter}{number}\n")));
    let project = Project::with("app.log", lines('a'));
    let mut job = Job::start(&project, "path = 'app.log'");
    let mut reader = job.source.open(&job.splits[0].0, &needs(&[])).unwrap();
    step(&mut *reader, 10, &mut job.items);
    copy_and_truncate(&project, "app.log", "app.log.1");
    project.append("app.log", lines('b'));
    while step(&mut *reader, 10, &mut job.items) {}
    job.splits[0].1 = true;
    assert!(texts(&job.news()) == Vec::from_iter((lines('a') + &lines('b')).lines()));
}

#[test]
fn in_time_a_rotated_file_gives_its_last_line_and_a_removed_one_is_forgotten() {
    let project = Project::with("in/app.jsonl", "{}\n{\"a\":");
    project.write("in/other.jsonl", "1\n");
    let mut job = Job::start(&project, "path = 'in'\ntime = { field = 't', max_delay = '1s' }");
    job.reads(&["{}", "1"]);
    project.rename("in/app.jsonl", "in/app.jsonl.1");
    project.write("in/app.jsonl", "");
    remove(&project, "in/other.jsonl");
    let (began, mut items) = (Instant::now(), job.news());
    while items.is_empty() || job.splits.len() > 2 {
        assert!(began.elapsed().as_secs() < 240, "{items:?} {:?}", job.splits);
        std::thread::sleep(Duration::from_millis(100));
        items.extend(job.news());
    }
    assert_eq!(items, [record(2, "{\"a\":")]);
    assert_eq!(job.holders(), ["app.jsonl/#2"]);
}

#[test]
fn a_folder_that_is_away_or_empty_for_long_is_not_read_again() {
    let mut jobs = [false, true].map(|leaves_a_mount_point| {
        let project = Project::with("in/a.log", "1\n");
        let mut job = Job::start(&project, "path = 'in'");
        job.reads(&["1"]);
        project.rename("in", "away");
        if leaves_a_mount_point {
            fs::create_dir(project.path("in")).unwrap();
        }
        job.reads(&[]);
        (project, job)
    });
    std::thread::sleep(Duration::from_millis(5100));
    for (project, job) in &mut jobs {
        job.reads(&[]);
        project.append("away/a.log", "2\n");
        project.rename("away", "in");
        job.reads(&["2"]);
    }
}
