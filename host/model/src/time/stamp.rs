//! Gives records their event time, and finds where the watermark must pass between them.
//!
//! A split's watermark advances with every record, but only a record that is behind it can tell.
//! So a watermark is sent just ahead of each such record, and else only after the last. What is late
//! then depends on the order of the records alone, never on how they were cut into batches.

use crate::fields::{Extractor, Field, similar_field};
use crate::job::{SourceSettings, TimeSettings};
use crate::{Parsed, Reject};

/// Serves one source.
pub struct Stamper {
    /// With the column of its field.
    time: Option<(TimeSettings, usize)>,
    is_json: bool,
}

/// What became of some records of one split.
pub struct Stamped {
    /// The rows to send.
    pub rows: Vec<u32>,
    /// The split's watermark after that many of them. The last entry covers all.
    pub watermarks: Vec<(usize, i64)>,
    /// The other rows, in order.
    pub rejects: Vec<Reject>,
}

impl Stamper {
    /// Asks `extractor` for the time field. Unless the source `is_json`, its records need be JSON
    /// only if they have a time.
    pub fn new(source: &SourceSettings, is_json: bool, extractor: &mut Extractor) -> Self {
        let time = source.time.as_ref().map(|time| (time.clone(), extractor.add(&time.field)));
        Self { time, is_json }
    }

    /// Whether a record that is no valid JSON is the source's fault, rather than its reader's.
    pub fn validates(&self) -> bool {
        self.is_json || self.time.is_some()
    }

    /// Goes on from the split's `watermark`, at the wall-clock time `now`.
    pub fn stamp(&self, parsed: &mut Parsed, mut watermark: i64, now: i64) -> Stamped {
        let count = parsed.records.len();
        let mut stamped = Stamped {
            rows: Vec::with_capacity(count),
            watermarks: Vec::new(),
            rejects: Vec::new(),
        };
        let millis = |duration: std::time::Duration| duration.as_millis() as i64;
        let settings = self.time.as_ref().map(|(settings, _)| settings);
        let delay = settings.and_then(|time| time.max_delay).map(millis);
        let latest =
            settings.and_then(|time| time.max_ahead).map_or(i64::MAX, |ahead| now + millis(ahead));
        let mut sent = watermark;
        for row in 0..count {
            match self.time_of(parsed, row, latest) {
                Err(cause) => stamped.rejects.push(Reject::row(&parsed.records, row, cause)),
                Ok(time) => {
                    if let Some(time) = time {
                        parsed.records.times_mut()[row] = time;
                        if time <= watermark && watermark > sent {
                            stamped.watermarks.push((stamped.rows.len(), watermark));
                            sent = watermark;
                        }
                        watermark =
                            delay.map_or(watermark, |delay| watermark.max(time - delay - 1));
                    }
                    stamped.rows.push(row as u32);
                }
            }
        }
        stamped.watermarks.push((stamped.rows.len(), watermark));
        stamped
    }

    #[inline]
    fn time_of(&self, parsed: &Parsed, row: usize, latest: i64) -> Result<Option<i64>, String> {
        if let Some(cause) = parsed.fault(row).filter(|_| self.validates()) {
            return Err(cause.to_owned());
        }
        let Some((settings, column)) = &self.time else { return Ok(None) };
        let (name, field) = (&settings.field, parsed.fields.get(row, *column));
        match settings.parser.parse(field) {
            Ok(time) if time <= latest => Ok(Some(time)),
            Ok(_) => {
                Err(format!("`{name}` holds {field}, which is further ahead than `time.max_ahead`"))
            }
            Err(_) if field == Field::Absent => {
                let hint = similar_field(parsed.records.value(row), name);
                Err(format!("it has no time field `{name}`{hint}"))
            }
            Err(cause) => Err(format!("`{name}` holds {field}, {cause}")),
        }
    }
}
