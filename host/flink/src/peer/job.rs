//! Prepares a jar's job, in the process that submits it.

use rillgate_model::Failure;
use rillgate_model::settings::JobError;

use super::lasting;
use crate::wire::{Reader, Writer};
use crate::{Plan, lay_out};

/// Replies with the plan, which now has its secrets, and with the layout.
pub(super) fn submit(mut request: Reader, reply: &mut Writer) -> Result<(), Failure> {
    let mut plan: Plan = serde_json::from_slice(request.bytes()).map_err(lasting)?;
    // The lines of the job's file are not in the jar.
    let refuse = |error| lasting(JobError { spot: None, ..error });
    plan.definition.look_up_secrets().map_err(refuse)?;
    let job = plan.definition.job().map_err(refuse)?;
    let layout = lay_out(&job, &plan).map_err(|error| refuse(job.redact_error(error)))?;
    reply.bytes(serde_json::to_vec(&plan).map_err(lasting)?);
    reply.bytes(serde_json::to_vec(&layout).map_err(lasting)?);
    Ok(())
}
