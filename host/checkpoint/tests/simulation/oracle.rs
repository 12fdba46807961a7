//! Judges a finished job against what follows from its graph and its input alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use crate::coverage::{Event, Events};
use crate::job::{Job, Role, Spread};
use crate::record::{Record, owner};
use crate::snapshot::Snapshot;

pub(crate) fn judge(job: &Job, last: &Snapshot, output: &[Record], events: &mut Events) {
    let exact = !last.may_repeat;
    // By node: what it passes on, or writes.
    let mut passed: Vec<Vec<Record>> = vec![Vec::new(); job.nodes.len()];
    for (number, split) in job.splits.iter().enumerate() {
        let read = if last.drained { last.position(number) } else { split.records.len() };
        passed[split.source].extend(&split.records[..read]);
    }
    let mut written = Vec::new();
    for (node, &role) in job.nodes.iter().enumerate() {
        let (mut keyed, mut broadcast) = (Vec::new(), Vec::new());
        for (number, edge) in job.edges_into(node) {
            for record in passed[edge.from].clone() {
                let record = record.along(number, edge.field());
                keyed.extend(edge.field().map(|field| (record.keys[field], record.id)));
                match edge.spread {
                    Spread::Broadcast => broadcast.push(record.id),
                    _ => passed[node].push(record),
                }
            }
        }
        let parts = last.parts_of(node);
        for (subtask, part) in parts.iter().enumerate() {
            let owned = keyed.iter().filter(|(key, _)| owner(*key, parts.len()) == subtask);
            compare("keyed state", part.state.keyed.clone(), owned.copied().collect(), exact);
            compare("broadcast state", part.state.broadcast.clone(), broadcast.clone(), exact);
            assert!(part.state.held.is_empty(), "a timer of node {node} never fired");
        }
        if role == Role::Sink {
            written.extend(passed[node].iter().map(|record| record.id));
        }
    }
    events.note_if(exact && !written.is_empty(), Event::JudgedExactlyOnce);
    compare("the output", output.iter().map(|record| record.id).collect(), written, exact);
    check_order(output, events);
    check_punctuality(output);
}

/// Nothing is missing, and if the result is to be `exact`, nothing is there twice or unasked.
fn compare<T: Ord + Debug>(what: &str, mut found: Vec<T>, expected: Vec<T>, exact: bool) {
    found.sort_unstable();
    if let Some(lost) = expected.iter().find(|item| found.binary_search(item).is_err()) {
        panic!("{what} lacks {lost:x?}");
    }
    if exact {
        let repeated = found.windows(2).find(|pair| pair[0] == pair[1]);
        assert!(repeated.is_none(), "{what} repeats {repeated:x?}");
        assert_eq!(found.len(), expected.len(), "{what} has records that were never read");
    }
}

/// The records of one split that share a path and its keys are first seen in the split's order.
fn check_order(output: &[Record], events: &mut Events) {
    let (mut seen, mut newest) = (BTreeSet::new(), BTreeMap::new());
    for record in output {
        let (id, is_first) = (record.id, seen.insert(record.id));
        events.note_if(!is_first, Event::RecordsRepeated);
        if is_first
            && record.in_order
            && let Some(before) = newest.insert((id.path, id.split, record.routed_by), id.position)
        {
            events.note(Event::JudgedOrder);
            assert!(before < id.position, "{id:?} is out of order: it follows {before}");
        }
    }
}

/// Only a repetition of a punctual record may come late.
fn check_punctuality(output: &[Record]) {
    let excused = output.iter().filter(|record| !(record.punctual && record.came_late));
    let excused: BTreeSet<_> = excused.map(|record| record.id).collect();
    let late = output.iter().find(|record| !excused.contains(&record.id));
    assert!(late.is_none(), "a watermark passed every copy of {late:?}");
}
