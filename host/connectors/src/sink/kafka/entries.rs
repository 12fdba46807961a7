//! Makes messages for another client to send.

use std::sync::Arc;

use rillgate_model::{Failure, Records, Reject};

use super::mapping::Mapping;
use super::topic::{Admin, Rules};
use crate::counterpart::{Shape, Take};
use crate::kafka::{Cluster, Scout};

pub(super) struct Entries {
    pub(super) cluster: Arc<Cluster>,
    pub(super) topic: String,
    pub(super) mapping: Arc<Mapping>,
    /// Asked for at the first record.
    pub(super) rules: Option<Rules>,
}

impl Shape for Entries {
    fn shape(&mut self, records: &Records, take: Take) -> Result<Vec<Reject>, Failure> {
        let rules = match self.rules {
            Some(rules) => rules,
            None => {
                // The other client would wait for a topic that is missing, or create it.
                Scout::new(&self.cluster, None)?.shape(&self.topic)?;
                *self.rules.insert(Admin::new(&self.cluster)?.rules(&self.topic)?)
            }
        };
        let mut entry = Vec::new();
        self.mapping.each_message(records, rules, |message| {
            entry.clear();
            message.encode(&mut entry);
            take("", &entry);
            Ok(())
        })
    }
}
