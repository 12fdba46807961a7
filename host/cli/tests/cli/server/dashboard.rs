//! Runs the dashboard's browser tests, which start servers of their own.

use std::process::Command;

use super::rig::witness;
use crate::support::repository;

#[test]
fn the_dashboard_works_in_chromium() {
    let mut command = Command::new(repository("scripts/test-dashboard"));
    command.env("RILLGATE", env!("CARGO_BIN_EXE_rillgate")).env("WITNESS", witness());
    let output = command.output().unwrap();
    let [out, error] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{out}{error}");
}
