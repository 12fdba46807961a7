//! Files that are written and rotated while jobs are killed.

use std::fs::{self, File};
use std::io::Write;
use std::thread;
use std::time::Duration;

use super::{assert_counted_in_order, committed_ids, committed_windows, full_windows};
use super::{lines, totals, windows};
use crate::recovery::rig::{Rig, was_killed};

const FOLLOW: &str = "follow = true\npoll_interval = '10ms'";

fn append(rig: &Rig, name: &str, text: &str) {
    let file = File::options().create(true).append(true).open(rig.path(name));
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

/// Moves each older file one number up, as logrotate does, and puts `app.jsonl` first.
fn rotate(rig: &Rig, older: u64, by_copy: bool) {
    let numbered = |number: u64| rig.path(&format!("app.jsonl.{number}"));
    (1..=older)
        .rev()
        .for_each(|number| fs::rename(numbered(number), numbered(number + 1)).unwrap());
    if by_copy {
        fs::copy(rig.path("app.jsonl"), numbered(1)).unwrap();
    } else {
        fs::rename(rig.path("app.jsonl"), numbered(1)).unwrap();
    }
    rig.write("app.jsonl", "");
}

#[test]
fn each_line_counts_once_and_in_order_through_half_writes_rotations_and_kills() {
    let rig = Rig::new(&totals(&format!("path = 'app.jsonl'\nordered = true\n{FOLLOW}")));
    let (mut random, mut written) = (fastrand::Rng::with_seed(1), 100);
    rig.write("app.jsonl", lines(0..written));
    rig.crash("");
    for round in 0..12 {
        let process = rig.start(&format!("parallelism={}", 1 + round % 3));
        for step in 0..8 {
            let more = random.u64(1..50);
            let text = lines(written..written + more);
            let (start, rest) = text.split_at(random.usize(..text.len()));
            for part in [start, rest] {
                append(&rig, "app.jsonl", part);
                thread::sleep(Duration::from_millis(random.u64(..40)));
            }
            written += more;
            if step == round % 8 {
                rotate(&rig, round, round % 2 == 0);
            }
        }
        was_killed(process.kill());
    }
    let mut process = rig.start("");
    process.wait_for("all is committed", |_| committed_ids(&rig).len() as u64 >= written);
    process.stop().exits(0);
    assert_counted_in_order(&rig, written);
}

#[test]
fn a_silent_file_holds_windows_back_only_until_it_is_idle() {
    let time = "time = { field = 'id', format = 'millis', max_delay = '0s' }";
    let rig = Rig::new(&windows(&format!("path = 'in'\n{FOLLOW}\n{time}")));
    rig.write("in/silent.jsonl", lines(0..150));
    rig.write("in/busy.jsonl", lines(150..450));
    let mut process = rig.start("");
    process.wait_for("a window closes", |_| !committed_windows(&rig).is_empty());
    process.stop().exits(0);
    assert_eq!(committed_windows(&rig), full_windows(100));

    let mut process = rig.start("sources.files.time.idle=100ms");
    let mut written = 450;
    process.wait_for("later windows close", |_| {
        append(&rig, "in/busy.jsonl", &lines(written..written + 1));
        written += 1;
        committed_windows(&rig).len() >= 4
    });
    process.stop().exits(0);
    let closed = committed_windows(&rig);
    assert_eq!(closed, full_windows(closed.len() as u64 * 100));
    assert_eq!(rig.report()["late"], 0);
}

#[test]
fn lines_that_vanish_unread_fail_the_job_or_are_counted() {
    let rig = Rig::new(&totals(&format!("path = 'in'\nrate = 200\n{FOLLOW}")));
    rig.write("in/a.jsonl", lines(0..100_000));
    rig.run_and_stop("");
    fs::remove_file(rig.path("in/a.jsonl")).unwrap();
    rig.run("").exits(1).says(&["in/a.jsonl", "removed with", "bytes unread"]);

    let mut process = rig.start("sources.files.on_error=skip");
    process.wait_for("it reports the loss", |process| process.log().contains("bytes unread"));
    process.stop().exits(0);
    assert_eq!(rig.report()["errors"], 1);
}
