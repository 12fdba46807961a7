//! A job that has changed since its snapshot.

use serde_json::json;

use super::rig::{LEDGER, Oracle, Rig, assert_same, by_key, ids_of, ids_read, node, number};

fn stopped() -> Rig {
    let rig = Rig::ledger();
    rig.run_and_stop("");
    rig
}

/// Asserts that both `check` and `run` refuse the job, and change nothing.
#[track_caller]
fn assert_refused(rig: &Rig, flags: &str, status: i32, words: &[&str]) {
    let (head, output) = (rig.head(), rig.outputs());
    rig.rillgate(&format!("check job.toml --from {} {flags}", rig.head_path()))
        .exits(status)
        .says(words);
    rig.run(flags).exits(status).says(words);
    assert!(rig.head() == head && rig.outputs() == output);
}

/// Finishes the job, and asserts that the entries in `folder` end as if the input had begun after
/// the latest checkpoint.
#[track_caller]
fn assert_accounts_start_empty(rig: &Rig, flags: &str, folder: &str) -> Oracle {
    let (covered, written) = (ids_read(&rig.inspect_head()), rig.committed(folder).lines().count());
    let oracle = rig.finish(flags);
    let rest =
        Oracle::new(oracle.ids.iter().copied().filter(|id| covered.binary_search(id).is_err()));
    assert_same(
        "entries",
        by_key(rig.committed(folder).records().split_off(written)),
        by_key(rest.entries()),
    );
    oracle
}

#[test]
fn a_new_node_starts_empty_and_the_others_keep_their_state() {
    let rig = stopped();
    rig.edit(&format!(
        r#"
[operators.another]
use = LEDGER
input = "numbers"
key = "key"

[sinks.more]
type = "file"
input = "another"
path = "more"
{LEDGER}"#
    ));
    assert_accounts_start_empty(&rig, "", "more").assert_exact(&rig);
}

#[test]
fn renamed_from_moves_positions_state_commits_and_records_in_flight() {
    let rig = Rig::ledger();
    rig.edit(
        &LEDGER
            .replace("ledger", "journal")
            .replace("sinks.timers", "sinks.alarms")
            .replace("numbers", "digits"),
    );
    rig.crash_with_records_in_flight("", &["journal"]);
    rig.crash_at("metadata:1", "checkpoints.mode=unaligned");
    rig.edit(LEDGER);
    assert_refused(&rig, "", 2, &["renamed_from = \"digits\"", "--drop-state digits"]);

    let renamed = "sources.numbers.renamed_from=digits operators.ledger.renamed_from=journal sinks.timers.renamed_from=alarms";
    rig.crash(renamed);
    // The setting may stay in the job.
    let oracle = rig.finish(renamed);
    assert_same("entries", by_key(rig.committed("entries").records()), by_key(oracle.entries()));
    assert_same("timers", ids_of(&rig.committed("timers").records()), oracle.ids);
}

#[test]
fn a_removed_node_is_refused_until_its_state_is_dropped() {
    let rig = stopped();
    let (before, rest) = LEDGER.split_once("[operators.window]").unwrap();
    let (_, sinks) = rest.split_once("[sinks.entries]").unwrap();
    rig.edit(&format!(
        "{before}[sinks.entries]{}",
        sinks.replace("input = \"window\"", "input = \"numbers\"")
    ));
    assert_refused(&rig, "", 2, &["the state and timers of `window`", "--drop-state window"]);
    assert_refused(&rig, "--drop-state widow", 2, &["no `widow`", "window"]);

    rig.crash("--drop-state window");
    let oracle = rig.finish("");
    assert_same("entries", by_key(rig.committed("entries").records()), by_key(oracle.entries()));
}

#[test]
fn drop_state_empties_a_node_with_its_timers() {
    let rig = stopped();
    let (covered, fired) =
        (ids_read(&rig.inspect_head()), ids_of(&rig.committed("timers").records()));
    assert!(fired.len() < covered.len());
    let mut ids = assert_accounts_start_empty(&rig, "--drop-state ledger", "entries").ids;
    ids.retain(|id| fired.binary_search(id).is_ok() || covered.binary_search(id).is_err());
    assert_same("timers", ids_of(&rig.committed("timers").records()), ids);
}

#[test]
fn drop_state_of_one_state_keeps_the_others_and_the_timers() {
    let rig = stopped();
    let flags = "--drop-state ledger.account operators.ledger.config.layout=reworded";
    let oracle = assert_accounts_start_empty(&rig, flags, "entries");
    assert_same("timers", by_key(rig.committed("timers").records()), by_key(oracle.timers()));
}

#[test]
fn drop_state_counts_the_records_in_flight_that_it_discards() {
    let rig = Rig::ledger();
    rig.crash_with_records_in_flight("", &["ledger"]);
    let discarded = number(&node(&rig.inspect_head(), "ledger")["in_flight_records"]);
    let (oracle, ended) = rig.finish_beyond(&rig.head_path(), "--drop-state ledger");
    ended.says(&[&format!("discards {discarded} record"), "in flight to `ledger`"]);
    assert_eq!(rig.committed("entries").lines().count() + discarded as usize, oracle.ids.len());
}

#[test]
fn another_window_size_is_refused_until_the_open_windows_are_dropped() {
    let rig = stopped();
    let (covered, written) =
        (ids_read(&rig.inspect_head()), rig.committed("windows").lines().count());
    let longer = "operators.window.config.size=300ms";
    assert_refused(&rig, longer, 2, &["operator `window`", "--drop-state window."]);

    let mut ids = rig.finish(&format!("{longer} --drop-state window")).ids;
    ids.retain(|id| covered.binary_search(id).is_err());
    let expected = Oracle { window: 300, ..Oracle::new(ids) }.windows();
    assert_same(
        "windows",
        by_key(rig.committed("windows").records().split_off(written)),
        by_key(expected),
    );
}

#[test]
fn a_changed_key_is_refused() {
    let rig = stopped();
    assert_refused(
        &rig,
        "operators.ledger.key=id",
        2,
        &["operator `ledger`", "another key", "--drop-state ledger"],
    );
    rig.finish("").assert_exact(&rig);
}

#[test]
fn removing_an_edge_that_holds_records_is_refused() {
    let rig = Rig::ledger();
    rig.crash_with_records_in_flight("", &["ledger"]);
    let relay = "[operators.relay]\nuse = LEDGER\ninput = \"numbers\"\nconfig = { relay = true }\n";
    let changed = format!("{relay}{}", LEDGER.replace("input = \"numbers\"", "input = \"relay\""));
    rig.edit(&changed);
    assert_refused(
        &rig,
        "",
        2,
        &["records in flight from `numbers`", "run the unchanged job and stop it"],
    );

    rig.edit(LEDGER);
    rig.run_and_stop("checkpoints.mode=unaligned");
    rig.edit(&changed);
    rig.finish("").assert_exact(&rig);
}

#[test]
fn records_in_flight_have_a_field_that_the_operator_now_reads() {
    let rig = Rig::ledger();
    rig.crash_with_records_in_flight("", &["ledger"]);
    let handled = number(&node(&rig.inspect_head(), "entries")["records_out"]) as usize;
    let oracle = rig.finish("operators.ledger.config.echo=ts");

    let entries = rig.committed("entries").records();
    for entry in &entries[handled..] {
        assert_eq!(entry["echo"], entry["id"], "{entry}");
    }
    assert_same("ids", ids_of(&entries), oracle.ids);
}

#[test]
fn an_added_optional_field_keeps_the_state() {
    let rig = stopped();
    rig.finish("operators.ledger.config.layout=noted").assert_exact(&rig);
}

#[test]
fn other_fields_need_a_version_and_a_migration() {
    let rig = stopped();
    let layout = |name| format!("operators.ledger.config.layout={name}");
    assert_refused(
        &rig,
        &layout("reworded"),
        2,
        &["`account`", "migration", "--drop-state ledger.account"],
    );
    assert_refused(
        &rig,
        &layout("versioned"),
        1,
        &["`account`", "migrate_from(0", "--drop-state ledger.account"],
    );

    // A migration that no checkpoint has stored is done again, and one that is stored is not.
    rig.crash_at("snapshot:1", &layout("migrated"));
    rig.crash(&format!("{} parallelism=3", layout("migrated")));
    assert_refused(&rig, "", 2, &["version 1 is newer"]);
    let oracle = rig.finish(&layout("migrated"));
    oracle.assert_exact(&rig);

    let ids: Vec<u64> = oracle.ids.into_iter().filter(|id| id % 16 == 3).collect();
    let stored = rig.inspect(&format!("{} --node ledger --key 3", rig.head_path()));
    assert_eq!(
        stored[0]["states"]["account"],
        json!({ "entries": ids.len(), "cents": ids.iter().sum::<u64>() * 100 })
    );
}
