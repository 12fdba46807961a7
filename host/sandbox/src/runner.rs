//! Gets rows through a guest that may fail: each row takes effect once, in order, or is blamed.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use rillgate_model::job::Limits;
use rillgate_model::{Description, Failure, Setup};

use crate::fault::{Fault, Resource};
use crate::guest::{Guest, Linked};
use crate::log::GuestLog;
use crate::search::{CallSize, Search};
use crate::{Interrupt, OpenError};

const MAX_NOTED_DISCARDS: u32 = 20;

/// Numbered rows (records, timers or stored values) that can go to a guest in any portions.
pub(crate) trait Work {
    /// Makes one call. It takes full effect, or none if there is a fault.
    fn attempt(&mut self, guest: &mut Guest, rows: Range<usize>) -> Result<(), Fault>;

    /// Deals with a row that failed alone.
    fn blame(&mut self, row: usize, cause: String) -> Result<(), Failure>;

    /// Whether the results so far should be taken away before more are made.
    fn is_full(&self) -> bool;
}

/// One operator's current instance, and all that it takes to make the next.
pub(crate) struct Runner {
    linked: Arc<Linked>,
    pub(crate) setup: Setup,
    pub(crate) limits: Limits,
    pub(crate) description: Arc<Description>,
    pub(crate) interrupt: Interrupt,
    log: GuestLog,
    /// None from a trap until the next call.
    guest: Option<Guest>,
    call_size: CallSize,
    noted_discards: u32,
}

impl Runner {
    pub(crate) fn start(
        linked: Arc<Linked>,
        setup: Setup,
        limits: Limits,
        log: GuestLog,
    ) -> Result<Self, OpenError> {
        let (guest, description) = Guest::open(&linked, &setup, limits, log.clone())?;
        let description = Arc::new(description);
        let (guest, call_size, interrupt) = (Some(guest), CallSize::new(), Interrupt::default());
        Ok(Self {
            linked,
            setup,
            limits,
            description,
            interrupt,
            log,
            guest,
            call_size,
            noted_discards: 0,
        })
    }

    /// Works through `rows`, and returns the row to go on from. That is their end, unless the work
    /// became full after at least one of them.
    pub(crate) fn run(
        &mut self,
        work: &mut dyn Work,
        rows: Range<usize>,
    ) -> Result<usize, Failure> {
        let mut search = Search::new();
        let mut next = rows.start;
        while next < rows.end && (next == rows.start || !work.is_full()) {
            let length = search.rows_from(next).min(self.call_size.rows()).min(rows.end - next);
            let offered = next..next + length;

            let mut guest = self.sound_guest()?;
            guest.interrupt_by(&self.interrupt);
            let was_fresh = guest.is_fresh();
            let outcome = work.attempt(&mut guest, offered.clone());
            let had_time_to_spare = guest.time_spent() < self.limits.call / 4;
            match &outcome {
                Ok(()) | Err(Fault::Refused { .. }) if guest.is_bloated() => {
                    self.note_discard(&"its memory has crept near `limits.memory`");
                }
                Ok(()) | Err(Fault::Refused { .. }) => self.guest = Some(guest),
                Err(Fault::Host(_)) => {}
                Err(fault) => self.note_discard(fault),
            }

            match outcome {
                Ok(()) => {
                    search.succeeded(&offered);
                    if had_time_to_spare {
                        self.call_size.was_easy(length);
                    }
                    next = offered.end;
                }
                Err(Fault::Host(failure)) => return Err(failure),
                // Earlier calls may have leaked the memory, so a new instance gets the same rows.
                Err(Fault::Overrun(Resource::Memory, _)) if !was_fresh => {}
                Err(fault) if length == 1 => {
                    work.blame(next, fault.to_string())?;
                    search.blamed();
                    next += 1;
                }
                Err(Fault::Refused { row, .. }) => search.failed(&offered, row),
                Err(Fault::Trap(_)) => search.failed(&offered, None),
                Err(Fault::Overrun(Resource::Time, _)) => {
                    search.timed_out(&offered);
                    self.call_size.lower_to(1);
                }
                Err(Fault::Overrun(Resource::Memory | Resource::Traffic, _)) => {
                    self.call_size.lower_to(length / 2);
                }
            }
        }
        Ok(next)
    }

    /// A fault that a new instance does not repeat would otherwise leave no trace.
    fn note_discard(&mut self, cause: &dyn Display) {
        if self.noted_discards < MAX_NOTED_DISCARDS {
            self.noted_discards += 1;
            self.log.note(&format!("discarded an instance: {cause}"));
        }
    }

    /// Takes the current instance, or opens a new one.
    fn sound_guest(&mut self) -> Result<Guest, Failure> {
        if let Some(guest) = self.guest.take() {
            return Ok(guest);
        }
        // It has opened with this setup before, so the cause may well pass.
        let (guest, description) =
            Guest::open(&self.linked, &self.setup, self.limits, self.log.clone()).map_err(
                |error| Failure::transient(format!("cannot replace the instance: {error}")),
            )?;
        if description != *self.description {
            return Err(Failure::permanent(
                "a new instance of the operator described itself differently from the first. Make \
                 `open` depend on nothing but its setup",
            ));
        }
        Ok(guest)
    }
}
