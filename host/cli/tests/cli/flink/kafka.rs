//! Topics, through Flink's Kafka connector.

use std::fs;

use rillgate_test_kafka::{Broker, Bytes, Message, PASSWORD, USER};
use serde_json::json;

use super::rig::{Cluster, package};
use crate::engine::fixtures::ids;
use crate::recovery::rig::{Oracle, Rig, assert_same, by_key};
use crate::support::{Process, Project};

#[test]
fn each_message_counts_once_across_a_savepoint() {
    let (cluster, broker) = (Cluster::shared(), Broker::shared());
    let (input, output, brokers) = (broker.topic(4), broker.topic(3), broker.address());
    let rig = Rig::new(&format!(
        "sources.in = {{ type = 'kafka', brokers = '{brokers}', topic = '{input}' }}\n\
         operators.ledger = {{ use = LEDGER, input = 'in', key = 'key' }}\n\
         [sinks.out]\ntype = 'kafka'\ninput = 'ledger'\nbrokers = '{brokers}'\n\
         topic = '{output}'\nmessage_key = 'key'"
    ));
    package(&rig, &["checkpoints.interval=1s"]).exits(0);
    let message = |id: u64| Message::to((id % 4) as i32, json!({ "id": id, "key": id % 16 }));

    input.produce((0..2000).map(message));
    let job = cluster.submit(&rig);
    job.wait_for("it commits", || !output.committed().is_empty());
    input.produce((2000..4000).map(message));
    let savepoint = job.stop(&rig.path("savepoints"), false);
    input.produce((4000..6000).map(message));
    let job = cluster.resume(&rig, &savepoint, Some(3));
    job.wait_for("all is committed", || output.committed().len() >= 6000);
    job.stop(&rig.path("savepoints"), false);

    let found = output.committed();
    for message in &found {
        assert_eq!(message.key, Bytes::some(message.json()["key"].to_string()));
    }
    let found = by_key(found.iter().map(Message::json).collect());
    assert_same("entries", found, by_key(Oracle::new(0..6000).entries()));
}

#[test]
fn a_source_with_an_end_reaches_it_after_a_savepoint_and_keeps_to_its_topics() {
    let (cluster, broker) = (Cluster::shared(), Broker::shared());
    let (input, other, brokers) = (broker.topic(2), broker.topic(1), broker.address());
    input.produce((0..5000).map(|id| Message::to(id % 2, json!({ "id": id }))));
    let rig = Rig::new(&format!(
        "sources.in = {{ type = 'kafka', brokers = '{brokers}', topic = '{input}', end = 'latest' }}\n\
         sinks.out = {{ type = 'file', input = 'in', path = 'out' }}"
    ));
    package(&rig, &["sources.in.rate=20", "checkpoints.interval=500ms"]).exits(0);
    let job = cluster.submit(&rig);
    job.wait_for("it commits", || rig.committed_files("out") > 0);
    let savepoint = job.stop(&rig.path("savepoints"), false);

    package(&rig, &[&format!("sources.in.topic={other}")]).exits(0);
    cluster.resume(&rig, &savepoint, None).fails_with(&["no longer names the topic"]);

    package(&rig, &[]).exits(0);
    cluster.resume(&rig, &savepoint, Some(3)).finishes();
    assert_eq!(ids(&rig, "out"), Vec::from_iter(0..5000));
}

#[test]
fn a_password_is_not_in_the_jar_but_comes_from_where_that_is_submitted() {
    let (cluster, broker) = (Cluster::shared(), Broker::shared());
    let input = broker.topic(1);
    input.produce((0..50).map(|id| Message::to(0, json!({ "id": id }))));
    let project = Project::new(&format!(
        r#"name = "secure"
checkpoints.dir = "checkpoints"
sinks.out = {{ type = "file", input = "in", path = "out" }}

[sources.in]
type = "kafka"
brokers = "{}"
topic = "{input}"
end = "latest"

[sources.in.properties]
"security.protocol" = "SASL_SSL"
"sasl.mechanism" = "SCRAM-SHA-512"
"sasl.username" = "{USER}"
"sasl.password" = {{ env = "KAFKA_PASSWORD" }}
"ssl.ca.location" = {:?}"#,
        broker.secure_address(),
        broker.certificate(),
    ));
    let mut packaging = project.command(&["flink", "package", "job.toml", "-o", "job.jar"]);
    packaging.env("KAFKA_PASSWORD", PASSWORD);
    Process::spawn(packaging).wait().exits(0);
    // Nothing in a jar is compressed.
    let jar = fs::read(project.path("job.jar")).unwrap();
    let holds = |text: &str| memchr::memmem::find(&jar, text.as_bytes()).is_some();
    assert!(holds("KAFKA_PASSWORD") && !holds(PASSWORD));

    Process::spawn(cluster.run_command(&project, &[])).wait().exits(1).says(&["KAFKA_PASSWORD"]);

    let mut submission = cluster.run_command(&project, &[]);
    submission.env("KAFKA_PASSWORD", PASSWORD);
    cluster.job_of(&Process::spawn(submission).wait()).finishes();
    assert_eq!(ids(&project, "out"), Vec::from_iter(0..50));
    assert!(!cluster.logs().contains(PASSWORD));
}
