//! What follows from the graph as a whole.

use std::collections::BTreeSet;

use rillgate_connectors::Needs;
use rillgate_model::Edge;
use rillgate_model::settings::JobError;
use rillgate_storage::Address;

use super::Program;

pub(super) fn needs(program: &Program, node: usize, parallelism: usize) -> Needs {
    let time = program.source(node).and_then(|source| source.settings.time.as_ref());
    let readers = program.edges_from(node).filter(|(_, edge)| edge.output == 0);
    let mut fields: Vec<String> =
        readers.flat_map(|(_, edge)| edge.fields_read()).cloned().collect();
    fields.extend(time.map(|time| time.field.clone()));
    fields.sort();
    fields.dedup();
    // With a watermark that moves, a record's place in its file decides whether it is late.
    let watermark_moves =
        program.source(node).is_some_and(|source| source.settings.watermark_moves());
    Needs { fields, any_order: !watermark_moves && !order_matters(program)[node], parallelism }
}

/// For each node, whether something downstream can tell in which order it emits.
fn order_matters(program: &Program) -> Vec<bool> {
    let mut matters = vec![false; program.behaviors.len()];
    // Edges are listed in the order of their receivers, so each receiver is settled by now.
    for edge in program.edges.iter().rev() {
        matters[edge.from] |= if program.has_state(edge.to) {
            !edge.declared.any_order
        } else {
            edge.key().is_some() || matters[edge.to]
        };
    }
    matters
}

/// Refuses a `preload` input that would never end.
pub(super) fn check_preloads(program: &Program) -> Result<(), JobError> {
    // For each node, the sources that it descends from.
    let mut origins: Vec<BTreeSet<usize>> = (0..program.behaviors.len())
        .map(|node| program.source(node).map(|_| node).into_iter().collect())
        .collect();
    for edge in &program.edges {
        let inherited = origins[edge.from].clone();
        origins[edge.to].extend(inherited);
    }
    // The sources that stall, by backpressure, until a preloaded edge has ended.
    let stalled_by = |preloaded: &Edge| -> BTreeSet<usize> {
        let others = program.edges_into(preloaded.to).filter(|(_, edge)| !edge.preload);
        others.flat_map(|(_, edge)| origins[edge.from].iter().copied()).collect()
    };
    let refuse = |edge: &Edge, why: &str| {
        let node = program.node(edge.to);
        let input = &edge.declared.name;
        Err(node.spot.error(format!("{} cannot preload `{input}`: {why}", node.title())))
    };

    let mut waiting: Vec<&Edge> = program.edges.iter().filter(|edge| edge.preload).collect();
    let endless = |&node: &usize| program.source(node).is_some_and(|s| !s.connector.is_bounded());
    if let Some(edge) = waiting.iter().find(|edge| origins[edge.from].iter().any(endless)) {
        return refuse(edge, "its source has no end");
    }
    while let Some(&first) = waiting.first() {
        let stalled: BTreeSet<usize> = waiting.iter().flat_map(|edge| stalled_by(edge)).collect();
        let before = waiting.len();
        waiting.retain(|edge| !origins[edge.from].is_disjoint(&stalled));
        if waiting.len() == before {
            return refuse(
                first,
                "its source also feeds an input that waits for a preload; read \
                                  the same data through a second source",
            );
        }
    }
    Ok(())
}

/// Refuses a cycle through the file system.
pub(super) fn check_own_files(program: &Program) -> Result<(), JobError> {
    for (node, sink) in program.sinks() {
        let what = format!("the output of {}", program.node(node).title());
        sink.typical_file().iter().try_for_each(|file| program.check_unread(file, &what))?;
    }
    let metadata = program.checkpoints.join("chk-1/metadata.json");
    match metadata {
        Address::Folder(file) => program.check_unread(&file, "the job's checkpoints"),
        Address::S3 { .. } => {
            program.check_unread(metadata.to_string().as_ref(), "the job's checkpoints")
        }
        Address::Memory { .. } => Ok(()),
    }
}
