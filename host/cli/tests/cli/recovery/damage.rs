//! Snapshots with a truncated, corrupt or missing file, or of a newer format.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::rig::{Rig, assert_same, between, ids_of, ids_read};

#[derive(Debug, Clone, Copy)]
enum Damage {
    Truncated,
    Corrupt,
    Missing,
    NewerFormat,
}

const OF_ANY_FILE: [Damage; 3] = [Damage::Truncated, Damage::Missing, Damage::Corrupt];

impl Damage {
    /// Damages a file, and returns the word that a message about it must hold.
    fn inflict(self, path: &Path) -> &'static str {
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        match self {
            Self::Truncated => bytes.truncate(middle),
            Self::Corrupt => bytes[middle] ^= 1,
            Self::NewerFormat => {
                bytes = String::from_utf8(bytes)
                    .unwrap()
                    .replacen("\"format\": 1", "\"format\": 2", 1)
                    .into();
            }
            Self::Missing => return fs::remove_file(path).map(|()| "is missing").unwrap(),
        }
        fs::write(path, bytes).unwrap();
        if matches!(self, Self::NewerFormat) { "a newer Rillgate" } else { "is damaged" }
    }
}

/// A job with several checkpoints. The latest holds records in flight, and its output is committed.
fn crashed() -> Rig {
    let rig = Rig::ledger();
    rig.crash_with_records_in_flight("", &["ledger"]);
    rig.crash_at("recovery:3", "");
    rig
}

/// The newest data file of a snapshot whose name ends so, relative to its location.
fn data_file(rig: &Rig, snapshot: &str, ending: &str) -> String {
    let metadata = fs::read(rig.path(snapshot).join("metadata.json")).unwrap();
    let metadata: Value = serde_json::from_slice(&metadata).unwrap();
    let paths = metadata["content"]["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap());
    let checkpoint = |path: &&str| between(path, "-c", "-").unwrap().parse::<u64>().unwrap();
    paths.filter(|path| path.ends_with(ending)).max_by_key(checkpoint).unwrap().to_owned()
}

/// Each damage to `file` must be named by every command, and start nothing. After the last, the
/// command that the message gives must run the job to its end with nothing lost.
fn assert_named_with_a_way_out(rig: &Rig, file: &str, damages: &[Damage]) {
    let (path, head, output) = (rig.path("checkpoints").join(file), rig.head_path(), rig.outputs());
    let (sound, read) = (fs::read(&path).unwrap(), ids_read(&rig.inspect(&head)));
    let mut message = String::new();
    for damage in damages {
        fs::write(&path, &sound).unwrap();
        let words = [file, damage.inflict(&path), "may repeat committed output"];
        for command in [format!("inspect {head}"), "check job.toml".to_owned()] {
            assert!(!rig.rillgate(&command).says(&words).status.success(), "{damage:?}");
        }
        message = rig.run("").exits(1).says(&words).stderr.clone();
        assert_eq!(rig.report()["restarts"], 0);
        assert!(rig.head_path() == head && rig.outputs() == output, "{damage:?}");
    }

    let way_out = between(&message, "resume from it with `", "`").or(between(
        &message,
        "start anew with `",
        "`",
    ));
    let count = read.last().unwrap() + 100;
    rig.run(&format!("{} sources.numbers.count={count}", way_out.unwrap()))
        .exits(0)
        .says(&["will repeat"]);
    let mut ids = ids_of(&rig.committed("entries").records());
    ids.dedup();
    assert_same("ids", ids, (0..count).collect());
}

#[test]
fn damaged_or_newer_metadata() {
    let rig = crashed();
    let file = format!("chk-{}/metadata.json", rig.head().unwrap());
    assert_named_with_a_way_out(&rig, &file, &[&OF_ANY_FILE[..], &[Damage::NewerFormat]].concat());
}

#[test]
fn a_damaged_state_file() {
    let rig = crashed();
    assert_named_with_a_way_out(&rig, &data_file(&rig, &rig.head_path(), ".sst"), &OF_ANY_FILE);
}

#[test]
fn a_damaged_file_of_records_in_flight() {
    let rig = crashed();
    assert_named_with_a_way_out(
        &rig,
        &data_file(&rig, &rig.head_path(), ".in-flight"),
        &OF_ANY_FILE,
    );
}

/// A run needs no stored component, but its checkpoints would list the damaged one again.
#[test]
fn a_damaged_component() {
    let rig = crashed();
    assert_named_with_a_way_out(&rig, &data_file(&rig, &rig.head_path(), ".wasm"), &OF_ANY_FILE);
}

#[test]
fn a_lost_log_starts_nothing() {
    let rig = crashed();
    let (head, output) = (rig.head_path(), rig.outputs());
    fs::remove_dir_all(rig.path("checkpoints/log")).unwrap();
    rig.run("").exits(1).says(&["was lost", "--from"]);
    assert!(rig.outputs() == output);
    rig.finish_beyond(&head, &format!("--from {head}")).0.assert_exact(&rig);
}

#[test]
fn a_start_from_a_damaged_savepoint_abandons_no_checkpoint() {
    let rig = Rig::ledger();
    rig.run_and_stop("--savepoint saved");
    rig.crash("");
    let file = format!("saved/{}", data_file(&rig, "saved", ".sst"));
    let (sound, head) = (fs::read(rig.path(&file)).unwrap(), rig.head());
    for damage in OF_ANY_FILE {
        fs::write(rig.path(&file), &sound).unwrap();
        let word = damage.inflict(&rig.path(&file));
        rig.run("--from saved").exits(1).says(&[&file, word]);
        assert_eq!(rig.head(), head, "{damage:?}");
    }
    rig.finish("").assert_exact(&rig);
}
