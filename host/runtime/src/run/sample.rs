//! Reads the first records of each source, to find misspelt fields without running the job.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rillgate_connectors::{Needs, Read, Source};
use rillgate_model::fields::{Extractor, Field, similar_field};
use rillgate_model::{Failure, Parsed, Projection, Records};

use super::RunError;
use crate::Program;
use crate::journal::Journal;
use crate::monitor::{FieldNotes, FieldWatcher};

const SAMPLED_RECORDS: usize = 1000;
/// How long to wait for records that are on their way.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(10);

/// Warns of fields that the first records of `node` lack, and refuses a time field that they lack.
pub(super) fn check_fields(
    program: &Arc<Program>,
    journal: &Journal,
    node: usize,
) -> Result<(), RunError> {
    let Some(source) = program.source(node) else { return Ok(()) };
    let title = program.node(node).title();
    let first = first_records(source.connector.as_ref(), &program.needs(node, 1));
    source.connector.rest();
    let Some(records) = first.map_err(|failure| failure.within(&title))? else { return Ok(()) };

    let mut extractor = Extractor::default();
    let time = source.settings.time.as_ref().map(|time| (time, extractor.add(&time.field)));
    let edges = program.edges_from(node).filter(|(_, edge)| edge.output == 0);
    let projections: Vec<_> =
        edges.map(|(number, edge)| (number, Projection::new(edge, &mut extractor))).collect();
    let parsed = Parsed::new(records, &extractor, false);
    let mut rows = parsed.all_rows();
    rows.retain(|&row| parsed.fault(row as usize).is_none());

    if let (Some((time, column)), Some(&first)) = (time, rows.first())
        && rows.iter().all(|&row| parsed.fields.get(row as usize, column) == Field::Absent)
    {
        let (name, hint) =
            (&time.field, similar_field(parsed.records.value(first as usize), &time.field));
        let error = format!("the first records of {title} have no time field `{name}`{hint}");
        return Err(time.spot.error(error).into());
    }
    let notes = Arc::new(FieldNotes::new(program.clone(), journal.clone()));
    for (edge, projection) in projections {
        let mut watcher = FieldWatcher::new(notes.clone(), edge, projection.columns().collect());
        watcher.observe(&parsed.records, &parsed.fields, &rows);
    }
    notes.conclude();
    Ok(())
}

fn first_records(source: &dyn Source, needs: &Needs) -> Result<Option<Records>, Failure> {
    let Some(split) = source.splits(needs, Vec::new())?.into_iter().next() else { return Ok(None) };
    let (mut reader, began) = (source.open(&split, needs)?, Instant::now());
    loop {
        match reader.read(SAMPLED_RECORDS)? {
            Read::Records(records) => return Ok(Some(records)),
            Read::Delayed if began.elapsed() < PATIENCE => thread::sleep(PAUSE),
            Read::Rejected(_) | Read::Pending | Read::Delayed | Read::End => return Ok(None),
        }
    }
}
