//! The timers that a call sets and deletes.

use rillgate_model::Failure;
use rillgate_model::state::{Clock, Picked, StateStore};

use super::{Transaction, check_keys, check_parallel, no_store};
use crate::fault::Fault;

#[derive(Clone, Copy)]
pub(crate) enum TimerVerb {
    Set,
    Delete,
}

pub(super) struct TimerChange {
    verb: TimerVerb,
    clock: Clock,
    indexes: Vec<u32>,
    times: Vec<i64>,
}

impl Transaction {
    pub(crate) fn change_timers(
        &mut self,
        verb: TimerVerb,
        clock: Clock,
        indexes: Vec<u32>,
        times: Vec<i64>,
    ) -> Result<(), Fault> {
        let keys = self.scope.keys.as_deref();
        let keys =
            keys.ok_or_else(|| Fault::misuse("used timers for an input that has no `key`"))?;
        self.store.as_ref().ok_or_else(no_store)?;
        check_parallel((indexes.len(), "keys"), (times.len(), "times"))?;
        let bytes = check_keys(keys, &indexes)?;
        self.charge_write(indexes.len(), bytes)?;
        self.timers.push(TimerChange { verb, clock, indexes, times });
        Ok(())
    }

    pub(super) fn replay_timers(&self, store: &mut dyn StateStore) -> Result<(), Failure> {
        let Some(keys) = self.scope.keys.as_deref() else { return Ok(()) };
        self.timers.iter().try_for_each(|TimerChange { verb, clock, indexes, times }| match verb {
            TimerVerb::Set => store.set_timers(*clock, Picked { keys, indexes }, times),
            TimerVerb::Delete => store.delete_timers(*clock, Picked { keys, indexes }, times),
        })
    }
}
