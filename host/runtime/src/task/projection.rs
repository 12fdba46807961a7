//! From records to batches: parse once, then give each edge its key and its fields.

use rillgate_model::fields::{Extractor, Fields};
use rillgate_model::key::{Key, KeyGroups, Keys, write_key};
use rillgate_model::{Batch, Records, Unreadable};

use crate::program::Edge;

/// The records of one output, with every field that any of its edges reads.
pub(crate) struct Parsed {
    pub(crate) records: Records,
    pub(crate) fields: Fields,
    pub(crate) unreadable: Vec<Unreadable>,
}

impl Parsed {
    /// Leaves the records unread if no field is wanted, unless they must be validated.
    pub(crate) fn new(records: Records, extractor: &Extractor, validate: bool) -> Self {
        let wanted = validate || !extractor.paths().is_empty();
        let (fields, unreadable) =
            if wanted { extractor.extract(&records) } else { Default::default() };
        Self { records, fields, unreadable }
    }

    pub(crate) fn all_rows(&self) -> Vec<u32> {
        (0..self.records.len() as u32).collect()
    }

    /// Why a row could not be read.
    #[inline]
    pub(crate) fn fault(&self, row: usize) -> Option<&str> {
        let index = self.unreadable.binary_search_by_key(&row, |bad| bad.row).ok()?;
        Some(&self.unreadable[index].cause)
    }
}

/// Which columns of a [`Parsed`] one edge reads.
pub(crate) struct Projection {
    key: Vec<usize>,
    fields: Vec<usize>,
}

/// The rows bound for one subtask.
struct Share {
    rows: Vec<u32>,
    keys: Keys,
    unreadable: Vec<Unreadable>,
}

impl Projection {
    /// Asks `extractor` for the fields that `edge` reads.
    pub(crate) fn new(edge: &Edge, extractor: &mut Extractor) -> Self {
        let mut columns = |paths: &[String]| paths.iter().map(|path| extractor.add(path)).collect();
        Self {
            key: columns(edge.key().unwrap_or_default()),
            fields: columns(&edge.declared.fields),
        }
    }

    /// The columns in the order of [`Edge::fields_read`].
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.key.iter().chain(&self.fields).copied()
    }

    /// One batch of `rows`, without keys.
    pub(crate) fn whole(&self, parsed: &Parsed, rows: &[u32]) -> Batch {
        let mut unreadable = Vec::new();
        if !self.fields.is_empty() && !parsed.unreadable.is_empty() {
            unreadable.extend(rows.iter().enumerate().filter_map(|(row, &original)| {
                Some(Unreadable { row, cause: parsed.fault(original as usize)?.to_owned() })
            }));
        }
        self.batch(parsed, rows, None, unreadable)
    }

    /// A batch for each of `subtasks` that owns the key of any of `rows`.
    pub(crate) fn by_key(
        &self,
        parsed: &Parsed,
        rows: &[u32],
        groups: KeyGroups,
        subtasks: usize,
    ) -> Vec<(usize, Batch)> {
        let expected = rows.len() * 9 / 8 / subtasks;
        let mut shares: Vec<Share> = (0..subtasks)
            .map(|_| Share {
                rows: Vec::with_capacity(expected),
                keys: Keys::with_capacity(expected),
                unreadable: Vec::new(),
            })
            .collect();
        let may_fail = self.columns().next().is_some();
        let mut bytes = Vec::new();
        for &row in rows {
            bytes.clear();
            let written = match parsed.fault(row as usize) {
                Some(cause) if may_fail => Err(cause.to_owned()),
                _ => write_key(
                    self.key.iter().map(|&c| parsed.fields.get(row as usize, c)),
                    &mut bytes,
                ),
            };
            let key = Key::new(if written.is_ok() { &bytes } else { b"null" });
            let share = &mut shares[groups.owner(groups.group_of(key.hash), subtasks)];
            if let Err(cause) = written {
                share.unreadable.push(Unreadable { row: share.rows.len(), cause });
            }
            share.rows.push(row);
            share.keys.push(key);
        }
        let filled = shares.into_iter().enumerate().filter(|(_, share)| !share.rows.is_empty());
        filled
            .map(|(subtask, Share { rows, keys, unreadable })| {
                (subtask, self.batch(parsed, &rows, Some(keys), unreadable))
            })
            .collect()
    }

    fn batch(
        &self,
        parsed: &Parsed,
        rows: &[u32],
        keys: Option<Keys>,
        unreadable: Vec<Unreadable>,
    ) -> Batch {
        let fields = parsed.fields.select(rows.iter().map(|&row| row as usize), &self.fields);
        Batch { records: parsed.records.select(rows), keys, fields, unreadable }
    }
}
