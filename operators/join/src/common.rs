//! The parts of `operators/common` that the join uses, compiled from their source.

#![allow(unreachable_pub)]

#[path = "../../common/src/duration.rs"]
mod duration;

pub(crate) use self::duration::{positive_duration, signed_millis};
