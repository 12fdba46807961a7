//! A backfill from files in time order.

use super::{assert_counted_in_order, committed_windows, full_windows, lines, totals, windows};
use crate::recovery::rig::Rig;

const DAYS: u64 = 120;
const PER_DAY: u64 = 50;

fn backfill(nodes: &str) -> Rig {
    let rig = Rig::new(nodes);
    for day in 0..DAYS {
        rig.write(&format!("in/day={day}/a.jsonl"), lines(day * PER_DAY..(day + 1) * PER_DAY));
    }
    rig
}

#[test]
fn windows_close_before_later_files_are_opened() {
    let time = "time = { field = 'id', format = 'millis', max_delay = '0s' }";
    let rig = backfill(&windows(&format!("path = 'in'\nordered = true\n{time}")));
    // A job that looked into this file for its watermark would fail at once.
    rig.write("in/day=999/a.jsonl", "{\"id\":\"soon\"}\n");
    let mut process = rig.start("sources.files.rate=200");
    process.wait_for("windows close", |_| committed_windows(&rig).len() >= 2);
    process.stop().exits(3);

    rig.run("sources.files.on_error=skip parallelism=3").exits(0);
    assert_eq!(committed_windows(&rig), full_windows(DAYS * PER_DAY));
    assert_eq!([&rig.report()["late"], &rig.report()["errors"]], [0, 1]);
}

#[test]
fn records_keep_their_order_across_files_kills_and_rescales() {
    let rig = backfill(&totals("path = 'in'\nordered = true"));
    for parallelism in [4, 1, 3] {
        rig.crash(&format!("sources.files.rate=300 parallelism={parallelism}"));
    }
    rig.run("").exits(0);
    assert_counted_in_order(&rig, DAYS * PER_DAY);
}
