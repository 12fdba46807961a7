//! The writers of a Kafka sink's subtasks.

use std::mem;
use std::sync::Arc;

use rillgate_model::{Failure, Records, Reject};

use super::courier::Courier;
use super::mapping::Mapping;
use super::marker::{Note, Origin, Reach};
use super::topic::Rules;
use crate::{Commit, SinkWriter, Spooler};

/// Exactly-once: keeps its messages for the checkpoint.
pub(super) struct Spooling {
    pub(super) mapping: Arc<Mapping>,
    pub(super) rules: Rules,
    pub(super) spooler: Spooler,
    pub(super) origin: Origin,
    pub(super) subtask: usize,
    pub(super) reach: Reach,
}

impl SinkWriter for Spooling {
    fn write(&mut self, records: &Records) -> Result<Vec<Reject>, Failure> {
        self.mapping.each_message(records, self.rules, |message| {
            self.reach.messages += 1;
            self.spooler.push(|entry| message.encode(entry))
        })
    }

    fn flush(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    fn prepare(&mut self) -> Result<Option<Commit>, Failure> {
        let Some(spool) = self.spooler.finish()? else { return Ok(None) };
        let next = Reach { spool: self.reach.spool + 1, messages: 0 };
        let end = mem::replace(&mut self.reach, next);
        let note = Note { origin: self.origin.clone(), subtask: self.subtask, end };
        Ok(Some(Commit { note: serde_json::json!(note), spool: Some(spool) }))
    }
}

/// At-least-once: sends its messages at once, and holds a barrier until they have arrived.
pub(super) struct Sending {
    pub(super) mapping: Arc<Mapping>,
    pub(super) rules: Rules,
    pub(super) courier: Courier,
}

impl SinkWriter for Sending {
    fn write(&mut self, records: &Records) -> Result<Vec<Reject>, Failure> {
        self.mapping.each_message(records, self.rules, |message| self.courier.send(message))
    }

    fn flush(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    fn prepare(&mut self) -> Result<Option<Commit>, Failure> {
        self.courier.drain().map(|()| None)
    }
}
