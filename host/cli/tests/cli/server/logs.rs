//! A job's log, and the bounds on it and on the history.

use serde_json::{Value, json};

use super::rig::{Definition, each, list, number, text, whole_log, with_witness};

#[test]
fn the_log_is_filtered_and_paged() {
    let server = with_witness();
    let job = Definition::obeying(&server, "job", [Some("say"); 3]);
    server.deploy(&job.with("operators.witness.config.quotes", "<b>é</b>").toml());
    server.wait_for_status("job", "finished");
    let lines = |query: &str| server.read(&format!("/jobs/job/logs?{query}"))["lines"].take();
    let said = ["in confidence", "told to say \"<b>é</b>\"", "beware"];

    let all = lines("node=witness&level=debug");
    assert_eq!(each(&all, "message"), said.repeat(3));
    assert_eq!(each(&all, "level"), ["debug", "info", "warn"].repeat(3));
    assert_eq!(each(&lines("node=witness"), "message"), said[1..].repeat(3));
    assert_eq!(each(&lines("level=warn"), "message"), said[2..].repeat(3));
    assert_eq!(lines("level=error"), json!([]));
    assert_eq!(lines("")[0]["node"], Value::Null);

    let all = list(&all);
    let page = |query: String| lines(&format!("node=witness&level=debug&limit=2&{query}"));
    assert_eq!(list(&page(String::new())), &all[7..]);
    assert_eq!(list(&page(format!("after={}", all[3]["id"]))), &all[4..6]);
    assert_eq!(list(&page(format!("before={}", all[3]["id"]))), &all[1..3]);
    assert_eq!(page(format!("after={}", all[8]["id"])), json!([]));
}

#[test]
fn operators_lines_are_bounded_and_displace_none_of_the_hosts() {
    let mut server = with_witness();
    // Each subtask may log a burst of 200 lines.
    let job = Definition::obeying(&server, "job", [Some("say"); 4000])
        .with("operators.witness.key", "id")
        .with("operators.witness.parallelism", 32);
    server.deploy(&job.toml());
    server.wait_for_status("job", "finished");

    let log = whole_log(&server, "job");
    assert_eq!(log.iter().filter(|line| line["node"] == "witness").count(), 5000);
    assert!(log[0]["node"].is_null() && text(&log[0]["message"]).contains("anew"), "{}", log[0]);
    assert_eq!(list(&server.read("/jobs/job/logs")["lines"]).len(), 200);
    server.kill();
    server.restart();
    assert!(whole_log(&server, "job") == log);
}

#[test]
fn the_history_and_the_hosts_lines_are_bounded_and_the_counts_are_not() {
    let server = with_witness();
    // No barrier gets past the sleeper, and each checkpoint that fails is logged.
    let checkpoints =
        json!({ "interval": "1ms", "timeout": "1ms", "tolerable_failures": 1_000_000 });
    let job = Definition::obeying(&server, "job", [Some("sleep 3000")]);
    server.deploy(&job.with("checkpoints", checkpoints).toml());
    server.poll("1,100 checkpoints fail", "/jobs/job/checkpoints?limit=1", |checkpoints| {
        number(&checkpoints["counts"]["failed"]) >= 1100
    });
    server.post("/jobs/job/checkpoints").refuses(409, &["`checkpoints.timeout`"]);
    server.post("/jobs/job/cancel").is(200);

    let checkpoints = server.read("/jobs/job/checkpoints?limit=1000");
    let (counts, history) = (&checkpoints["counts"], list(&checkpoints["history"]));
    assert_eq!((history.len(), &checkpoints["next"]), (1000, &Value::Null));
    assert_eq!(counts["triggered"], history[0]["id"]);
    assert_eq!(counts["triggered"], number(&counts["failed"]) + number(&counts["completed"]));
    assert!(text(&history[999]["failure"]).contains("`checkpoints.timeout`"));
    server.get("/jobs/job/checkpoints/1").refuses(404, &[]);

    let log = whole_log(&server, "job");
    assert_eq!(log.iter().filter(|line| line["node"].is_null()).count(), 1000);
    assert_eq!(log[0]["message"], "falling asleep");
}
