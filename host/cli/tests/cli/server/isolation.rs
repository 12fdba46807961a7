//! Guests that misbehave beside a healthy job.

use std::thread;

use serde_json::json;

use super::rig::{Books, Definition, ledger, number, text, wait_for_log, whole_log, with_witness};
use crate::support::Server;

#[test]
fn failing_guests_end_their_own_jobs_only() {
    let server = with_witness();
    server.upload("ledger", &ledger());
    let healthy = Books::new(&server, "healthy").deploy(&server);
    let cases = [
        ("fail", "told to fail"),
        ("trap", "the operator trapped"),
        ("recurse", "stack limit"),
        ("grow", "`limits.memory`"),
        ("loop", "`limits.call`"),
    ];
    for (command, _) in cases {
        let job = Definition::obeying(&server, command, [None, Some(command)]);
        let job = job.with("operators.witness.limits.memory", "16MiB");
        let limit = if command == "loop" { "1s" } else { "1h" };
        server.deploy(&job.with("operators.witness.limits.call", limit).toml());
    }

    for (name, cause) in cases {
        let job = server.wait_for_status(name, "failed");
        let message = text(&job["last_failure"]["message"]);
        assert!(message.contains(cause) && message.contains(".jsonl:2"), "{message}");
        assert_eq!(job["restarts"], 0);
        let log = whole_log(&server, name);
        let mut errors = log.iter().filter(|line| line["level"] == "error");
        assert!(errors.any(|line| text(&line["message"]).contains(cause)), "{log:?}");
    }
    Definition::obeying(&server, "trap", [None, None]);
    server.post("/jobs/trap/start").is(200);
    assert_eq!(server.wait_for_status("trap", "finished")["records_out"], 2);
    healthy.assert_exact(&server);
    assert_eq!(server.job("healthy")["restarts"], 0);
}

/// Deploys a job whose guest is in a call that may take an hour.
fn get_stuck(server: &Server, name: &str, command: &str) {
    server.deploy(&Definition::obeying(server, name, [Some(command)]).toml());
    wait_for_log(server, name, if command == "loop" { "going round" } else { "falling asleep" });
}

#[test]
fn a_guest_that_never_returns_holds_up_nothing_else_and_can_be_cancelled() {
    let server = with_witness();
    server.upload("ledger", &ledger());
    for (name, command) in [("spinning", "loop"), ("sleeping", "sleep 3000")] {
        get_stuck(&server, name, command);
    }

    Books::new(&server, "healthy").deploy(&server).assert_exact(&server);

    for name in ["spinning", "sleeping"] {
        assert_eq!(server.job(name)["status"], "running");
        let job = server.post(&format!("/jobs/{name}/cancel")).is(200).json();
        assert_eq!(job["status"], "stopped");
        assert_eq!(number(&job["errors"]), 0);
        server.delete(&format!("/jobs/{name}")).is(204);
    }
}

#[test]
fn a_cancel_interrupts_a_stop_or_an_upgrade_that_is_stuck() {
    let server = with_witness();
    let api = &*server;
    for name in ["stop", "upgrade"] {
        get_stuck(&server, name, "sleep 3000");
        thread::scope(|scope| {
            let stuck = scope.spawn(|| match name {
                "stop" => api.post("/jobs/stop/stop"),
                _ => api.put("/jobs/upgrade?parallelism=2"),
            });
            api.wait_for_status(name, "stopping");
            api.post(&format!("/jobs/{name}/cancel")).is(200);
            let answer = stuck.join().unwrap();
            assert!(
                answer.status == 409 || (name, answer.status) == ("stop", 200),
                "{}",
                answer.text
            );
        });
        let job = server.job(name);
        assert!(job["status"] == "stopped" && job["revision"] == 1, "{job}");
    }
}

#[test]
fn a_failure_that_may_pass_restarts_the_job_and_a_stop_ends_the_wait() {
    let server = with_witness();
    let job = Definition::obeying(&server, "shaky", [Some("sleep 3000")])
        .with(
            "checkpoints",
            json!({
                "interval": "50ms", "timeout": "1ms", "tolerable_failures": 0,
            }),
        )
        .with("restart.strategy", "fixed");
    server.deploy(&job.with("restart.delay", "1h").toml());
    let waiting = server.wait_for_status("shaky", "restarting");
    assert!(text(&waiting["last_failure"]["message"]).contains("`checkpoints.timeout`"));
    server.post("/jobs/shaky/stop").is(200);
    server.delete("/jobs/shaky").is(204);

    server.deploy(&job.with("restart.delay", "1ms").with("restart.attempts", 2).toml());
    assert_eq!(server.wait_for_status("shaky", "failed")["restarts"], 2);
    wait_for_log(&server, "shaky", "Restarting");
}
