//! The host's functions behind a trait, so that tests can run an operator without Wasm.

use crate::wit::bindings::rillgate::operator::{output, state, telemetry, timers};
use crate::wit::{Blobs, Clock, Level, Lookup, Page};

/// Declares the trait and its implementation by the real imports from one list.
macro_rules! imports {
    ($($module:ident::$name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// The imports of the `operator` world, which documents them.
        pub(crate) trait Imports {
            $(fn $name(&self, $($arg: $type),*) $(-> $result)?;)*
        }

        impl Imports for Host {
            $(fn $name(&self, $($arg: $type),*) $(-> $result)? {
                $module::$name($($arg),*)
            })*
        }
    };
}

/// The host on the other side of the component's boundary.
pub(crate) struct Host;

imports! {
    state::get_values(state: u32, keys: &[u32]) -> Lookup;
    state::put_values(state: u32, keys: &[u32], values: &Blobs);
    state::append_items(state: u32, keys: &[u32], items: &Blobs);
    state::get_entries(state: u32, keys: &[u32], names: &Blobs) -> Lookup;
    state::put_entries(state: u32, keys: &[u32], names: &Blobs, values: &Blobs);
    state::remove_entries(state: u32, keys: &[u32], names: &Blobs);
    state::read_page(state: u32, key: u32, after: Option<&[u8]>) -> Page;
    state::clear(state: u32, keys: &[u32]);
    timers::set_timers(clock: Clock, keys: &[u32], times: &[i64]);
    timers::delete_timers(clock: Clock, keys: &[u32], times: &[i64]);
    output::emit(output: u32, values: &Blobs, times: &[i64]);
    output::forward(output: u32, rows: &[u32]);
    telemetry::log(level: Level, message: &str);
    telemetry::count(name: &str, amount: u64);
}
