//! JSON records as the rows of a table: which columns there are, and what fits into them.

mod cell;
mod columns;
mod json;
mod members;
mod number;
mod seen;
mod types;

pub(super) use self::cell::Cell;
pub(super) use self::columns::{Columns, Learned};
pub(super) use self::json::{Json, Value};
pub(super) use self::members::Members;
pub(super) use self::types::Type;

/// How deep the lists and objects of a column may nest.
const MAX_DEPTH: usize = 16;
const MAX_NAME_BYTES: usize = 1024;
