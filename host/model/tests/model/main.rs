//! Tests of the model through its public interface.

mod dead_letters;
mod fields;
mod job_graph;
mod job_rig;
mod job_settings;
mod job_sources;
mod keys;
mod random_json;
mod shapes;
mod time;

use rillgate_model::fields::{Extractor, Fields};
use rillgate_model::{Records, RecordsBuilder};

/// Each record's time is its row.
fn records<T: AsRef<[u8]>>(values: &[T]) -> Records {
    let mut builder = RecordsBuilder::default();
    values.iter().zip(0..).for_each(|(value, time)| builder.push(value.as_ref(), time));
    builder.take()
}

/// The fields at distinct `paths` of one record, or why it is unreadable.
fn extract(record: impl AsRef<[u8]>, paths: &[&str]) -> Result<Fields, String> {
    let mut extractor = Extractor::default();
    for (column, path) in paths.iter().enumerate() {
        assert_eq!(extractor.add(path), column);
    }
    let (fields, mut unreadable) = extractor.extract(&records(&[record]));
    unreadable.pop().map_or(Ok(fields), |bad| Err(bad.cause))
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{:?} lacks {part:?}", text.as_ref());
}
