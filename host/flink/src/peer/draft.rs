//! Encodes one file of a sink, for Flink's connector to store.

use std::fs::File;
use std::io::{self, Read};

use rillgate_connectors::counterpart::{Destination, Draft};
use rillgate_model::Failure;

use super::seat::Seat;
use super::{Peer, lasting, unknown};
use crate::wire::{Reader, Writer};

const CHUNK_BYTES: u64 = 1 << 20;

pub(super) struct DraftPeer {
    draft: Draft,
    finished: Option<File>,
}

impl DraftPeer {
    pub(super) fn open(seat: &Seat) -> Result<Self, Failure> {
        match seat.sink()?.counterpart().destination {
            Destination::Files { draft: Some(draft), .. } => Ok(Self { draft, finished: None }),
            _ => Err(lasting("it encodes no files")),
        }
    }

    /// Finishes the file, and replies with its next part, which is empty at its end.
    fn take(&mut self, reply: &mut Writer) -> io::Result<()> {
        let file = match &mut self.finished {
            Some(file) => file,
            None => self.finished.insert(self.draft.finish()?),
        };
        let mut chunk = Vec::new();
        file.take(CHUNK_BYTES).read_to_end(&mut chunk)?;
        reply.bytes(chunk);
        Ok(())
    }
}

impl Peer for DraftPeer {
    fn call(&mut self, verb: &str, mut request: Reader, reply: &mut Writer) -> Result<(), Failure> {
        let done = match verb {
            "push" => self.draft.push(request.bytes()),
            "take" => self.take(reply),
            _ => return Err(unknown(verb)),
        };
        done.map_err(|error| Failure::io("cannot write a temporary file", &error))
    }
}
