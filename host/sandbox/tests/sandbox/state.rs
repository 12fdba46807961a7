//! Reads that span the store and the call's own writes, at sizes beyond the model test's.

use rillgate_model::Batch;

use crate::rig::{MAIN, Rig, counted, keys, unkeyed};

#[test]
fn one_read_mixes_stored_written_cleared_and_absent_values() {
    let mut rig = Rig::new();
    let batch = |scripts: &[&str]| Batch {
        keys: Some(keys(&counted(scripts.len(), &[]))),
        ..unkeyed(scripts)
    };
    rig.feed(MAIN, &batch(&["put a", "put b", "put c", "put d"])).unwrap();
    let seen = rig.feed(MAIN, &batch(&["", "put B", "clear value", "", "get-keys 5"]));
    assert_eq!(seen.unwrap(), ["a,B,-,d,-"]);
}

#[test]
fn a_long_list_is_read_in_order_across_store_and_journal() {
    let mut rig = Rig::new();
    rig.run(&["append 0 1 2"]);
    let items = [counted(3, &[]), counted(2500, &[])].concat().join(",");
    assert_eq!(rig.run(&["times 2500 append #; show list"]), [items.as_str()]);
    assert_eq!(rig.store().contents.lists[&(1, "1".to_owned())].join(","), items);
}

#[test]
fn a_large_map_shows_each_entry_once() {
    let mut rig = Rig::new();
    rig.run(&["set map 7 old; set map 2000 old; set map kept old"]);
    let mut entries: Vec<_> = (1100..2500).map(|name| format!("{name}=new")).collect();
    entries.push("kept=old".to_owned());
    let seen = rig.run(&["times 2500 set map # new; times 1100 remove map #; show map"]);
    assert_eq!(seen, [entries.join(",")]);
}

#[test]
fn entries_that_are_rewritten_while_paging_are_met_once() {
    let mut rig = Rig::new();
    rig.run(&["times 5 set map # s"]);
    let seen = rig.run(&["set map 2 w; set map 9 w; mark-all; show map"]);
    assert_eq!(seen, ["0=s!,1=s!,2=w!,3=s!,4=s!,9=w!"]);
}
