//! The source under `rillgate run`.

use reqwest::Certificate;

use super::rig::{Client, STALLED, TOKEN, copying, ids, lines, origin, run_command, start};
use crate::manual::blocks;
use crate::support::{Api, Process, Project, wait_until};

#[test]
fn the_manuals_job_is_checked_and_takes_requests_over_tls() {
    let project = Project::new(&blocks("docs/http-source.md", "toml")[0]);
    let mut check = project.command(&["check", "job.toml"]);
    check.env("EVENTS_TOKEN", format!("{TOKEN}\n"));
    Process::spawn(check).wait().exits(0);
    assert!(!project.path(".rillgate").exists());

    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    project.write("cert.pem", identity.cert.pem());
    project.write("key.pem", identity.signing_key.serialize_pem());
    let flags = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"];
    let mut process = Process::spawn(run_command(&project, &flags));
    let trusted = vec![Certificate::from_der(identity.cert.der()).unwrap()];
    let client = Client(Api::new(&origin(&mut process), TOKEN, trusted));
    client.insist("a", &lines(0..3));
    client.0.get("/jobs").is(401);
    process.stop().exits(0).says(&["https://127.0.0.1:", "3 records in, 3 out"]);
    assert_eq!(ids(&project.committed("out")), [0, 1, 2]);
}

#[test]
fn a_start_without_a_position_reads_what_no_checkpoint_has_covered() {
    for flags in
        [&["--fresh"][..], &["--drop-state", "events"], &["--set", "checkpoints.dir=memory"]]
    {
        let project = Project::new(&copying("out".as_ref()).toml());
        let (process, client) =
            start(&project, &["--set", &format!("sources.events.rate={STALLED}")]);
        client.insist("a", &lines(0..5));
        wait_until("the first is committed", || ids(&project.committed("out")) == [0]);
        process.stop().exits(0).says(&["keeps unread records for the next start (4)"]);

        let (process, client) = start(&project, flags);
        assert_eq!(client.insist("a", &lines(0..5))["duplicate"], true);
        process.stop().exits(0);
        assert_eq!(ids(&project.committed("out")), [0, 1, 2, 3, 4], "{flags:?}");
    }
}

#[test]
fn a_snapshot_whose_log_is_elsewhere_is_refused_until_path_names_it() {
    let project = Project::new(&copying("out".as_ref()).with("checkpoints.dir", "old").toml());
    let (process, client) = start(&project, &["--savepoint", "saved"]);
    client.insist("a", &lines(0..2));
    process.stop().exits(0);

    let moved = ["--from", "saved", "--set", "checkpoints.dir=new"];
    let refused = Process::spawn(run_command(&project, &moved)).wait();
    refused.exits(1).says(&["source `events`", "set `dir`", "--drop-state events"]);
    let path = ["--set", "sources.events.dir=old/requests"];
    let (process, client) = start(&project, &[&moved[..], &path].concat());
    client.insist("a", &lines(0..2));
    client.insist("b", &lines(2..3));
    process.stop().exits(0);
    assert_eq!(ids(&project.committed("out")), [0, 1, 2]);
}

#[test]
fn an_address_with_nothing_to_serve_is_refused() {
    let job = copying("out".as_ref());
    let project = Project::new(&job.toml());
    let run = |flags| Process::spawn(run_command(&project, flags)).wait();
    run(&["--set", "sources.events={type='generator'}"]).exits(2).says(&["no `http` source"]);
}
