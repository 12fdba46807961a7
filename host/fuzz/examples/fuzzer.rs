//! The target that `RILLGATE_FUZZ` names, under libFuzzer.

#![no_main]

use std::sync::LazyLock;

use rillgate_fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("RILLGATE_FUZZ").unwrap_or_default();
    TARGETS.iter().find(|(name, _)| *name == wanted).expect("a target in RILLGATE_FUZZ").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    TARGET(input);
});
