//! The parts of `operators/common` that the join uses, compiled from their source.

#![allow(unreachable_pub)]

#[path = "../../common/src/duration.rs"]
mod duration;
#[path = "../../common/src/field.rs"]
mod field;
#[path = "../../common/src/key.rs"]
mod key;

pub(crate) use self::duration::{positive_duration, signed_millis};
pub(crate) use self::field::field_name;
pub(crate) use self::key::key_has_null;
