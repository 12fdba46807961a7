//! Which node a peer serves.

use std::sync::Arc;

use rillgate_connectors::{Sink, Source};
use rillgate_model::Failure;
use rillgate_model::job::{Job, Node};
use rillgate_sandbox::{Level, Log};

use super::lasting;
use crate::java::Java;
use crate::wire::{Reader, Writer};
use crate::{NodePlan, Plan};

pub(super) struct Seat {
    pub(super) plan: Plan,
    pub(super) job: Job,
    pub(super) index: usize,
    pub(super) java: Arc<Java>,
}

impl Seat {
    pub(super) fn read(request: &mut Reader, java: Arc<Java>) -> Result<Self, Failure> {
        let plan: Plan = serde_json::from_slice(request.bytes()).map_err(lasting)?;
        let job = plan.definition.job().map_err(lasting)?;
        Ok(Self { plan, job, index: request.index(), java })
    }

    pub(super) fn node(&self) -> &Node {
        &self.job.nodes[self.index]
    }

    pub(super) fn node_plan(&self) -> &NodePlan {
        &self.plan.nodes[self.index]
    }

    pub(super) fn source(&self) -> Result<Box<dyn Source>, Failure> {
        self.plan.source(&self.job, self.index).map_err(lasting)
    }

    pub(super) fn sink(&self) -> Result<Box<dyn Sink>, Failure> {
        self.plan.sink(&self.job, self.index).map_err(lasting)
    }
}

impl Log for Seat {
    fn write(&self, level: Level, message: &str) {
        let line = format!("{}: {}", self.node().title(), self.job.redact(message));
        let mut request = Writer::default();
        // A failure here is thrown when the call ends.
        self.java.ask(request.bytes("log").index(level as usize).bytes(line)).ok();
    }
}
