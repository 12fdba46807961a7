//! The types of `wit/operator.wit`, and their conversions from and to the model's.
//!
//! The generated types own their lists. The views here borrow them, so that the only copy of a
//! batch is the one into the guest's memory.

use rillgate_model::fields::Fields;
use rillgate_model::state::{Clock, Lookup, Page, StateDescription, StateKind};
use rillgate_model::{Blobs, Description, InputDescription, Setup};
use wasmtime::component::{ComponentType, Lower};

pub(super) use self::generated::Operator;
pub(super) use self::generated::exports::rillgate::operator::handler;
pub(super) use self::generated::rillgate::operator::{output, state, telemetry, timers, types};
use crate::fault::Fault;
use crate::log::printable;
use crate::{Level, OpenError};

mod generated {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "operator",
        imports: { default: trappable },
    });
}

/// No job file nests its settings more deeply.
const MAX_SETTING_STEPS: usize = 128;

#[derive(ComponentType, Lower)]
#[component(record)]
pub(crate) struct BlobsView<'a> {
    data: &'a [u8],
    ends: &'a [u32],
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub(crate) struct FieldsView<'a> {
    kinds: &'a [u8],
    cells: &'a [u64],
    text: &'a [u8],
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub(crate) struct BatchView<'a> {
    pub(crate) input: u32,
    pub(crate) keys: BlobsView<'a>,
    #[component(name = "row-keys")]
    pub(crate) row_keys: &'a [u32],
    pub(crate) times: &'a [i64],
    pub(crate) values: BlobsView<'a>,
    pub(crate) fields: FieldsView<'a>,
    pub(crate) watermark: i64,
    pub(crate) now: i64,
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub(crate) struct TimersView<'a> {
    pub(crate) clock: types::Clock,
    pub(crate) keys: BlobsView<'a>,
    pub(crate) times: &'a [i64],
    pub(crate) watermark: i64,
    pub(crate) now: i64,
}

impl<'a> From<&'a Blobs> for BlobsView<'a> {
    fn from(blobs: &'a Blobs) -> Self {
        Self { data: blobs.data(), ends: blobs.ends() }
    }
}

impl<'a> From<&'a Fields> for FieldsView<'a> {
    fn from(fields: &'a Fields) -> Self {
        let (kinds, cells, text) = fields.parts();
        Self { kinds, cells, text }
    }
}

impl From<Blobs> for types::Blobs {
    fn from(blobs: Blobs) -> Self {
        let (data, ends) = blobs.into_parts();
        Self { data, ends }
    }
}

impl types::Blobs {
    pub(super) fn checked(self) -> Result<Blobs, Fault> {
        Blobs::from_parts(self.data, self.ends).ok_or_else(|| {
            Fault::misuse("passed blobs whose `ends` fall, or do not stop at the end of `data`")
        })
    }
}

impl From<Lookup> for state::Lookup {
    fn from(lookup: Lookup) -> Self {
        Self { found: lookup.found, values: lookup.values.into() }
    }
}

impl From<Page> for state::Page {
    fn from(page: Page) -> Self {
        Self { names: page.names.into(), values: page.values.into(), next: page.next }
    }
}

impl From<Clock> for types::Clock {
    fn from(clock: Clock) -> Self {
        match clock {
            Clock::Event => Self::Event,
            Clock::Processing => Self::Processing,
        }
    }
}

impl From<types::Clock> for Clock {
    fn from(clock: types::Clock) -> Self {
        match clock {
            types::Clock::Event => Self::Event,
            types::Clock::Processing => Self::Processing,
        }
    }
}

impl From<telemetry::Level> for Level {
    fn from(level: telemetry::Level) -> Self {
        match level {
            telemetry::Level::Debug => Self::Debug,
            telemetry::Level::Info => Self::Info,
            telemetry::Level::Warn => Self::Warn,
            telemetry::Level::Error => Self::Error,
        }
    }
}

impl From<&Setup> for handler::Setup {
    fn from(setup: &Setup) -> Self {
        let inputs = setup.inputs.iter().cloned().map(|wiring| handler::Wiring {
            name: wiring.name,
            key: wiring.key,
            broadcast: wiring.broadcast,
            timed: wiring.timed,
        });
        Self { node: setup.node.clone(), config: setup.config.clone(), inputs: inputs.collect() }
    }
}

impl From<handler::SetupError> for OpenError {
    fn from(error: handler::SetupError) -> Self {
        let setting = error.setting.iter().take(MAX_SETTING_STEPS).map(|step| printable(step));
        Self { setting: setting.collect(), ..Self::new(printable(&error.message)) }
    }
}

impl From<handler::Failure> for Fault {
    fn from(failure: handler::Failure) -> Self {
        let row = failure.row.map(|row| row as usize);
        Self::Refused { message: printable(&failure.message), row }
    }
}

impl From<handler::Description> for Description {
    fn from(description: handler::Description) -> Self {
        let inputs = description.inputs.into_iter().map(|input| InputDescription {
            name: input.name,
            fields: input.fields,
            whole_records: input.whole_records,
            any_order: input.any_order,
            key_optional: input.key_optional,
        });
        let states = description.states.into_iter().map(|state| StateDescription {
            name: state.name,
            kind: match state.kind {
                handler::StateKind::Value => StateKind::Value,
                handler::StateKind::List => StateKind::List,
                handler::StateKind::Map => StateKind::Map,
                handler::StateKind::Broadcast => StateKind::Broadcast,
            },
            time_to_live_ms: state.time_to_live_ms,
            encoding: state.encoding,
            fields: state.fields,
            version: state.version,
        });
        Self { inputs: inputs.collect(), outputs: description.outputs, states: states.collect() }
    }
}
