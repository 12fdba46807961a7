//! Reads messages that another client has fetched.

use std::sync::Arc;

use rillgate_model::RecordsBuilder;
use rillgate_model::time::NO_TIME;

use super::envelope::Envelope;
use crate::Read;
use crate::counterpart::{Fetched, Header};
use crate::kafka::{MessageParts, Partition};

pub(super) fn read(envelope: &Envelope, message: &Fetched) -> Read {
    let partition = Partition { topic: message.topic.to_owned(), number: message.partition };
    let (mut value, mut records) = (Vec::new(), RecordsBuilder::default());
    if let Err(cause) = envelope.write(&partition, message, &mut value) {
        return Read::Rejected(Envelope::reject(&partition, message, cause));
    }
    records.push(&value, NO_TIME);
    Read::Records(records.take().read_at(Arc::new(partition), vec![message.offset as u64]))
}

impl<'a> MessageParts<'a> for &Fetched<'a> {
    fn offset(self) -> i64 {
        self.offset
    }

    fn timestamp(self) -> Option<i64> {
        self.timestamp
    }

    fn key(self) -> Option<&'a [u8]> {
        self.key
    }

    fn value(self) -> Option<&'a [u8]> {
        self.value
    }

    fn headers(self) -> Result<Vec<Header<'a>>, String> {
        Ok(self.headers.clone())
    }
}
