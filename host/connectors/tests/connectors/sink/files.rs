//! What sinks write when nothing goes wrong with the job.

use crate::support::*;

#[test]
fn output_appears_at_its_commit() {
    let project = Project::new();
    let sink = project.sink("path = 'deep/out'");
    sink.check().unwrap();
    assert_eq!(project.names("."), [""; 0]);

    let pending = prepare(&*sink, "job", 3, &["1", "2"]).unwrap();
    assert_eq!(sink.has_output(), Some(false));
    assert_eq!(project.output("deep/out"), [""; 0]);
    sink.commit(&pending[..1]).unwrap();
    assert_eq!(sink.has_output(), Some(true));
    assert_eq!(project.output("deep/out"), ["1\n"]);

    sink.make_durable(&pending).unwrap();
    sink.commit(&pending).unwrap();
    let names = [
        ".rillgate-job.published",
        "part-job-00000003-000-0000000000.jsonl",
        "part-job-00000003-000-0000000001.jsonl",
    ];
    assert_eq!(project.names("deep/out"), names);
}

#[test]
fn names_sort_in_the_order_of_writing() {
    let project = Project::new();
    let sink = project.sink("path = 'out'");
    let numbers: Vec<String> = (0..24).map(|number| number.to_string()).collect();
    let numbers: Vec<&str> = numbers.iter().map(String::as_str).collect();
    for (attempt, values) in (9..).zip(numbers.chunks(12)) {
        sink.commit(&prepare(&*sink, "job", attempt, values).unwrap()).unwrap();
    }
    assert_eq!(project.output("out").concat(), numbers.join("\n") + "\n");
}

#[test]
fn each_record_is_one_line_or_is_rejected() {
    let values = ["{\r\n \"a\": \"\\n\"\n}", "plain", "", "2"];
    for (settings, text_input, output, rejected) in [
        ("", false, "{ \"a\": \"\\n\"}\n2\n", &values[1..3]),
        ("", true, "plain\n\n2\n", &values[..1]),
        ("format = 'lines'", false, "plain\n\n2\n", &values[..1]),
    ] {
        let project = Project::new();
        let sink =
            project.try_sink("file", &format!("path = 'out'\n{settings}"), text_input).unwrap();
        sink.recover("job", NEXT_ATTEMPT, &[]).unwrap();
        let mut writer = sink.writer(seat("job", 1, 0)).unwrap();
        let rejects = writer.write(&records(&values)).unwrap();
        let rejects: Vec<_> = rejects.iter().map(|r| str::from_utf8(&r.value).unwrap()).collect();
        assert_eq!(rejects, rejected);
        sink.commit(&[writer.prepare().unwrap().unwrap()]).unwrap();
        assert_eq!(project.output("out"), [output]);
    }
}

#[test]
fn no_file_is_empty() {
    for delivery in ["exactly-once", "at-least-once"] {
        let project = Project::new();
        let sink = project.sink(&format!("path = 'out'\ndelivery = '{delivery}'"));
        sink.recover("job", NEXT_ATTEMPT, &[]).unwrap();
        let mut writer = sink.writer(seat("job", 1, 0)).unwrap();
        assert_eq!(writer.write(&records(&["{"])).unwrap().len(), 1);
        writer.flush().unwrap();
        assert_eq!(writer.prepare(), Ok(None));
        assert_eq!(project.names("out"), [""; 0]);
    }
}

#[test]
fn at_least_once_is_visible_when_idle() {
    let project = Project::new();
    let sink = project.sink("path = 'out'\ndelivery = 'at-least-once'");
    sink.recover("job", NEXT_ATTEMPT, &[]).unwrap();
    let mut writer = sink.writer(seat("job", 1, 0)).unwrap();
    writer.write(&records(&["1", "2"])).unwrap();
    writer.flush().unwrap();
    assert_eq!(project.output("out"), ["1\n2\n"]);

    let pending = [writer.prepare().unwrap().unwrap()];
    sink.make_durable(&pending).unwrap();
    sink.commit(&pending).unwrap();
    assert_eq!(project.names("out"), ["part-job-00000001-000-0000000000.jsonl"]);
}

#[test]
fn a_path_that_cannot_be_a_folder_is_named() {
    let project = Project::with("taken", "");
    let sink = project.sink("path = 'taken/out'");
    assert_says(sink.check().unwrap_err(), &["job.toml:4", "taken is not a folder"]);
    let failure = sink.recover("job", NEXT_ATTEMPT, &[]).unwrap_err();
    assert!(!failure.is_transient());
    assert_says(failure, &["cannot create", "taken/out"]);
}

#[test]
fn discard_takes_anything_and_has_no_settings() {
    let project = Project::new();
    assert_eq!(
        prepare(&*project.try_sink("discard", "", false).unwrap(), "job", 1, &["{"]),
        Ok(vec![])
    );
    assert_says(project.try_sink("discard", "path = 'a'", false).err().unwrap(), &["`path`"]);
}
