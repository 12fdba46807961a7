//! One owner at a time: the file lock, and fencing through the log.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Barrier;
use std::{env, thread};

use rillgate_test_s3::S3Server;
use serde_json::json;

use super::faulty::{Fault, Op, Trap};
use super::site::{Site, assert_says, checkpoints, no_s3, try_checkpoint};
use crate::{Address, Location, Start};

on_every_back_end!(
    a_paused_process_commits_nothing,
    a_process_paused_inside_complete_commits_nothing,
    a_process_paused_while_taking_over_starts_again,
    a_paused_collection_cannot_drop_what_the_new_owner_rewound_to,
    the_new_owner_cannot_rewind_to_what_is_being_deleted,
);

fn a_paused_process_commits_nothing(site: &Site) {
    // With no checkpoint the next slot is taken; with some, it has been trimmed and is free again.
    for newer_checkpoints in [0, 3] {
        let old = site.resume();
        let mut latest = checkpoints(&old, 1).id();
        let id = old.next_id().unwrap();
        let file = old.write(id, "state", b"stale").unwrap();

        let new = site.process();
        if newer_checkpoints > 0 {
            latest =
                checkpoints(&new.begin_attempt(Start::Latest).unwrap(), newer_checkpoints).id();
        }
        let error = old.complete(id, vec![file], json!(null)).unwrap_err();
        assert!(error.is_fenced() && !error.is_transient(), "{error}");
        assert!(old.next_id().unwrap_err().is_fenced());
        assert!(old.collect(1).unwrap_err().is_fenced());

        assert_eq!(new.begin_attempt(Start::Latest).unwrap().restored().unwrap().id(), latest);
        assert_eq!(site.latest_id(), Some(latest));
    }
}

fn a_process_paused_inside_complete_commits_nothing(site: &Site) {
    for (op, prefix) in [(Op::Create, "chk-"), (Op::Create, "log"), (Op::List, "log")] {
        let (trap, successor) = (Trap::default(), site.clone());
        let old = site.faulty_process(trap.hook()).unwrap().begin_attempt(Start::Latest).unwrap();
        let id = old.next_id().unwrap();
        trap.arm(op, prefix, move || {
            checkpoints(&successor.resume(), 2);
            Fault::None
        });
        assert!(old.complete(id, vec![], json!(null)).unwrap_err().is_fenced());
        assert_eq!(site.latest_id(), Some(id + 2));
    }
}

fn a_process_paused_while_taking_over_starts_again(site: &Site) {
    let (trap, running) = (Trap::default(), site.resume());
    let meanwhile = running.clone();
    trap.arm(Op::Create, "log", move || {
        checkpoints(&meanwhile, 2);
        Fault::None
    });
    assert_eq!(site.faulty_process(trap.hook()).unwrap().latest().unwrap().unwrap().id(), 2);
    assert!(running.next_id().unwrap_err().is_fenced());
}

fn a_paused_collection_cannot_drop_what_the_new_owner_rewound_to(site: &Site) {
    let (trap, successor) = (Trap::default(), site.clone());
    let old = site.faulty_process(trap.hook()).unwrap().begin_attempt(Start::Latest).unwrap();
    checkpoints(&old, 3);
    trap.arm(Op::Create, "log", move || {
        successor.process().begin_attempt(Start::From(successor.checkpoint(1).unwrap())).unwrap();
        Fault::None
    });
    assert!(old.collect(1).unwrap_err().is_fenced());
    let latest = site.process().latest().unwrap().unwrap();
    assert_eq!(latest.read(&latest.files()[0]).unwrap(), b"state 1");
}

fn the_new_owner_cannot_rewind_to_what_is_being_deleted(site: &Site) {
    let (trap, successor) = (Trap::default(), site.clone());
    let old = site.faulty_process(trap.hook()).unwrap().begin_attempt(Start::Latest).unwrap();
    checkpoints(&old, 2);
    trap.arm(Op::Delete, "chk-1", move || {
        let rewind =
            successor.process().begin_attempt(Start::From(successor.checkpoint(1).unwrap()));
        assert_says(&rewind.unwrap_err(), &["chk-1", "being deleted"]);
        Fault::None
    });
    old.collect(1).unwrap();
    assert!(trap.has_sprung());
}

#[test]
fn of_processes_that_race_for_s3_one_is_left() {
    let server = S3Server::start();
    let site = Site::s3(&server, "race");
    let barrier = Barrier::new(4);
    let locations = thread::scope(|scope| {
        let acquire = || {
            barrier.wait();
            Location::acquire_with(&site.place.address, &site.place.settings).unwrap()
        };
        [(); 4].map(|()| scope.spawn(acquire)).map(|racer| racer.join().unwrap())
    });
    let outcomes =
        locations.map(|location| try_checkpoint(&location.begin_attempt(Start::Latest)?));
    let fenced = outcomes.iter().filter(|outcome| outcome.as_ref().is_err_and(|e| e.is_fenced()));
    assert_eq!((fenced.count(), site.ids()), (3, vec![1]));
}

/// The test runs itself as the owner, with the folder in this variable.
const OWNER_OF: &str = "RILLGATE_TEST_OWNER_OF";

#[test]
fn a_folder_refuses_a_second_owner_until_the_first_is_killed() {
    let acquire = |address: &Address| Location::acquire_with(address, &no_s3());
    if let Some(folder) = env::var_os(OWNER_OF) {
        let location = acquire(&Address::Folder(folder.into())).unwrap();
        checkpoints(&location.begin_attempt(Start::Latest).unwrap(), 1);
        eprintln!("owning");
        io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }

    let site = Site::folder();
    let address = &site.place.address;
    let mut owner = Command::new(env::current_exe().unwrap())
        .args(["--nocapture", "a_folder_refuses_a_second_owner_until_the_first_is_killed"])
        .env(OWNER_OF, address.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let said = BufReader::new(owner.stderr.take().unwrap()).lines().next();
    assert_eq!(said.unwrap().unwrap(), "owning");

    let error = acquire(address).unwrap_err();
    assert_says(&error, &[&format!("in use by process {}", owner.id())]);
    assert!(!error.is_transient());
    assert_eq!(Location::peek_with(address, &no_s3()).unwrap().unwrap().id(), 1);

    owner.kill().unwrap();
    assert_eq!(acquire(address).unwrap().latest().unwrap().unwrap().id(), 1);
    owner.wait().unwrap();
}
