//! The cases that operators pass on the native engine, on Flink's state and timers.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use rillgate_model::settings::Document;
use rillgate_project::cases::{self, Case};

use super::rig::Theatre;
use crate::languages::toolchain::built;
use crate::support::{COMPILER, repository};

const CONFORMANCE: &str = "sdk/conformance/cases";

/// `cases` is a file or a folder of the repository.
fn pass(theatre: &Rc<Theatre>, component: impl AsRef<Path>, cases: &str) {
    let files = cases::find(&repository(cases)).unwrap();
    assert!(!files.is_empty());
    let component = component.as_ref().to_str().unwrap();
    let failure = |file: &Path| {
        let (name, folder) = (file.display().to_string(), file.parent().unwrap().to_owned());
        let document = Document::decode(&name, &fs::read(file).unwrap(), folder).unwrap();
        let outcome = Case::read(document).unwrap().run_on(
            &|program, now, log| theatre.cast(&program, now, log),
            component,
            &COMPILER,
        );
        outcome.err().map(|error| format!("{name}: {}", error.message))
    };
    let failures = Vec::from_iter(files.iter().filter_map(|file| failure(file)));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_rust_operator_passes_the_conformance_cases() {
    pass(&Theatre::open(), built("sdk/rust/conformance"), CONFORMANCE);
}

#[test]
fn a_python_operator_passes_the_conformance_cases() {
    pass(&Theatre::open(), built("sdk/python/conformance"), CONFORMANCE);
}

#[test]
fn the_stock_operators_pass_their_cases() {
    let theatre = Theatre::open();
    for name in ["aggregate", "dedupe", "join", "top", "window"] {
        pass(&theatre, name, &format!("operators/{name}/tests"));
    }
    for name in ["filter", "map", "route"] {
        pass(&theatre, name, &format!("operators/jq/tests/{name}.toml"));
    }
}

#[test]
fn a_panic_in_the_library_is_an_exception_and_the_jvm_goes_on() {
    let (theatre, case) = (Theatre::open(), "operators/dedupe/tests/event-time.toml");
    pass(&theatre, "dedupe", case);
    let exception = theatre.cause_panic().expect("an exception");
    assert!(exception.starts_with("java.lang.RuntimeException"), "{exception}");
    assert!(exception.contains("panic"), "{exception}");
    pass(&theatre, "dedupe", case);
}
