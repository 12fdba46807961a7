//! Records as a node emits them: values that share one buffer, with their times and origins.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

/// The size of the largest record.
pub const MAX_RECORD_BYTES: usize = 16 << 20;

/// Where a source read some records, such as one file.
pub trait Place: Debug + Send + Sync {
    /// Names the record numbered `ordinal` for a person, as in `bids.jsonl:17`.
    fn describe(&self, ordinal: u64) -> String;
}

/// The place and the ordinal of each of some records from several places.
#[derive(Debug)]
struct Origins(Vec<(Arc<dyn Place>, u64)>);

impl Place for Origins {
    fn describe(&self, index: u64) -> String {
        let (place, ordinal) = &self.0[index as usize];
        place.describe(*ordinal)
    }
}

/// A sequence of records. Taking a part of it copies no value.
#[derive(Debug, Clone, Default)]
pub struct Records {
    buffer: Bytes,
    spans: Vec<Range<u32>>,
    times: Vec<i64>,
    place: Option<Arc<dyn Place>>,
    /// One per record if there is a place.
    ordinals: Vec<u64>,
}

impl Records {
    /// Records whose values are `spans` of `buffer`. There must be one time per span.
    pub fn new(buffer: Bytes, spans: Vec<Range<u32>>, times: Vec<i64>) -> Self {
        debug_assert_eq!(spans.len(), times.len());
        Self { buffer, spans, times, place: None, ordinals: Vec::new() }
    }

    /// Notes where each record was read.
    pub fn read_at(self, place: Arc<dyn Place>, ordinals: Vec<u64>) -> Self {
        debug_assert_eq!(ordinals.len(), self.len());
        Self { place: Some(place), ordinals, ..self }
    }

    /// The number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there is no record.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The value of a record.
    #[inline]
    pub fn value(&self, row: usize) -> &[u8] {
        let span = &self.spans[row];
        &self.buffer[span.start as usize..span.end as usize]
    }

    /// The values, in order.
    pub fn values(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|row| self.value(row))
    }

    /// The buffer that holds all values, and perhaps more.
    pub fn buffer(&self) -> &[u8] {
        &self.buffer
    }

    /// The size of all values together.
    pub fn value_bytes(&self) -> usize {
        self.spans.iter().map(|span| span.len()).sum()
    }

    /// Each record's event time, or [`crate::time::NO_TIME`].
    #[inline]
    pub fn times(&self) -> &[i64] {
        &self.times
    }

    /// The event times, for a source to fill in.
    pub(crate) fn times_mut(&mut self) -> &mut [i64] {
        &mut self.times
    }

    /// Where a record was read, if it comes straight from a source.
    pub fn position(&self, row: usize) -> Option<String> {
        self.place.as_ref().map(|place| place.describe(self.ordinals[row]))
    }

    /// Copies several sequences into one, less than 4 GiB in all.
    pub(crate) fn concat(parts: &[&Self]) -> Self {
        let mut all = RecordsBuilder::default();
        for part in parts {
            part.values().zip(&part.times).for_each(|(value, &time)| all.push(value, time));
        }
        let Some(places) = parts.iter().map(|part| part.place.as_ref()).collect::<Option<Vec<_>>>()
        else {
            return all.take();
        };
        let origins = places.into_iter().zip(parts).flat_map(|(place, part)| {
            part.ordinals.iter().map(|&ordinal| (place.clone(), ordinal))
        });
        let ordinals = (0..all.len() as u64).collect();
        all.take().read_at(Arc::new(Origins(origins.collect())), ordinals)
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[u32]) -> Self {
        fn pick<T: Clone>(column: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| column[row as usize].clone()).collect()
        }
        Self {
            buffer: self.buffer.clone(),
            spans: pick(&self.spans, rows),
            times: pick(&self.times, rows),
            place: self.place.clone(),
            ordinals: if self.place.is_some() { pick(&self.ordinals, rows) } else { Vec::new() },
        }
    }
}

/// Gathers copies of values into [`Records`], less than 4 GiB in all.
#[derive(Debug, Default)]
pub struct RecordsBuilder {
    buffer: Vec<u8>,
    spans: Vec<Range<u32>>,
    times: Vec<i64>,
}

impl RecordsBuilder {
    /// Adds a record.
    #[inline]
    pub fn push(&mut self, value: &[u8], time: i64) {
        let start = self.buffer.len() as u32;
        self.buffer.extend_from_slice(value);
        self.spans.push(start..self.buffer.len() as u32);
        self.times.push(time);
    }

    /// The number of records so far.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there is no record yet.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The size of the values so far.
    pub fn value_bytes(&self) -> usize {
        self.buffer.len()
    }

    /// Takes the records, and leaves the builder empty.
    pub fn take(&mut self) -> Records {
        let Self { buffer, spans, times } = std::mem::take(self);
        Records::new(buffer.into(), spans, times)
    }
}
