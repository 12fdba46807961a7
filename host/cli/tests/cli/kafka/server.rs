//! Kafka jobs on a server.

use std::fs;

use rillgate_test_kafka::{Broker, PASSWORD, USER};
use serde_json::{Value, json};

use super::rig::{numbered, source};
use crate::recovery::rig::ids_of;
use crate::support::{Process, Server, wait_until};

fn copied(server: &Server) -> Vec<u64> {
    ids_of(&server.committed("out").records())
}

fn to_files(server: &Server) -> String {
    format!("[sinks.out]\ntype = 'file'\ninput = 'in'\npath = {}\n", json!(server.path("out")))
}

#[test]
fn the_status_shows_the_lag_and_a_broker_that_is_down() {
    let (broker, server) = (Broker::start(), Server::start());
    let topic = broker.topic(2);
    topic.produce([numbered(0, 0..600), numbered(1, 600..1000)].concat());
    let job = |rate: u32| {
        format!(
            "name = 'copy'\ncheckpoints.interval = '50ms'\n\
             restart = {{ attempts = 1, delay = '10ms', max_delay = '10ms' }}\n\
             {}timeout = '5s'\npoll_interval = '100ms'\nrate = {rate}\n{}",
            source(&broker, &topic),
            to_files(&server)
        )
    };
    let unread = |job: &Value| job["nodes"][0]["lag"]["unread"].as_u64();
    server.deploy(&job(1));
    server.poll("it lags", "/jobs/copy", |job| unread(job).is_some_and(|lag| lag > 900));
    server.put_job("/jobs/copy", &job(100_000)).is(200);
    server.poll("it has caught up", "/jobs/copy", |job| unread(job) == Some(0));

    broker.stop();
    let waiting = server.poll("it has outlasted its attempts", "/jobs/copy", |job| {
        job["restarts"].as_u64() > Some(1)
    });
    assert_eq!(waiting["status"], "restarting");
    let cause = waiting["last_failure"]["message"].to_string();
    assert!(cause.contains(&format!("Kafka at {}", broker.address())), "{cause}");

    broker.restart();
    topic.produce(numbered(1, 1000..1010));
    wait_until("it has copied all", || copied(&server).len() >= 1010);
    server.post("/jobs/copy/stop").is(200);
    assert_eq!(copied(&server), Vec::from_iter(0..1010));
}

#[test]
fn partitions_with_nothing_to_read_are_shared_evenly() {
    let (topic, server) = (Broker::shared().topic(4), Server::start());
    let nodes = source(Broker::shared(), &topic) + &to_files(&server);
    server.deploy(&format!("name = 'copy'\nparallelism = 2\n{nodes}"));
    server.wait_for_status("copy", "running");
    topic.produce((0..4).flat_map(|partition| numbered(partition, 0..10)));
    let job = server.poll("it has read all", "/jobs/copy", |job| job["records_in"] == 40);
    let read = [0, 1].map(|subtask| job["nodes"][0]["subtasks"][subtask]["records_in"].as_u64());
    assert_eq!(read, [Some(20); 2]);
}

#[test]
fn deploy_finds_a_certificate_beside_the_job_file_and_only_within_the_allowed_folders() {
    let (broker, mut server) = (Broker::shared(), Server::unstarted());
    server.flags.push("--allow-env=PASSWORD".to_owned());
    server.environment.push(("PASSWORD", PASSWORD.to_owned()));
    server.restart();
    let topic = broker.topic(1);
    topic.produce(numbered(0, 0..5));
    server.write("job/ca.pem", fs::read(broker.certificate()).unwrap());
    let deploy = |certificate: &str| {
        let job = format!(
            "name = 'secure'\n{}\
             [sources.in]\ntype = 'kafka'\nbrokers = '{}'\ntopic = '{topic}'\nend = 'latest'\n\
             [sources.in.properties]\n'security.protocol' = 'SASL_SSL'\n{certificate}\n\
             sasl = {{ mechanism = 'SCRAM-SHA-512', username = '{USER}', password.env = 'PASSWORD' }}",
            to_files(&server),
            broker.secure_address()
        );
        server.write("job/job.toml", job);
        let mut command = server.project.command(&["deploy", "files/job/job.toml"]);
        command.env("RILLGATE_SERVER", &server.url).env("RILLGATE_TOKEN", &server.token);
        Process::spawn(command).wait()
    };

    deploy("'ssl.ca.location' = '../../ca.pem'").exits(2).says(&["--allow-path"]);
    for spelling in ["'ssl.ca.location'", "ssl.ca.location"] {
        deploy(&format!("{spelling} = 'ca.pem'")).exits(0);
        server.wait_for_status("secure", "finished");
        assert_eq!(copied(&server), [0, 1, 2, 3, 4]);
    }
}
