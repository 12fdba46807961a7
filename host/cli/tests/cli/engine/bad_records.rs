//! Input that cannot be read: the message, the exit status, `on_error`, and the way on.

use std::fs;

use serde_json::{Value, json};

use super::fixtures::{ids, lines, node_report, pairs, set, with_witness};
use super::numbering::{self, FAR_LINE};
use crate::support::Project;

/// The job fails at the line, says `why`, and goes on from its checkpoint once the line is mended.
#[track_caller]
fn assert_fails_until_mended(line: &str, why: &[&str]) {
    let project = numbering::project();
    numbering::spoil(&project, line);
    numbering::stop_early(&project);

    let ended = project.run(&[]);
    ended.exits(1).says(&[&format!("in.jsonl:{FAR_LINE}: "), "`on_error`"]).says(why);
    assert!(ended.stderr.len() < 2000, "the message is too long to read");
    assert!(!ended.stderr.contains(" out,"), "it counts uncommitted output: {}", ended.stderr);
    let report = project.report();
    assert_eq!((&report["status"], &report["restarts"]), (&json!("failed"), &json!(0)));
    assert!(report["failure"].as_str().is_some_and(|failure| failure.contains(why[0])), "{report}");

    numbering::mend(&project);
    numbering::assert_resumes(&project, &[]);
}

#[test]
fn a_malformed_line_fails_the_job_until_it_is_mended() {
    let line = r#"{"id": 5000, "key": oops}"#;
    assert_fails_until_mended(line, &["not valid JSON", "source `events`", "column 21", line]);
}

#[test]
fn a_wrong_type_fails_the_job_until_it_is_mended() {
    let line = r#"{"id": "five", "key": 2}"#;
    assert_fails_until_mended(line, &["expected an integer", "operator `number`", line]);
}

#[test]
fn a_record_past_the_size_limit_fails_the_job_until_it_is_mended() {
    let line = json!({ "id": FAR_LINE, "padding": "x".repeat(16 << 20) }).to_string();
    assert_fails_until_mended(&line, &["16 MiB", "source `events`"]);
}

#[test]
fn a_record_past_the_nesting_limit_fails_the_job_until_it_is_mended() {
    let line = format!(r#"{{"id": 1, "key": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_fails_until_mended(&line, &["nests deeper than the limit of 200 levels"]);
}

const COPY: &str = r#"
name = "copy"
parallelism = 1
sources.events = { type = "file", path = "in" }
sinks.out = { type = "file", input = "events", path = "out" }
"#;

#[test]
fn records_at_the_limits_of_size_and_nesting_pass_unchanged() {
    let project = Project::new(COPY);
    let largest = format!("\"{}\"", "x".repeat((16 << 20) - 2));
    let deepest = format!("{}1{}", r#"{"a":"#.repeat(200), "}".repeat(200));
    let input = ["{}", &largest, &deepest];
    project.write("in/events.jsonl", lines(input));
    project.run(&[]).exits(0);
    assert!(project.committed("out").lines().eq(input));
}

#[test]
fn a_csv_cell_of_the_wrong_type_is_named_by_line_and_column() {
    let project = Project::new(COPY);
    project.write("in/flights.csv", "origin,delay\nJFK,4\n\"New\nYork\",5\nEWR,NA\n");
    let types = "sources.events.types.delay=int";
    project.run(&set(&[types])).exits(1).says(&["flights.csv:5: ", "`delay`", "NA", "`nulls`"]);

    project.run(&set(&[types, "sources.events.nulls=['NA']"])).exits(0);
    assert_eq!(project.committed("out").records()[2], json!({ "origin": "EWR", "delay": null }));
}

#[test]
fn a_time_that_cannot_be_read_is_named_by_line_and_field() {
    let cases = [
        (json!({ "when": "soon" }), r#"`when` holds "soon""#),
        (json!({ "when": "01/02/2024" }), "`time.format`"),
        (json!({ "whne": "2024-01-02" }), "no time field `when`; did you mean `whne`?"),
        (json!({ "when": "2999-01-01" }), "`time.max_ahead`"),
    ];
    for (record, why) in cases {
        let project = Project::new(COPY);
        project.write("in/events.jsonl", lines([json!({ "when": "2024-01-01" }), record]));
        let time = "sources.events.time={ field = 'when', max_ahead = '1d' }";
        project.run(&set(&[time])).exits(1).says(&["events.jsonl:2: ", why]);
    }
}

#[test]
fn a_missing_file_is_a_bad_job_and_nothing_is_written() {
    let project = with_witness(numbering::JOB);
    project.run(&[]).exits(2).says(&["job.toml:5:", "in.jsonl"]);
    assert!(!project.path("out").exists() && !project.path("checkpoints").exists());
}

#[test]
fn a_half_read_file_that_goes_missing_fails_the_job_until_it_is_back() {
    let project = numbering::project();
    numbering::stop_early(&project);
    fs::remove_file(project.path("in.jsonl")).unwrap();
    project.run(&[]).exits(1).says(&["source `events`", "in.jsonl", "put it back"]);

    numbering::mend(&project);
    numbering::assert_resumes(&project, &[]);
}

/// One line that is bad for each node of the numbering job, with the cause and the letter's record.
fn spoilers() -> [(&'static str, String, &'static str, Value); 2] {
    let failing = numbering::record(FAR_LINE, Some("fail"));
    let record = serde_json::from_str(&failing).expect("JSON");
    [
        ("sources.events", "{oops".to_owned(), "not valid JSON", json!("{oops")),
        ("operators.number", failing, "told to fail", record),
    ]
}

#[test]
fn skip_counts_the_record_and_it_has_no_effect() {
    for (node, line, cause, _) in spoilers() {
        let project = numbering::project();
        numbering::spoil(&project, &line);
        let ended = project.run(&set(&[&format!("{node}.on_error=skip")]));

        ended.exits(0).says(&["in.jsonl:5000: ", cause, "1 failed record, skipped"]);
        assert_eq!(pairs(&project, "out"), numbering::expected(Some(FAR_LINE)));
        assert_eq!(project.report()["errors"], 1);
        let name = node.split_once('.').unwrap().1;
        assert!(node_report(&project, name)["first_error"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn a_dead_letter_holds_the_error_the_node_the_position_and_the_record() {
    for (node, line, cause, record) in spoilers() {
        let project = numbering::project();
        numbering::spoil(&project, &line);
        let name = node.split_once('.').unwrap().1;
        let sink =
            format!("sinks.dead={{ type = 'file', input = '{name}.errors', path = 'dead' }}");
        let ended = project.run(&set(&[&format!("{node}.on_error=dead-letter"), &sink]));

        ended.exits(0).says(&["1 failed record, sent to the output `errors`"]);
        assert_eq!(pairs(&project, "out"), numbering::expected(Some(FAR_LINE)));
        let [letter] = &project.committed("dead").records()[..] else { panic!("not one letter") };
        assert_eq!((&letter["node"], &letter["record"]), (&json!(name), &record));
        assert!(letter["error"].as_str().unwrap().contains(cause), "{letter}");
        assert!(letter["position"].as_str().unwrap().ends_with("in.jsonl:5000"), "{letter}");
    }
}

#[test]
fn a_sink_follows_on_error_for_a_record_that_is_no_json() {
    let run = |settings: &[&str]| {
        let project = with_witness(COPY);
        let records = [json!({ "id": 1, "command": "emit plain words" }), json!({ "id": 2 })];
        project.write("in/events.jsonl", lines(records));
        let relay = "operators.relay={ use = './witness.wasm', input = 'events', \
                     config = { role = 'pass', obeys = 'command' } }";
        let ended = project.run(&[set(&[relay, "sinks.out.input=relay"]), set(settings)].concat());
        (project, ended)
    };

    let (project, ended) = run(&[]);
    ended.exits(1).says(&["sink `out`", "not valid JSON", "plain words", "`format`"]);
    assert_eq!(ids(&project, "out"), [0; 0]);

    let (project, ended) = run(&["sinks.out.on_error=skip"]);
    ended.exits(0).says(&["sink `out`: 1 failed record, skipped"]);
    assert_eq!(ids(&project, "out"), [1, 2]);

    let dead = "sinks.dead={ type = 'file', input = 'out.errors', path = 'dead' }";
    let (project, ended) = run(&["sinks.out.on_error=dead-letter", dead]);
    ended.exits(0);
    assert_eq!(ids(&project, "out"), [1, 2]);
    let [letter] = &project.committed("dead").records()[..] else { panic!("not one letter") };
    assert_eq!([&letter["node"], &letter["record"]], ["out", "plain words"]);
}
