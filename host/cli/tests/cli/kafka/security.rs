//! TLS and SASL.

use std::fs;

use rillgate_test_kafka::{Broker, Message, PASSWORD, USER};

use super::rig::numbered;
use crate::recovery::rig::ids_of;
use crate::support::{Process, Project};

#[test]
fn a_job_reads_and_writes_over_tls_with_a_password_from_the_environment() {
    let broker = Broker::shared();
    let (input, output) = (broker.topic(1), broker.topic(1));
    input.produce(numbered(0, 0..50));
    let connection = format!(
        r#"type = "kafka"
brokers = "{}"
properties."security.protocol" = "SASL_SSL"
properties.sasl.mechanism = "SCRAM-SHA-512"
properties.sasl.username = "{USER}"
properties."sasl.password" = {{ env = "KAFKA_PASSWORD" }}
properties."ssl.ca.location" = "ca.pem""#,
        broker.secure_address()
    );
    let project = Project::new(&format!(
        "name = 'secure'\ncheckpoints.dir = 'checkpoints'\n\
         [sources.in]\n{connection}\ntopic = '{input}'\nend = 'latest'\n\
         [sinks.out]\n{connection}\ntopic = '{output}'\ninput = 'in'\n"
    ));
    let run = |password: &str| {
        let mut command = project.run_command(&[]);
        command.env("KAFKA_PASSWORD", password);
        let ended = Process::spawn(command).wait();
        assert!(!ended.stderr.contains(password), "{}", ended.stderr);
        ended
    };

    let stranger = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    project.write("ca.pem", stranger.cert.pem());
    run(PASSWORD).exits(1).says(&["certificate verify failed"]);

    project.write("ca.pem", fs::read(broker.certificate()).unwrap());
    run("not-the-password").exits(1).says(&["source `in`", "invalid credentials"]);

    run(PASSWORD).exits(0);
    let copied = Vec::from_iter(output.committed().iter().map(Message::json));
    assert_eq!(ids_of(&copied), Vec::from_iter(0..50));
}
