//! Notices the slips that fail no record: a field that none has, and keys that can never match.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use rillgate_model::Records;
use rillgate_model::fields::{Field, Fields, similar_field};

use crate::Program;
use crate::journal::Journal;

/// After this many records, a job without an end stops waiting for a field and warns.
const PATIENCE: u64 = 1000;

/// The most telling value of a field so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sighting {
    Absent,
    Null,
    /// The name of its type.
    Typed(&'static str),
}

impl Sighting {
    fn of(field: Field) -> Self {
        match field {
            Field::Absent => Self::Absent,
            Field::Null => Self::Null,
            Field::Bool(_) => Self::Typed("true or false"),
            Field::Text(_) => Self::Typed("text"),
            Field::Json([b'{' | b'[', ..]) => Self::Typed("an object or a list"),
            Field::Int(_) | Field::Float(_) | Field::Json(_) => Self::Typed("a number"),
        }
    }

    fn is_final(self) -> bool {
        matches!(self, Self::Typed(_))
    }
}

/// What all subtasks have seen of the fields that each edge reads.
pub(crate) struct FieldNotes {
    program: Arc<Program>,
    journal: Journal,
    edges: Mutex<Vec<EdgeNotes>>,
    warned: Mutex<BTreeSet<String>>,
}

struct EdgeNotes {
    records: u64,
    sample: Vec<u8>,
    /// In the order of `Edge::fields_read`.
    sightings: Vec<Sighting>,
}

impl FieldNotes {
    pub(crate) fn new(program: Arc<Program>, journal: Journal) -> Self {
        let edges = program.edges.iter().map(|edge| EdgeNotes {
            records: 0,
            sample: Vec::new(),
            sightings: edge.fields_read().map(|_| Sighting::Absent).collect(),
        });
        Self { edges: Mutex::new(edges.collect()), program, journal, warned: Mutex::default() }
    }

    /// Warns of every field that no record had, at the end of a run.
    pub(crate) fn conclude(&self) {
        let edges = self.edges.lock();
        let used = edges.iter().enumerate().filter(|(_, notes)| notes.records > 0);
        used.for_each(|(edge, notes)| self.warn_of_absent(edge, notes));
    }

    /// Adds one subtask's sightings among `records` more, and answers with those of all.
    fn merge(&self, edge: usize, sightings: &mut [Sighting], records: u64, sample: &[u8]) {
        let mut edges = self.edges.lock();
        let notes = &mut edges[edge];
        if notes.records == 0 {
            notes.sample = sample.to_vec();
        }
        let mut has_news = false;
        for (all, own) in notes.sightings.iter_mut().zip(sightings) {
            if !all.is_final() && *own > *all {
                (*all, has_news) = (*own, true);
            }
            *own = *all;
        }
        let was_patient = notes.records < PATIENCE;
        notes.records += records;
        if was_patient && notes.records >= PATIENCE && !self.program.is_bounded() {
            self.warn_of_absent(edge, notes);
        }
        if has_news {
            self.warn_of_unequal_keys(edge, &edges);
        }
    }

    fn warn_of_absent(&self, number: usize, notes: &EdgeNotes) {
        let edge = &self.program.edges[number];
        let (from, to) = (self.program.node(edge.from), self.program.node(edge.to));
        let key_fields = edge.key().map_or(0, <[String]>::len);
        let fields = edge.fields_read().zip(&notes.sightings).enumerate();
        for (place, (name, _)) in fields.filter(|(_, (_, seen))| **seen == Sighting::Absent) {
            let verb = if place < key_fields { "is keyed by" } else { "reads" };
            self.warn_once(format!(
                "{} {verb} the field `{name}`, but no record from `{}` has it{}",
                to.title(),
                from.name,
                similar_field(&notes.sample, name)
            ));
        }
    }

    fn warn_of_unequal_keys(&self, number: usize, edges: &[EdgeNotes]) {
        let typed_key = |number: usize| {
            let key = self.program.edges[number].key().unwrap_or_default();
            key.iter().zip(&edges[number].sightings)
        };
        let sender = |number: usize| &self.program.node(self.program.edges[number].from).name;
        let to = self.program.edges[number].to;
        for (other, _) in self.program.edges_into(to) {
            let (first, second) = (number.min(other), number.max(other));
            for ((left, left_seen), (right, right_seen)) in typed_key(first).zip(typed_key(second))
            {
                if let (Sighting::Typed(left_type), Sighting::Typed(right_type)) =
                    (left_seen, right_seen)
                    && left_type != right_type
                {
                    self.warn_once(format!(
                        "the keys of {} differ in type, so they never match: `{left}` from `{}` is \
                         {left_type}, and `{right}` from `{}` is {right_type}",
                        self.program.node(to).title(),
                        sender(first),
                        sender(second)
                    ));
                }
            }
        }
    }

    fn warn_once(&self, message: String) {
        if self.warned.lock().insert(message.clone()) {
            self.journal.warn(message);
        }
    }
}

/// Watches what one subtask sends along one edge, until each field has shown its type.
pub(crate) struct FieldWatcher {
    notes: Arc<FieldNotes>,
    edge: usize,
    columns: Vec<usize>,
    sightings: Vec<Sighting>,
}

impl FieldWatcher {
    pub(crate) fn new(notes: Arc<FieldNotes>, edge: usize, columns: Vec<usize>) -> Self {
        Self { notes, edge, sightings: vec![Sighting::Absent; columns.len()], columns }
    }

    pub(crate) fn observe(&mut self, records: &Records, fields: &Fields, rows: &[u32]) {
        let Some(&first) = rows.first() else { return };
        if self.sightings.iter().all(|seen| seen.is_final()) {
            return;
        }
        for (&column, seen) in self.columns.iter().zip(&mut self.sightings) {
            for &row in rows {
                if seen.is_final() {
                    break;
                }
                *seen = Sighting::of(fields.get(row as usize, column)).max(*seen);
            }
        }
        let sample = records.value(first as usize);
        self.notes.merge(self.edge, &mut self.sightings, rows.len() as u64, sample);
    }
}
