//! Checks that an operator fits the graph that was built for it, and the state that it is given.

use rillgate_model::state::StateDescription;
use rillgate_model::state_fit::{InputKeys, conflict, input_keys, lost_key};
use rillgate_model::{Description, Failure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lasting;
use super::seat::Seat;
use crate::wire::Writer;

/// Grows with any change in how the runner keeps state that an older one would misread.
const VERSION: u32 = 1;

/// What Flink's snapshots say of a node's state. This is a stored format.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    keys: InputKeys,
    states: Vec<StateDescription>,
}

/// A newer format may have other members, so its version is read first.
fn read(json: &[u8]) -> Result<Stored, Failure> {
    let stored: Value = serde_json::from_slice(json).map_err(lasting)?;
    if stored["version"].as_u64() > Some(VERSION.into()) {
        return Err(lasting("its state was stored by a newer Rillgate; package the job with that"));
    }
    Stored::deserialize(stored).map_err(lasting)
}

/// A secret may have had another text when the job was packaged.
pub(super) fn check_description(seat: &Seat, description: &Description) -> Result<(), Failure> {
    let mut edges = seat.plan.edges_into(seat.index);
    let own_outputs = seat.node_plan().outputs.split_last().map(|(_errors, own)| own);
    if edges.all(|edge| description.inputs.get(edge.input) == Some(&edge.declared))
        && own_outputs == Some(&description.outputs)
    {
        return Ok(());
    }
    Err(lasting("its inputs or outputs are not those that it had when it was packaged"))
}

/// Replies with what to store from now on, and for each state its name, its kind, its time to live,
/// and whether and from which version to migrate it.
pub(super) fn take_over(
    seat: &Seat,
    states: &[StateDescription],
    stored: Option<&[u8]>,
    reply: &mut Writer,
) -> Result<(), Failure> {
    let keys = input_keys(seat.plan.edges_into(seat.index));
    let today = Stored { version: VERSION, keys, states: states.to_vec() };
    let stored = stored.map(read).transpose()?;
    if let Some(why) = stored.as_ref().and_then(|stored| misfit(stored, &today)) {
        return Err(lasting(format_args!(
            "it {why}. To discard its state, rename the node and submit the job with \
             --allowNonRestoredState"
        )));
    }
    reply.bytes(serde_json::to_vec(&today).map_err(lasting)?);
    for state in states {
        let old = stored.iter().flat_map(|stored| &stored.states).find(|it| it.name == state.name);
        let version = old.map_or(state.version, |old| old.version);
        reply.bytes(&state.name).index(state.kind as usize);
        reply.number(state.time_to_live_ms.unwrap_or(0) as i64);
        reply.flag(version < state.version).index(version as usize);
    }
    Ok(())
}

fn misfit(stored: &Stored, today: &Stored) -> Option<String> {
    if let Some(key) = lost_key(&stored.keys, &today.keys) {
        return Some(format!("has state under the key {key:?}, and now has another key"));
    }
    stored.states.iter().find_map(|old| {
        let (why, remedy) = conflict(old, today.states.iter().find(|new| new.name == old.name))?;
        Some(format!("has the stored state `{}`, {why}; {remedy}", old.name))
    })
}
