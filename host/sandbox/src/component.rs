//! A compiled component, from which operators start.

use std::sync::Arc;

use rillgate_model::job::Limits;
use rillgate_model::state::StateStore;
use rillgate_model::{Description, Setup};

use crate::guest::{Guest, Linked};
use crate::log::GuestLog;
use crate::runner::Runner;
use crate::{Level, Log, Operator};

/// A compiled component. Clones share its code.
#[derive(Clone)]
pub struct Component(Arc<Linked>);

/// Why an operator did not start.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct OpenError {
    /// What went wrong.
    pub message: String,
    /// The path of the guilty setting within `config`; empty if no one setting is to blame.
    pub setting: Vec<String>,
    /// Whether its exports have the wrong types, so that no setup could start it.
    pub is_no_operator: bool,
}

impl OpenError {
    pub(crate) fn new(message: String) -> Self {
        Self { message, setting: Vec::new(), is_no_operator: false }
    }
}

impl Component {
    pub(crate) fn new(linked: Linked) -> Self {
        Self(Arc::new(linked))
    }

    /// Asks a throwaway instance for its description. What it logs is dropped.
    pub fn describe(&self, setup: &Setup, limits: Limits) -> Result<Description, OpenError> {
        let log = GuestLog::new(Arc::new(Unheard));
        Guest::open(&self.0, setup, limits, log).map(|(_, description)| description)
    }

    /// Starts one subtask's operator. Without a `state`, touching state or timers traps.
    pub fn start<S: StateStore>(
        &self,
        setup: Setup,
        limits: Limits,
        state: Option<S>,
        log: Arc<dyn Log>,
    ) -> Result<Operator<S>, OpenError> {
        let runner = Runner::start(self.0.clone(), setup, limits, GuestLog::new(log))?;
        Ok(Operator::new(runner, state))
    }
}

struct Unheard;

impl Log for Unheard {
    fn write(&self, _: Level, _: &str) {}
}
