//! What `--report` and `inspect` say of checkpoints.

use serde_json::{Value, json};

use super::rig::{Oracle, Rig, UNALIGNED, files_in, ids_read, node, number};
use crate::support::wait_until;

fn total(parts: &Value, figure: &str) -> u64 {
    parts.as_array().unwrap().iter().map(|part| number(&part[figure])).sum()
}

#[test]
fn the_report_has_figures_per_checkpoint_node_and_subtask() {
    let rig = Rig::ledger();
    let flags = format!("{UNALIGNED} checkpoints.retain=10000 operators.window.parallelism=3");
    wait_until("records in flight were stored", || {
        rig.run_and_stop(&flags);
        rig.reported("completed").iter().any(|entry| number(&entry["in_flight_bytes"]) > 0)
    });
    let entries = rig.reported("completed");
    assert!(entries.is_sorted_by_key(|entry| number(&entry["id"])));
    assert_eq!(entries[entries.len() - 1]["kind"], "stop");

    let data = files_in(&rig.path("checkpoints/data"));
    let stored_by = |id: u64, ending: &str| -> u64 {
        let names =
            data.iter().map(|(path, size)| (path.file_name().unwrap().to_str().unwrap(), size));
        names
            .filter(|(name, _)| name.contains(&format!("-c{id}-")) && name.ends_with(ending))
            .map(|(_, size)| size)
            .sum()
    };
    for entry in &entries {
        let id = number(&entry["id"]);
        assert!(entry["path"].as_str().unwrap().ends_with(&format!("checkpoints/chk-{id}")));
        assert!(
            entry["triggered_at"].as_str().unwrap().ends_with('Z') && entry["failure"].is_null()
        );
        assert_eq!(entry["unaligned"], entry["kind"] == "checkpoint");
        assert_eq!(entry["uploaded_bytes"], stored_by(id, ""));
        assert_eq!(entry["in_flight_bytes"], stored_by(id, ".in-flight"));
        for figure in ["state_bytes", "uploaded_bytes", "in_flight_bytes"] {
            assert_eq!(entry[figure], total(&entry["nodes"], figure));
        }
        for (name, parallelism) in [("numbers", 2), ("ledger", 2), ("window", 3), ("entries", 2)] {
            let figures = node(entry, name);
            let subtasks = figures["subtasks"].as_array().unwrap();
            assert_eq!(subtasks.len(), parallelism);
            assert_eq!(figures["state_bytes"], total(&figures["subtasks"], "state_bytes"));
            for subtask in subtasks {
                let waits = ["start_delay_ms", "alignment_ms", "async_ms"];
                let waited: f64 = waits.iter().map(|wait| subtask[wait].as_f64().unwrap()).sum();
                assert!(waited <= entry["duration_ms"].as_f64().unwrap(), "{entry:#}");
                assert!(subtask["sync_ms"].as_f64() > Some(0.0), "{entry:#}");
            }
        }
    }

    let fullest = entries.iter().max_by_key(|entry| number(&entry["in_flight_bytes"])).unwrap();
    let snapshot = rig.inspect(&format!("checkpoints/chk-{}", fullest["id"]));
    for name in ["ledger", "window"] {
        let (reported, stored) = (node(fullest, name), node(&snapshot, name));
        assert_eq!(stored["state_bytes"], reported["state_bytes"]);
        assert_eq!(stored["in_flight_records"], total(&reported["subtasks"], "in_flight_records"));
    }
}

#[test]
fn the_report_counts_this_run_and_all_runs() {
    let rig = Rig::ledger();
    rig.crash_with_records_in_flight("", &["ledger"]);
    let read = ids_read(&rig.inspect_head()).len();
    let (oracle, report) = (rig.finish(""), rig.report());
    assert_eq!(report["records_in"], oracle.ids.len() - read);
    assert_eq!(report["since_start"]["records_in"], oracle.ids.len());
    assert_eq!(report["since_start"]["records_out"], 2 * oracle.ids.len() + oracle.windows().len());
    assert_eq!(rig.reported("completed").last().unwrap()["kind"], "final");
}

#[test]
fn inspect_accounts_for_every_record_of_an_unaligned_checkpoint() {
    let rig = Rig::ledger();
    rig.crash_with_records_in_flight("", &["ledger"]);
    let snapshot = rig.inspect_head();
    let (read, ledger) = (ids_read(&snapshot).len() as u64, node(&snapshot, "ledger"));
    assert_eq!(node(&snapshot, "numbers")["records_out"], read);
    assert_eq!(number(&ledger["records_in"]) + number(&ledger["in_flight_records"]), read);
    assert_eq!((&snapshot["job"], &snapshot["finished"]), (&json!("books"), &json!(false)));

    let ended = rig.rillgate(&format!("inspect {}", rig.head_path()));
    let title = format!("Checkpoint {} of `books`", rig.head().unwrap());
    let parts = [
        &title,
        "Verified",
        "numbers: generator source",
        "ledger: operator, parallelism 2",
        "\"account\" (value",
        "in flight",
        "split",
    ];
    for part in parts {
        assert!(ended.exits(0).stdout.contains(part), "{part:?} is not in\n{}", ended.stdout);
    }
}

#[test]
fn inspect_prints_one_keys_state_and_timers() {
    let rig = Rig::ledger();
    // No timer is due within the first hour, and no job here gets so far.
    rig.run_and_stop("parallelism=3 operators.ledger.config.event_timer=3600000");
    let (head, entries) = (rig.head_path(), Oracle::new(ids_read(&rig.inspect_head())).entries());
    let key = &entries[entries.len() / 2]["key"];
    let of_key: Vec<&Value> = entries.iter().filter(|entry| entry["key"] == *key).collect();
    let account = json!({ "count": of_key.len(), "sum": of_key[of_key.len() - 1]["sum"] });

    let found = rig.inspect(&format!("{head} --key {key}"));
    assert_eq!((&found[0]["node"], &found[1]["node"]), (&json!("ledger"), &json!("window")));
    assert_eq!(found[0]["states"]["account"], account);
    let due = found[0]["states"]["due"].as_array().unwrap();
    for id in of_key.iter().map(|entry| number(&entry["id"])) {
        assert!(
            due.contains(&json!({ "name": id + 3_600_000, "value": id })),
            "{due:?} lacks {id}"
        );
    }
    assert_eq!(found[0]["timers"].as_array().unwrap().len(), of_key.len());
    assert!(found[0]["timers"][0]["time"].as_str().unwrap().starts_with("1970-01-01T01:00:00"));

    let print = |arguments: &str| rig.rillgate(&format!("inspect {head} {arguments}"));
    assert!(
        print(&format!("--node ledger --key {key}"))
            .exits(0)
            .stdout
            .contains(&format!("account = {account}"))
    );
    assert!(
        print("--node ledger --key nobody").exits(0).stdout.contains("has no state and no timers")
    );
    print("--node leger --key 1").exits(2).says(&["no state of `leger`", "ledger"]);
}
