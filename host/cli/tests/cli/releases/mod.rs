//! What each release has left in `releases/` must still open, run and be honoured.
//!
//! Each file here both records one kind of fixture and tests it. `docs/formats.md` has the rules.

mod flink;
mod inputs;
mod interfaces;
mod kafka;
mod openapi;
mod release;
mod server;
mod snapshots;

use release::{Recording, Release};

#[test]
#[ignore = "it writes the fixtures of a new release: `make fixtures RELEASE=0.2`"]
fn record() {
    let mut recording = Recording::begin(&std::env::var("RILLGATE_RELEASE").unwrap());
    inputs::record(&mut recording);
    snapshots::record(&mut recording);
    server::record(&mut recording);
    kafka::record(&mut recording);
    flink::record(&mut recording);
    interfaces::record(&recording);
    recording.finish();
}
