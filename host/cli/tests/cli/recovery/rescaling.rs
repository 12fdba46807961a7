//! Another parallelism at each start.

use serde_json::{Value, json};

use super::rig::{Oracle, Rig, UNALIGNED, assert_same, by_key, ids_of, node, number, was_killed};
use crate::support::wait_until;

#[test]
fn state_timers_and_splits_move_up_and_down_from_aligned_snapshots() {
    let rig = Rig::ledger();
    for parallelism in [2, 5, 1, 3] {
        rig.crash(&format!("parallelism={parallelism}"));
        assert_eq!(node(&rig.inspect_head(), "ledger")["parallelism"], parallelism);
    }
    rig.finish("").assert_exact(&rig);
}

#[test]
fn records_in_flight_move_up_and_down_from_unaligned_snapshots() {
    let rig = Rig::ledger();
    for parallelism in [2, 5, 1, 3] {
        rig.crash_with_records_in_flight(&format!("parallelism={parallelism}"), &["ledger"]);
    }
    let (oracle, ended) = rig.finish_beyond(&rig.head_path(), "");
    ended.says(&["in flight"]);
    oracle.assert_exact(&rig);
}

#[test]
fn the_pending_commits_of_subtasks_that_are_gone_are_committed() {
    let rig = Rig::ledger();
    wait_until("several subtasks have pending commits", || {
        rig.crash_at("metadata:3", "parallelism=4");
        number(&node(&rig.inspect_head(), "entries")["pending_commits"]) > 1
    });
    rig.finish("parallelism=1").assert_exact(&rig);
}

#[test]
fn a_job_without_a_parallelism_keeps_its_snapshots() {
    let rig = Rig::ledger();
    rig.crash("parallelism=5");
    let job = std::fs::read_to_string(rig.path("job.toml")).unwrap();
    rig.write("job.toml", job.replace("parallelism = 2", ""));
    rig.finish("").assert_exact(&rig);
    assert_eq!(node(&rig.report(), "ledger")["parallelism"], 5);
}

#[test]
fn a_parallelism_beyond_the_snapshots_key_groups_is_refused() {
    let rig = Rig::ledger();
    rig.crash("key_groups=4");
    rig.run("parallelism=5").exits(2).says(&["only 4 key groups"]);
    rig.run("parallelism=5 key_groups=8").exits(2).says(&["has state in 4 key groups"]);
    rig.finish("parallelism=4").assert_exact(&rig);
}

/// The sink is chained to `slow`, and so is as slow as that.
const TWO_EXCHANGES: &str = r#"
[sources.numbers]
type = "generator"
keys = 16
splits = 4

[operators.relay]
use = LEDGER
input = "numbers"
key = "key"
config = { relay = true }

[operators.slow]
use = LEDGER
input = "relay"
key = "key"
config = { relay = true, work = 50000 }

[sinks.entries]
type = "file"
input = "slow"
path = "entries"
"#;

#[test]
fn full_queues_unaligned_and_one_nodes_parallelism_changes_at_a_time() {
    let rig = Rig::new(TWO_EXCHANGES);
    let steps = [[2, 2, 2], [3, 2, 2], [3, 4, 2], [3, 4, 3], [1, 4, 3], [1, 1, 3], [1, 1, 1]];
    for [source, relay, sink] in steps {
        let flags = format!(
            "sources.numbers.parallelism={source} operators.relay.parallelism={relay} parallelism={sink}"
        );
        rig.crash_with_records_in_flight(&flags, &["relay", "slow"]);
    }
    let ids = rig.finish("").ids;
    let brief = |record: &Value| json!({ "key": record["key"], "id": record["id"] });
    let found = rig.committed("entries").records().iter().map(brief).collect();
    let expected = ids.iter().map(|id| json!({ "key": id % 16, "id": id })).collect();
    assert_same("records", by_key(found), by_key(expected));
}

/// `fork` reaches `straight` within its chain, `merged` by a forward channel, and `slow` by key.
const FORK: &str = r#"
[sources.numbers]
type = "generator"
keys = 16

[operators.fork]
use = LEDGER
input = "numbers"
round_robin = true
config = { relay = true }

[operators.slow]
use = LEDGER
input = "fork"
key = "key"
config = { relay = true, work = 50000 }

[sinks]
straight = { type = "file", input = "fork", path = "straight" }
entries = { type = "file", input = "slow", path = "entries" }
merged = { type = "file", input = ["fork", "slow"], path = "merged" }
"#;

#[test]
fn one_node_feeds_a_forward_and_a_keyed_edge() {
    let rig = Rig::new(FORK);
    for parallelism in [2, 4, 1, 3] {
        rig.crash_with_records_in_flight(&format!("parallelism={parallelism}"), &["fork", "slow"]);
    }
    let ids = rig.finish("").ids;
    let found = |folder| ids_of(&rig.committed(folder).records());
    assert_same("ids in `straight`", found("straight"), ids.clone());
    assert_same("ids in `entries`", found("entries"), ids.clone());
    assert_same("ids in `merged`", found("merged"), ids.iter().flat_map(|&id| [id, id]).collect());
}

#[test]
fn one_split_has_one_reader_after_a_rescale_from_4_to_8_and_a_kill() {
    let rig = Rig::ledger();
    for parallelism in [4, 8, 8] {
        rig.crash(&format!("sources.numbers.splits=1 parallelism={parallelism}"));
        let snapshot = rig.inspect_head();
        assert_eq!(node(&snapshot, "numbers")["splits"].as_array().unwrap().len(), 1);
    }
    rig.finish("parallelism=8").assert_exact(&rig);
}

/// `slow` is chained to the source whenever their parallelism is the same.
const UNKEYED: &str = r#"
sources.numbers = { type = "generator", parallelism = 2 }
operators.slow = { use = LEDGER, input = "numbers", config = { relay = true, work = 50000 } }
sinks.entries = { type = "file", input = "slow", path = "entries" }
"#;

#[test]
fn records_in_flight_reach_a_node_that_would_now_be_chained() {
    let rig = Rig::new(UNKEYED);
    rig.crash_with_records_in_flight("parallelism=3", &["slow"]);
    rig.crash_at("metadata:1", &format!("{UNALIGNED} checkpoints.interval=1ms"));
    let ids = rig.finish("").ids;
    assert_same("ids", ids_of(&rig.committed("entries").records()), ids);
}

/// Towards the end, the final watermark is itself in flight, and the last timers are firing.
#[test]
fn a_job_that_is_killed_and_rescaled_at_every_checkpoint_reaches_its_end() {
    let rig = Rig::ledger();
    let flags = format!("{UNALIGNED} checkpoints.interval=1ms sources.numbers.count=300");
    let mut parallelisms = [3, 1, 4, 2].into_iter().cycle();
    wait_until("it has finished", || {
        let flags = format!("{flags} parallelism={}", parallelisms.next().unwrap());
        let ended = rig.start_with(&flags, Some("metadata:2")).wait();
        let has_finished = ended.status.success();
        if !has_finished {
            was_killed(ended);
        }
        has_finished
    });
    Oracle::new(0..300).assert_exact(&rig);
}
