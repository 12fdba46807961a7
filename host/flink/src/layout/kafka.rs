//! A Kafka node's properties, from librdkafka's names to those of Kafka's Java client.

use std::collections::BTreeMap;

use rillgate_connectors::counterpart::{Connection, Subscription};
use rillgate_model::MAX_RECORD_BYTES;
use rillgate_model::job::{Job, Node};
use rillgate_model::settings::JobError;
use xxhash_rust::xxh3::xxh3_64;

use super::connectors::refuse;
use super::{options, uid, uri};

type Properties = BTreeMap<String, String>;

/// The most that a broker allows by default. An outage that lasts longer loses output.
const TRANSACTION_TIMEOUT_MS: u32 = 15 * 60 * 1000;

const SAME: [&str; 13] = [
    "batch.size",
    "client.rack",
    "compression.type",
    "connections.max.idle.ms",
    "fetch.max.bytes",
    "fetch.min.bytes",
    "linger.ms",
    "max.partition.fetch.bytes",
    "metadata.max.age.ms",
    "request.timeout.ms",
    "ssl.key.password",
    "ssl.keystore.password",
    "transaction.timeout.ms",
];

const RENAMED: [(&str, &str); 4] = [
    ("client.id", "client.id.prefix"),
    ("compression.codec", "compression.type"),
    ("fetch.wait.max.ms", "fetch.max.wait.ms"),
    ("message.max.bytes", "max.request.size"),
];

/// Each with its store, its name within that, and the store's type.
const CREDENTIALS: [(&str, &str, &str, &str); 5] = [
    ("ssl.ca.location", "truststore", "location", "PEM"),
    ("ssl.ca.pem", "truststore", "certificates", "PEM"),
    ("ssl.certificate.pem", "keystore", "certificate.chain", "PEM"),
    ("ssl.key.pem", "keystore", "key", "PEM"),
    ("ssl.keystore.location", "keystore", "location", "PKCS12"),
];

pub(super) fn of_consumer(
    node: &Node,
    subscription: &Subscription,
) -> Result<Properties, JobError> {
    let mut own = vec![
        ("isolation.level", "read_committed".to_owned()),
        ("allow.auto.create.topics", "false".to_owned()),
        ("partition.discovery.interval.ms", subscription.poll_interval.as_millis().to_string()),
    ];
    own.extend(subscription.group.clone().map(|group| ("group.id", group)));
    translate(node, &subscription.connection, own)
}

pub(super) fn of_producer(node: &Node, connection: &Connection) -> Result<Properties, JobError> {
    let own = vec![
        ("transaction.timeout.ms", TRANSACTION_TIMEOUT_MS.to_string()),
        // What is too large for the topic has been set aside before the client sees it.
        ("max.request.size", (2 * MAX_RECORD_BYTES).to_string()),
    ];
    translate(node, connection, own)
}

/// A transaction stays open from one checkpoint until the next has completed.
pub(super) fn check_transaction_time(
    job: &Job,
    node: &Node,
    properties: &Properties,
) -> Result<(), JobError> {
    let timeout_ms = properties.get("transaction.timeout.ms").and_then(|ms| ms.parse().ok());
    let between = job.checkpoints.interval.max(job.checkpoints.min_pause);
    if timeout_ms.is_some_and(|timeout_ms: u128| 2 * between.as_millis() > timeout_ms) {
        return Err(refuse(node, "delivery", "exactly-once with checkpoints this far apart").help(
            "take a checkpoint at least twice per `transaction.timeout.ms`, 15 minutes by default",
        ));
    }
    Ok(())
}

/// Two sinks with one prefix would fence each other, so it tells apart two deployments of a job.
pub(super) fn transactional_prefix(
    job: &Job,
    node: &Node,
    topic: &str,
) -> Result<String, JobError> {
    let owner = [&uri(&options::location(job)?), &job.name, uid(node), topic].join("\n");
    Ok(format!("rillgate-flink-{:016x}", xxh3_64(owner.as_bytes())))
}

/// The user's properties replace the runner's `own`.
fn translate(
    node: &Node,
    connection: &Connection,
    own: Vec<(&str, String)>,
) -> Result<Properties, JobError> {
    let mut java = Properties::new();
    let mut set = |name: &str, value: &str| drop(java.insert(name.to_owned(), value.to_owned()));
    own.iter().for_each(|(name, value)| set(name, value));
    set("bootstrap.servers", &connection.brokers);
    for (name, value) in &connection.properties {
        let renamed = RENAMED.iter().find(|(old, _)| old == name).map(|(_, new)| *new);
        let credential = CREDENTIALS.iter().find(|(old, ..)| old == name);
        match (name.as_str(), renamed, credential) {
            (_, Some(new), _) => set(new, value),
            (_, _, Some((_, store, part, kind))) => {
                set(&format!("ssl.{store}.{part}"), value);
                set(&format!("ssl.{store}.type"), kind);
            }
            ("security.protocol", ..) => set(name, &value.to_uppercase()),
            ("sasl.mechanism" | "sasl.mechanisms", ..) => {
                set("sasl.mechanism", value);
                set("sasl.jaas.config", &login(value, &connection.properties));
            }
            ("sasl.username" | "sasl.password", ..) => {}
            ("ssl.endpoint.identification.algorithm", ..) => {
                set(name, if value.eq_ignore_ascii_case("none") { "" } else { value });
            }
            _ if SAME.contains(&name.as_str()) => set(name, value),
            _ => return Err(refuse(node, "properties", &format!("the property `{name}`"))),
        }
    }
    Ok(java)
}

fn login(mechanism: &str, properties: &Properties) -> String {
    let module = if mechanism == "PLAIN" { "plain.Plain" } else { "scram.Scram" };
    let [user, password] = ["sasl.username", "sasl.password"].map(|name| {
        let text = properties.get(name).map_or("", String::as_str);
        text.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n").replace('\r', r"\r")
    });
    format!(
        "org.apache.kafka.common.security.{module}LoginModule required \
         username=\"{user}\" password=\"{password}\";"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_cannot_leave_its_quotes() {
        let given = [("sasl.username", "me"), ("sasl.password", "a\" x=\"\\\n")];
        let properties = given.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        assert_eq!(
            login("PLAIN", &properties),
            r#"org.apache.kafka.common.security.plain.PlainLoginModule required username="me" password="a\" x=\"\\\n";"#
        );
    }
}
