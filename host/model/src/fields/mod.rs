//! Fields of JSON records, read once and natively for all who need them.

mod extract;
mod shape;
mod similar;
mod table;
mod wanted;

pub use extract::{Extractor, MAX_NESTING, check_path, validate};
pub use similar::similar_field;
pub(crate) use table::read_number;
pub use table::{Field, Fields};
