//! Shares a node's stored watermarks and records in flight among today's subtasks.

use rillgate_checkpoint::{Disagreement, InFlight, Replay, merge_in_flight};
use rillgate_model::fields::Extractor;
use rillgate_model::{Failure, Parsed, Projection, Records};

use super::Restored;
use crate::Program;
use crate::snapshot::in_flight;
use crate::task::Parcel;
use crate::topology::Topology;

/// What each subtask of `node` takes before new data.
pub(crate) fn restore_inputs(
    program: &Program,
    topology: &Topology,
    restored: &Restored,
    node: usize,
) -> Result<Vec<InFlight<Parcel>>, Failure> {
    let parallelism = topology.parallelism[node];
    let watermarks = restored.node(node).map(|stored| &stored.watermarks[..]).unwrap_or_default();
    // Every new subtask hears the watermarks of every old one, and gets its share of the records.
    let empty_lane = |&watermark: &i64| InFlight { watermark, replay: Vec::new() };
    let mut lanes: Vec<Vec<InFlight<Parcel>>> =
        vec![watermarks.iter().map(empty_lane).collect(); parallelism];
    for (old, steps) in read_steps(restored, node)?.into_iter().enumerate() {
        for step in steps {
            let (edge, records) = match step {
                Replay::Batch { edge, batch } => (edge, batch),
                Replay::Watermark(watermark) => {
                    lanes
                        .iter_mut()
                        .for_each(|new| new[old].replay.push(Replay::Watermark(watermark)));
                    continue;
                }
            };
            let mut extractor = Extractor::default();
            let projection = Projection::new(&program.edges[edge], &mut extractor);
            let parsed = Parsed::new(records, &extractor, false);
            let rows = parsed.all_rows();
            let batches = match program.edges[edge].key() {
                Some(_) => projection.by_key(&parsed, &rows, topology.key_groups, parallelism),
                None => vec![(old % parallelism, projection.whole(&parsed, &rows))],
            };
            for (new, batch) in batches {
                lanes[new][old].replay.push(Replay::Batch { edge, batch: Parcel::new(batch) });
            }
        }
    }
    let exactly_once = restored.manifest().is_some_and(|manifest| manifest.exactly_once);
    let was_keyed = restored.node(node).is_some_and(|stored| !stored.keys.is_empty());
    let rule = if was_keyed && exactly_once { Disagreement::Greatest } else { Disagreement::Least };
    Ok(lanes.into_iter().map(|lanes| merge_in_flight(lanes, rule)).collect())
}

/// The stored steps of each old subtask, with today's numbers of their edges.
fn read_steps(restored: &Restored, node: usize) -> Result<Vec<Vec<Replay<Records>>>, Failure> {
    let (Some(snapshot), Some(stored), Some(matched)) =
        (restored.snapshot(), restored.node(node), restored.matched(node))
    else {
        return Ok(Vec::new());
    };
    let Some(file) = stored.in_flight.as_ref().map(|in_flight| &in_flight.file) else {
        return Ok(Vec::new());
    };
    let bytes = snapshot.read(file)?;
    let mut lanes = in_flight::decode(&bytes, stored.watermarks.len(), matched.edges.len())
        .map_err(|error| {
            Failure::permanent(format!(
                "{} of {} is damaged: {error}",
                file.path,
                snapshot.address()
            ))
        })?;
    for step in lanes.iter_mut().flatten() {
        if let Replay::Batch { edge, .. } = step {
            *edge = matched.edges[*edge];
        }
    }
    Ok(lanes)
}
