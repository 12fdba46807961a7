//! The native halves of the parts of a Flink job.
//!
//! Each request starts with a verb. A slot's first says which peer to open, and for which node.

mod draft;
mod files;
mod frames;
mod inlets;
mod job;
mod messages;
mod operator;
mod outlets;
mod seat;
mod sink;
mod succession;

use std::sync::Arc;

use parking_lot::Mutex;
use rillgate_connectors::hear_warnings;
use rillgate_model::Failure;
use rillgate_sandbox::{Interrupt, Level, Log};

use self::seat::Seat;
use crate::java::Java;
use crate::wire::{Reader, Writer};

trait Peer: Send {
    fn call(&mut self, verb: &str, request: Reader, reply: &mut Writer) -> Result<(), Failure>;
}

/// What a handle stands for.
pub(crate) struct Slot {
    java: Arc<Java>,
    interrupt: Interrupt,
    opened: Mutex<Option<Opened>>,
}

struct Opened {
    seat: Arc<Seat>,
    peer: Box<dyn Peer>,
}

impl Slot {
    pub(crate) fn new(java: Java) -> Self {
        Self { java: Arc::new(java), interrupt: Interrupt::default(), opened: Mutex::default() }
    }

    /// Ends its operator's calls, now and for good.
    pub(crate) fn interrupt(&self) {
        self.interrupt.raise();
    }

    pub(crate) fn call(&self, mut request: Reader, reply: &mut Writer) -> Result<(), Failure> {
        let (verb, mut opened) = (request.text(), self.opened.lock());
        match &mut *opened {
            Some(Opened { seat, peer }) => attend(seat, || peer.call(verb, request, reply)),
            None if verb == "job" => job::submit(request, reply),
            None => {
                let seat = Arc::new(Seat::read(&mut request, self.java.clone())?);
                let peer = attend(&seat, || self.open(verb, seat.clone(), request))?;
                *opened = Some(Opened { seat, peer });
                Ok(())
            }
        }
    }

    fn open(&self, kind: &str, seat: Arc<Seat>, request: Reader) -> Result<Box<dyn Peer>, Failure> {
        Ok(match kind {
            "files" => Box::new(files::FilesPeer::open(seat)?),
            "messages" => Box::new(messages::MessagesPeer::open(seat)?),
            "operator" => Box::new(operator::OperatorPeer::open(seat, request, &self.interrupt)?),
            "sink" => Box::new(sink::SinkPeer::open(seat)?),
            "draft" => Box::new(draft::DraftPeer::open(&seat)?),
            _ => return Err(unknown(kind)),
        })
    }
}

/// Runs a node's work, so that its warnings and failures name it and hold no secret.
fn attend<T>(seat: &Arc<Seat>, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    let log = seat.clone();
    hear_warnings(move |warning| log.write(Level::Warn, warning), work).map_err(|failure| {
        failure.within(seat.node().title()).reworded(|message| seat.job.redact(message))
    })
}

fn unknown(verb: &str) -> Failure {
    lasting(format_args!("the native library has no call `{verb}` here"))
}

/// A failure that a restart would only repeat.
fn lasting(cause: impl std::fmt::Display) -> Failure {
    Failure::permanent(cause.to_string())
}
