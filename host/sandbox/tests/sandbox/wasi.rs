//! What a guest sees through WASI, and how its lines reach the log.

use rillgate_sandbox::Level;

use crate::rig::Rig;

#[test]
fn there_is_nothing_to_see_but_random_numbers() {
    assert!(std::env::vars_os().next().is_some(), "the host must have something to hide");
    let seen = Rig::new().run(&["look-around; random 32"]);
    assert_eq!(
        seen,
        [r#"0 variables, 0 arguments, 0 folders, socket: Some("access-denied")"#, "32"]
    );
}

#[test]
fn both_streams_reach_the_log_line_by_line() {
    let mut rig = Rig::new();
    rig.run(&["stdout one/tw; stderr oops/; stdout o/unfinished; log \u{1b}[2J"]);
    let lines = [
        (Level::Info, "one"),
        (Level::Warn, "oops"),
        (Level::Info, "two"),
        (Level::Info, "\u{fffd}[2J"),
        (Level::Info, "unfinished"),
    ];
    assert_eq!(rig.log.take(), lines.map(|(level, line)| (level, line.to_owned())));
}

#[test]
fn long_lines_are_cut() {
    let mut rig = Rig::new();
    rig.run(&["log-bytes 100000; times 5000 stdout xx"]);
    let cut = [format!("{}…", "é".repeat(2048)), format!("{}…", "x".repeat(4096))];
    assert_eq!(rig.log.take(), cut.map(|line| (Level::Info, line)));
}

#[test]
fn a_flood_of_lines_is_thinned_and_every_dropped_one_is_counted() {
    let mut rig = Rig::new();
    rig.run(&["times 20000 log flood; times 1000 stdout flood/"]);
    drop(rig.operator);
    let (mut passed, mut dropped) = (0, 0);
    for (_, line) in rig.log.take() {
        match line.strip_prefix("dropped ") {
            Some(rest) => dropped += rest.split(' ').next().unwrap().parse::<usize>().unwrap(),
            None => passed += 1,
        }
    }
    assert!((200..2000).contains(&passed), "{passed} lines passed");
    assert_eq!(passed + dropped, 21_000);
}
