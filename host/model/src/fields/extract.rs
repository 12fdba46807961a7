//! One pass over a record that checks all of it and keeps the wanted fields.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::shape::Shape;
use super::wanted::Level;
use super::{Field, Fields};
use crate::{Records, Unreadable};

/// How deep the arrays and objects within a record may nest. The parser fixes this number.
pub const MAX_NESTING: usize = 200;

/// How many dotted steps a field's path may have.
const MAX_PATH_STEPS: usize = 10;

/// Fewer records do not repay learning their shape.
const SHAPE_WORTH_ROWS: usize = 4;

/// Checks that `path` can be handed to an [`Extractor`].
pub fn check_path(path: &str) -> Result<(), String> {
    if path.split('.').count() > MAX_PATH_STEPS {
        return Err(format!("the field `{path}` has more than {MAX_PATH_STEPS} steps"));
    }
    Ok(())
}

/// Checks that `value` is one JSON value, and says what is wrong if it is not.
pub fn validate(value: &[u8]) -> Result<(), String> {
    check_text(value)?;
    skip_all(value)
}

/// Reads a fixed set of fields from records.
#[derive(Debug, Clone, Default)]
pub struct Extractor {
    paths: Vec<String>,
    root: Level,
}

impl Extractor {
    /// Asks for a field whose path passed [`check_path`], and returns its column.
    pub fn add(&mut self, path: &str) -> usize {
        self.paths.iter().position(|known| known == path).unwrap_or_else(|| {
            let column = self.paths.len();
            self.paths.push(path.to_owned());
            self.root.add(path, column);
            column
        })
    }

    /// The wanted fields, by column.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// Reads the fields of all records, and lists the records that are not valid JSON or, if any
    /// field is wanted, no object.
    pub fn extract(&self, records: &Records) -> (Fields, Vec<Unreadable>) {
        let mut fields = Fields::absent(records.len(), self.paths.len());
        let mut unreadable = Vec::new();
        // One check of the whole buffer is much quicker than one per record, if they fill it.
        let buffer = records.buffer();
        let all_ascii = buffer.len() <= 4 * records.value_bytes() && buffer.is_ascii();
        let (mut shape, mut misfits) = (None::<Shape>, 0_usize);
        for (row, value) in records.values().enumerate() {
            if !all_ascii && let Err(cause) = check_text(value) {
                unreadable.push(Unreadable { row, cause });
                continue;
            }
            if let Some(shape) = &shape {
                if shape.read(value, row, &mut fields).is_some() && !may_nest_too_deep(value) {
                    continue;
                }
                (0..self.paths.len()).for_each(|column| fields.set(row, column, Field::Absent));
            }
            misfits += 1;
            match self.read(value, row, &mut fields) {
                Err(cause) => unreadable.push(Unreadable { row, cause }),
                // Ever more rarely, so that records of many shapes cost little more.
                Ok(()) if misfits.is_power_of_two() && row + SHAPE_WORTH_ROWS < records.len() => {
                    shape = Shape::of(value, &self.root).ok().flatten();
                }
                Ok(()) => {}
            }
        }
        (fields, unreadable)
    }

    #[inline]
    fn read(&self, value: &[u8], row: usize, fields: &mut Fields) -> Result<(), String> {
        if self.paths.is_empty() {
            return skip_all(value);
        }
        let mut parser = Jiter::new(value);
        if parser.peek() != Ok(Peek::Object) {
            skip_all(value)?;
            return Err(format!("it is no JSON object, so it has no field `{}`", self.paths[0]));
        }
        self.root.read(&mut parser, row, fields).and_then(|()| parser.finish()).map_err(explain)?;
        // The parser counts depth from each value that it skips, and the limit is the record's.
        if may_nest_too_deep(value) { skip_all(value) } else { Ok(()) }
    }
}

#[inline]
fn may_nest_too_deep(value: &[u8]) -> bool {
    let openers = || value.iter().filter(|byte| matches!(byte, b'[' | b'{')).count();
    value.len() > 2 * MAX_NESTING && openers() > MAX_NESTING
}

fn check_text(value: &[u8]) -> Result<(), String> {
    simdutf8::compat::from_utf8(value).map(drop).map_err(|error| {
        format!("it is not UTF-8 at column {}; save the data as UTF-8", error.valid_up_to() + 1)
    })
}

fn skip_all(value: &[u8]) -> Result<(), String> {
    let mut parser = Jiter::new(value);
    parser.next_skip().and_then(|()| parser.finish()).map_err(explain)
}

#[cold]
fn explain(error: JiterError) -> String {
    match error.error_type {
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
            format!("it nests deeper than the limit of {MAX_NESTING} levels")
        }
        cause => format!("it is not valid JSON: {cause} at column {}", error.index + 1),
    }
}
