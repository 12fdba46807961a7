//! The settings by which a node reaches its Kafka cluster.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::config::FromClientConfigAndContext;
use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Setting, Table};

use super::client::{Client, Ear, Native};
use super::properties::Properties;
use crate::Confinement;
use crate::counterpart::Connection;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_TIMEOUT: Duration = Duration::from_secs(3600);

const DEFAULTS: [(&str, &str); 5] = [
    ("client.id", "rillgate"),
    ("allow.auto.create.topics", "false"),
    ("socket.keepalive.enable", "true"),
    // A broker that is back must be found well within `timeout`.
    ("reconnect.backoff.max.ms", "1000"),
    // The linked OpenSSL does not know where this system keeps its certificates.
    ("ssl.ca.location", "probe"),
];

pub(crate) struct Cluster {
    brokers: String,
    properties: Properties,
    within: Confinement,
    /// How long it may fail to answer before that is an outage.
    pub(crate) timeout: Duration,
}

impl Cluster {
    pub(crate) const KEYS: [&str; 3] = ["brokers", "properties", "timeout"];

    pub(crate) fn read(table: Table, within: &Confinement) -> Result<Arc<Self>, JobError> {
        let properties = table.read("properties", |given| Properties::read(given, within))?;
        Ok(Arc::new(Self {
            brokers: read_brokers(table.required("brokers")?)?,
            properties: properties.unwrap_or_default(),
            within: within.clone(),
            timeout: table.read("timeout", read_timeout)?.unwrap_or(DEFAULT_TIMEOUT),
        }))
    }

    pub(crate) fn connection(&self) -> Connection {
        Connection { brokers: self.brokers.clone(), properties: self.properties.values.clone() }
    }

    /// One of the user's properties.
    pub(crate) fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name)
    }

    /// A client with these properties, where the user's do not replace them. Waits for no broker.
    pub(crate) fn connect<C>(self: &Arc<Self>, own: &[(&str, &str)]) -> Result<Client<C>, Failure>
    where
        C: Native + FromClientConfigAndContext<Ear>,
    {
        self.connect_with(own, &[])
    }

    /// As [`Self::connect`], with some `fixed` properties that replace the user's.
    pub(crate) fn connect_with<C>(
        self: &Arc<Self>,
        own: &[(&str, &str)],
        fixed: &[(&str, &str)],
    ) -> Result<Client<C>, Failure>
    where
        C: Native + FromClientConfigAndContext<Ear>,
    {
        let mut config = ClientConfig::new();
        for (name, value) in DEFAULTS.iter().chain(own) {
            config.set(*name, *value);
        }
        if self.property("ssl.ca.pem").is_some() {
            config.remove("ssl.ca.location");
        }
        self.properties.apply(config.set("bootstrap.servers", &self.brokers), &self.within)?;
        for (name, value) in fixed {
            config.set(*name, *value);
        }
        let native = config.create_with_context(Ear::default()).map_err(|error| {
            Failure::permanent(format!("the `properties` for {self} do not work: {error}"))
        })?;
        Ok(Client::new(native, self.clone()))
    }
}

impl fmt::Display for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kafka at {}", self.brokers)
    }
}

/// A list, or one text with commas.
fn read_brokers(setting: &Setting) -> Result<String, JobError> {
    let mut brokers = Vec::new();
    for item in setting.one_or_more() {
        for broker in item.text()?.split([',', ' ']).filter(|broker| !broker.is_empty()) {
            let port = broker.rsplit_once(':').map(|(_, port)| port.parse::<u16>());
            if broker.contains("://") {
                let help = "for TLS or SASL, set `security.protocol` in `properties`";
                return Err(item.error("a broker's address has no scheme").help(help));
            } else if !matches!(port, Some(Ok(1..))) || broker.contains([';', '\0']) {
                return Err(item.error("expected a host and a port, such as \"localhost:9092\""));
            }
            brokers.push(broker);
        }
    }
    if brokers.is_empty() {
        return Err(setting.error("expected at least one broker, such as \"localhost:9092\""));
    }
    Ok(brokers.join(","))
}

fn read_timeout(setting: &Setting) -> Result<Duration, JobError> {
    let allowed = Duration::from_secs(1)..=MAX_TIMEOUT;
    Some(setting.duration()?)
        .filter(|timeout| allowed.contains(timeout))
        .ok_or_else(|| setting.error("expected a duration from \"1s\" to \"1h\""))
}
