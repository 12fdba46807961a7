//! What programs were written against: the world, the keys of a job, commands and flags.

use std::fs;

use super::release::COMMON;
use super::{Recording, Release};
use crate::recovery::rig::files_in;
use crate::support::{Project, commands_and_flags, load_job, repository};

pub(super) fn record(recording: &Recording) {
    let flags = String::from_iter(commands_and_flags().into_iter().map(|line| line + "\n"));
    fs::write(recording.path("flags.txt"), flags).unwrap();
    fs::copy(repository("docs/openapi.json"), recording.path("openapi.json")).unwrap();
}

/// It uses every import and export of the world.
#[test]
fn its_built_component_passes_its_cases() {
    for release in Release::all() {
        let (project, cases) = (Project::empty(), Project::empty());
        release.unpack(&[COMMON], &project);
        release.unpack(&["cases"], &cases);
        let folder = cases.path("");
        let test = ["test", "--component", "conformance.wasm", "--cases", folder.to_str().unwrap()];
        let passed = format!("{} cases passed", files_in(&folder).len());
        let ended = project.rillgate(&test);
        assert!(ended.exits(0).stdout.contains(&passed), "{}", ended.stdout);
    }
}

#[test]
fn its_other_job_keys_are_still_taken() {
    for release in Release::all() {
        load_job(&release.rig("other-keys.toml", COMMON), "job.toml").unwrap();
    }
}

#[test]
fn its_commands_and_flags_are_still_there() {
    let today = commands_and_flags();
    for release in Release::all() {
        for line in release.read("flags.txt").lines() {
            assert!(today.contains(line), "`rillgate {line}` is gone");
        }
    }
}
