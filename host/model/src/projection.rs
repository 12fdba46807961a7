//! From records to batches: parse once, then give each edge its key and its fields.

use crate::fields::{Extractor, Fields};
use crate::key::{Key, KeyGroups, Keys, write_key};
use crate::{Batch, Edge, Records, Unreadable};

/// The records of one output, with every field that any of its edges reads.
pub struct Parsed {
    /// The whole records.
    pub records: Records,
    /// Their fields, in the extractor's columns.
    pub fields: Fields,
    unreadable: Vec<Unreadable>,
}

impl Parsed {
    /// Leaves the records unread if no field is wanted, unless they must be validated.
    pub fn new(records: Records, extractor: &Extractor, validate: bool) -> Self {
        let wanted = validate || !extractor.paths().is_empty();
        let (fields, unreadable) =
            if wanted { extractor.extract(&records) } else { Default::default() };
        Self { records, fields, unreadable }
    }

    /// The number of each row.
    pub fn all_rows(&self) -> Vec<u32> {
        (0..self.records.len() as u32).collect()
    }

    /// Why a row could not be read.
    #[inline]
    pub fn fault(&self, row: usize) -> Option<&str> {
        let index = self.unreadable.binary_search_by_key(&row, |bad| bad.row).ok()?;
        Some(&self.unreadable[index].cause)
    }
}

/// Which columns of a [`Parsed`] one edge reads.
pub struct Projection {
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
    pub fn new(edge: &Edge, extractor: &mut Extractor) -> Self {
        let mut columns = |paths: &[String]| paths.iter().map(|path| extractor.add(path)).collect();
        Self {
            key: columns(edge.key().unwrap_or_default()),
            fields: columns(&edge.declared.fields),
        }
    }

    /// For a sender that needs only the key, as the receiver reads its own fields.
    pub fn of_key(key: &[String], extractor: &mut Extractor) -> Self {
        Self { key: key.iter().map(|path| extractor.add(path)).collect(), fields: Vec::new() }
    }

    /// The columns in the order of [`Edge::fields_read`].
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.key.iter().chain(&self.fields).copied()
    }

    /// One batch of `rows`, without keys.
    pub fn whole(&self, parsed: &Parsed, rows: &[u32]) -> Batch {
        let mut unreadable = Vec::new();
        if !self.fields.is_empty() && !parsed.unreadable.is_empty() {
            unreadable.extend(rows.iter().enumerate().filter_map(|(row, &original)| {
                Some(Unreadable { row, cause: parsed.fault(original as usize)?.to_owned() })
            }));
        }
        self.batch(parsed, rows, None, unreadable)
    }

    /// A batch for each of `subtasks` that owns the key of any of `rows`.
    pub fn by_key(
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
        let mut bytes = Vec::new();
        for &row in rows {
            let written = self.read_key(parsed, row as usize, &mut bytes);
            let key = Key::new(&bytes);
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

    /// Leaves a row's key in `key`. A row that has none says why, and goes where `null` goes.
    #[inline]
    pub fn read_key(&self, parsed: &Parsed, row: usize, key: &mut Vec<u8>) -> Result<(), String> {
        key.clear();
        let written = match parsed.fault(row) {
            Some(cause) if self.columns().next().is_some() => Err(cause.to_owned()),
            _ => write_key(self.key.iter().map(|&column| parsed.fields.get(row, column)), key),
        };
        written.inspect_err(|_| b"null".as_slice().clone_into(key))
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
