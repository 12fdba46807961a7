//! The bindings of the `operator` world, under short names.

#[allow(unsafe_code, unreachable_pub, reason = "generated code implements the canonical ABI")]
pub mod bindings {
    wit_bindgen::generate!({
        world: "operator",
        pub_export_macro: true,
        export_macro_name: "export_handler",
    });
}

pub(crate) use bindings::exports::rillgate::operator::handler::{
    Batch, Description, DueTimers, Failure, Fields, Guest, InputDescription, Setup, SetupError,
    StateDescription, StateKind, Wiring,
};
pub(crate) use bindings::rillgate::operator::state::{Lookup, Page};
pub(crate) use bindings::rillgate::operator::telemetry::Level;
pub(crate) use bindings::rillgate::operator::types::{Blobs, Clock};

/// The time of a record that has none.
pub(crate) const NO_TIME: i64 = i64::MIN;
