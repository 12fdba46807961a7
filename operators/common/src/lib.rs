//! What several stock operators share: aggregates, the settings of windows, and the layout of
//! results.

pub mod aggregates;
mod duration;
mod field;
mod key;
pub mod layout;
pub mod windowing;

use self::duration::duration;
pub use self::duration::{positive_duration, signed_millis};
pub use self::field::field_name;
pub use self::key::key_has_null;
