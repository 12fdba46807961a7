//! Gives records their event time, and finds where the watermark must pass between them.
//!
//! A split's watermark advances with every record, but only a record that is behind it can tell.
//! So a watermark is sent just ahead of each such record, and else only after the last. What is late
//! then depends on the order of the records alone, never on how they were cut into batches.

use rillgate_model::Reject;
use rillgate_model::fields::{Extractor, Field};
use rillgate_model::job::TimeSettings;

use crate::monitor::similar_field;
use crate::program::LoadedSource;
use crate::task::{Parsed, wall_clock};

pub(crate) struct Stamper<'a> {
    /// With the column of its field.
    time: Option<(&'a TimeSettings, usize)>,
    is_json: bool,
}

pub(crate) struct Stamped {
    /// The rows to send.
    pub(crate) rows: Vec<u32>,
    /// The split's watermark after that many of them. The last entry covers all.
    pub(crate) watermarks: Vec<(usize, i64)>,
    pub(crate) rejects: Vec<Reject>,
}

impl<'a> Stamper<'a> {
    pub(crate) fn new(source: &'a LoadedSource, extractor: &mut Extractor) -> Self {
        let time = source.settings.time.as_ref().map(|time| (time, extractor.add(&time.field)));
        Self { time, is_json: source.connector.is_json() }
    }

    /// For records that need be JSON only if they have a time.
    pub(crate) fn of_any_text(source: &'a LoadedSource, extractor: &mut Extractor) -> Self {
        Self { is_json: false, ..Self::new(source, extractor) }
    }

    /// Whether a record that is no valid JSON is the source's fault, rather than its reader's.
    pub(crate) fn validates(&self) -> bool {
        self.is_json || self.time.is_some()
    }

    pub(crate) fn stamp(&self, parsed: &mut Parsed, mut watermark: i64) -> Stamped {
        let count = parsed.records.len();
        let mut stamped = Stamped {
            rows: Vec::with_capacity(count),
            watermarks: Vec::new(),
            rejects: Vec::new(),
        };
        let millis = |duration: std::time::Duration| duration.as_millis() as i64;
        let settings = self.time.map(|(settings, _)| settings);
        let delay = settings.and_then(|time| time.max_delay).map(millis);
        let latest = settings
            .and_then(|time| time.max_ahead)
            .map_or(i64::MAX, |ahead| wall_clock() + millis(ahead));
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
        let Some((settings, column)) = self.time else { return Ok(None) };
        let (name, field) = (&settings.field, parsed.fields.get(row, column));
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
