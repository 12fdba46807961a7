//! The `properties` of a Kafka node, which go to librdkafka.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Setting, Spot};

use crate::Confinement;

/// The Kafka properties whose values are paths.
pub const FILE_PROPERTIES: [&str; 5] = [
    "ssl.ca.location",
    "ssl.certificate.location",
    "ssl.crl.location",
    "ssl.key.location",
    "ssl.keystore.location",
];

const SECRETS: [&str; 4] =
    ["sasl.password", "ssl.key.password", "ssl.key.pem", "ssl.keystore.password"];

const OWN: &str = "Rillgate's guarantees rest on it";
const LOADS_CODE: &str = "it would run code outside the sandbox";
const NO_TOKENS: &str = "the SASL mechanisms are PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512";

/// Names, or starts of names that end in a dot, with the reasons to refuse them.
const REFUSED: [(&str, &str); 26] = [
    ("bootstrap.servers", "set `brokers`"),
    ("metadata.broker.list", "set `brokers`"),
    ("group.id", "set the source's `group`"),
    ("auto.offset.reset", "set the source's `start` and `on_missing`"),
    ("allow.auto.create.topics", "create the topic first"),
    ("acks", OWN),
    ("request.required.acks", OWN),
    ("enable.idempotence", OWN),
    ("transactional.id", OWN),
    ("delivery.report.only.error", OWN),
    ("isolation.level", OWN),
    ("enable.partition.eof", OWN),
    ("enable.auto.", OWN),
    ("auto.commit.", OWN),
    ("offset.store.", OWN),
    ("internal.", OWN),
    ("test.", OWN),
    ("log.", OWN),
    ("statistics.", "the job's metrics have the figures"),
    ("plugin.", LOADS_CODE),
    ("ssl.engine.", LOADS_CODE),
    ("ssl.providers", LOADS_CODE),
    ("sasl.kerberos.", NO_TOKENS),
    ("sasl.oauthbearer.", NO_TOKENS),
    ("enable.sasl.oauthbearer.", NO_TOKENS),
    ("https.", NO_TOKENS),
];

/// Second names of properties that have a default here, which would otherwise compete with it.
const ALIASES: [(&str, &str); 2] = [
    ("fetch.message.max.bytes", "max.partition.fetch.bytes"),
    ("queue.buffering.max.ms", "linger.ms"),
];

#[derive(Default)]
pub(super) struct Properties {
    pub(super) values: BTreeMap<String, String>,
    files: Vec<PathBuf>,
}

impl Properties {
    pub(super) fn read(setting: &Setting, within: &Confinement) -> Result<Self, JobError> {
        let mut properties = Self::default();
        properties.add_table("", setting, within)?;
        Ok(properties)
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub(super) fn apply(
        &self,
        config: &mut ClientConfig,
        within: &Confinement,
    ) -> Result<(), Failure> {
        self.files.iter().try_for_each(|file| within.check(file))?;
        config.extend(self.values.clone());
        Ok(())
    }

    /// TOML reads `sasl.username` without quotes as a table within a table.
    fn add_table(
        &mut self,
        prefix: &str,
        table: &Setting,
        within: &Confinement,
    ) -> Result<(), JobError> {
        for (key, spot, setting) in table.open_table()?.entries() {
            let name = format!("{prefix}{}", key.trim().to_lowercase());
            if setting.is_table() {
                self.add_table(&format!("{name}."), setting, within)?;
            } else {
                self.add(name, spot, setting, within)?;
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        name: String,
        spot: &Spot,
        setting: &Setting,
        within: &Confinement,
    ) -> Result<(), JobError> {
        if let Some(why) = refusal(&name) {
            return Err(spot.error(format!("the property `{name}` cannot be set")).help(why));
        }
        if SECRETS.contains(&name.as_str()) && !setting.is_secret() {
            let why = format!(
                "a job's text is stored and shown, so `{name}` must come from the environment"
            );
            return Err(spot.error(why).help("write { env = \"KAFKA_PASSWORD\" } as its value"));
        }
        let mut value = match setting.to_json() {
            scalar @ (serde_json::Value::Bool(_) | serde_json::Value::Number(_)) => {
                scalar.to_string()
            }
            _ => setting.text()?.to_owned(),
        };
        if FILE_PROPERTIES.contains(&name.as_str()) {
            let file = setting.path()?;
            within.check(&file).map_err(|failure| setting.error(failure.to_string()))?;
            value = file.to_string_lossy().into_owned();
            self.files.push(file);
        }
        match ClientConfig::new().set(&name, &value).create_native_config() {
            Err(KafkaError::ClientConfig(_, why, ..)) => return Err(spot.error(why)),
            Err(error) => return Err(setting.error(error.to_string())),
            Ok(_) => {}
        }
        let alias = ALIASES.iter().find(|(alias, _)| *alias == name);
        let name = alias.map_or(name, |(_, name)| (*name).to_owned());
        match self.values.insert(name.clone(), value) {
            Some(_) => Err(spot.error(format!("the property `{name}` is set twice"))),
            None => Ok(()),
        }
    }
}

fn refusal(name: &str) -> Option<&'static str> {
    // librdkafka takes a topic's properties with or without this prefix.
    let name = name.strip_prefix("topic.").unwrap_or(name);
    let covers =
        |refused: &str| name == refused || refused.ends_with('.') && name.starts_with(refused);
    REFUSED.iter().find(|(refused, _)| covers(refused)).map(|(_, why)| *why)
}
