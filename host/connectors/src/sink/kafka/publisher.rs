//! Publishes spools in short transactions, each with a marker.

use std::time::{Duration, Instant};

use rillgate_model::Failure;

use super::courier::Courier;
use super::marker::{Marker, Origin, Pending, Reach};
use super::message::Outgoing;
use crate::versioned;

/// A transaction's size adapts within these bounds, so that it takes about [`PACE`]. That is far
/// from any timeout, even over a slow link.
const LEAST_BYTES: usize = 256 << 10;
const MOST_BYTES: usize = 256 << 20;
const PACE: Duration = Duration::from_secs(1);

/// After a failure it must be dropped, as its marker may be wrong.
pub(super) struct Publisher {
    /// It has fenced all others that could write the marker.
    courier: Courier,
    origin: Origin,
    marker: Marker,
    /// When the open transaction began, and its size.
    open: Option<(Instant, usize)>,
    budget: usize,
}

impl Publisher {
    pub(super) fn new(courier: Courier, origin: Origin, marker: Marker) -> Self {
        Self { courier, origin, marker, open: None, budget: LEAST_BYTES }
    }

    pub(super) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(super) fn into_courier(self) -> Courier {
        self.courier
    }

    /// Writes the marker of an attempt that has published nothing yet.
    pub(super) fn announce(&mut self) -> Result<(), Failure> {
        self.courier.begin()?;
        self.commit()
    }

    /// Publishes what the marker does not cover.
    pub(super) fn publish(&mut self, pending: &[Pending]) -> Result<(), Failure> {
        for (note, spool) in pending {
            let published = self.marker.count(note);
            if published == note.end.messages {
                continue;
            }
            let mut reach = Reach { messages: 0, ..note.end };
            spool.each_entry(|entry| {
                reach.messages += 1;
                if reach.messages > published && self.send(&Outgoing::decode(entry)?)? {
                    self.marker.published.insert(note.subtask, reach);
                    self.commit()?;
                }
                Ok(())
            })?;
            if reach != note.end {
                return Err(Failure::permanent(format!(
                    "the checkpoint holds {} messages of subtask {}, and should hold {}",
                    reach.messages, note.subtask, note.end.messages
                )));
            }
            self.marker.published.insert(note.subtask, reach);
        }
        if self.open.is_some() { self.commit() } else { Ok(()) }
    }

    /// Returns whether the transaction is full.
    #[inline]
    fn send(&mut self, message: &Outgoing) -> Result<bool, Failure> {
        let (_, bytes) = match &mut self.open {
            Some(open) => open,
            None => self.courier.begin().map(|()| self.open.insert((Instant::now(), 0)))?,
        };
        self.courier.send(message)?;
        *bytes += message.size();
        Ok(*bytes >= self.budget)
    }

    fn commit(&mut self) -> Result<(), Failure> {
        let (key, value) = (self.origin.key(), versioned::encode(&self.marker)?);
        let (key, value) = (Some(key.as_bytes().into()), Some(value[..].into()));
        let marker = Outgoing { key, value, headers: Vec::new() };
        self.courier.send_to(&self.origin.progress_topic, Some(0), &marker)?;
        self.courier.commit()?;
        match self.open.take().map(|(began, bytes)| (began.elapsed(), bytes)) {
            Some((took, _)) if took > 2 * PACE => self.budget = (self.budget / 2).max(LEAST_BYTES),
            Some((took, bytes)) if took < PACE / 2 && bytes >= self.budget => {
                self.budget = (self.budget * 4).min(MOST_BYTES);
            }
            _ => {}
        }
        Ok(())
    }
}
