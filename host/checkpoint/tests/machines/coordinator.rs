use rillgate_checkpoint::Purpose::{Finish, Periodic, Savepoint, Stop};
use rillgate_checkpoint::{Acknowledged, Alignment, Schedule, Verdict};
use rillgate_model::job::CheckpointMode;

use crate::ms;

type Coordinator = rillgate_checkpoint::Coordinator<char, &'static str>;

fn schedule() -> Schedule {
    Schedule {
        mode: CheckpointMode::Auto,
        interval: ms(1_000),
        min_pause: ms(300),
        timeout: ms(5_000),
        alignment_timeout: ms(50),
        tolerable_failures: 2,
    }
}

/// Of two tasks.
fn coordinator() -> Coordinator {
    Coordinator::new(schedule(), 2, ms(0))
}

fn gather(coordinator: &mut Coordinator, id: u64, at: u64) -> Acknowledged<char, &'static str> {
    coordinator.begin(id, Periodic, ms(at));
    assert_eq!(coordinator.acknowledge(id, 0, 'a'), None);
    coordinator.acknowledge(id, 1, 'b').expect("both tasks have acknowledged")
}

#[test]
fn the_interval_runs_from_trigger_to_trigger() {
    let mut coordinator = coordinator();
    assert!(!coordinator.is_due(Periodic, ms(999)));
    assert!(coordinator.is_due(Periodic, ms(1_000)));
    gather(&mut coordinator, 1, 1_010);
    coordinator.completed(ms(1_200));
    assert_eq!(coordinator.deadline(Periodic), ms(2_010));
}

#[test]
fn a_slow_checkpoint_is_followed_by_the_minimum_pause() {
    let mut coordinator = coordinator();
    gather(&mut coordinator, 1, 1_000);
    coordinator.completed(ms(4_000));
    assert!(!coordinator.is_due(Periodic, ms(4_299)));
    assert!(coordinator.is_due(Periodic, ms(4_300)));
}

#[test]
fn nothing_is_due_while_a_checkpoint_is_pending() {
    let mut coordinator = coordinator();
    coordinator.begin(1, Periodic, ms(1_000));
    for purpose in [Periodic, Savepoint, Stop, Finish] {
        assert!(!coordinator.is_due(purpose, ms(100_000)));
    }
}

#[test]
fn what_someone_waits_for_is_due_at_once_but_is_not_retried_in_a_tight_loop() {
    for purpose in [Savepoint, Stop, Finish] {
        let mut coordinator = coordinator();
        assert!(coordinator.is_due(purpose, ms(0)));
        coordinator.begin(1, purpose, ms(0));
        assert_eq!(coordinator.failed(ms(10)), Verdict::Tolerated);
        assert_eq!(coordinator.deadline(purpose), ms(210));
    }
}

#[test]
fn the_timeout_counts_from_the_trigger() {
    let mut coordinator = coordinator();
    assert_eq!(coordinator.timed_out(ms(100_000)), None);
    coordinator.begin(7, Periodic, ms(1_000));
    coordinator.acknowledge(7, 0, 'a');
    assert_eq!(coordinator.deadline(Stop), ms(6_000));
    assert_eq!(coordinator.timed_out(ms(5_999)), None);
    assert_eq!(coordinator.timed_out(ms(6_000)), Some(7));
}

#[test]
fn only_failures_in_a_row_end_the_job() {
    let mut coordinator = coordinator();
    assert_eq!([0, 1].map(|at| coordinator.failed(ms(at))), [Verdict::Tolerated; 2]);
    gather(&mut coordinator, 1, 2);
    coordinator.completed(ms(3));
    assert_eq!([4, 5].map(|at| coordinator.failed(ms(at))), [Verdict::Tolerated; 2]);
    assert_eq!(coordinator.failed(ms(6)), Verdict::TooManyFailures);

    let mut strict = Coordinator::new(Schedule { tolerable_failures: 0, ..schedule() }, 2, ms(0));
    assert_eq!(strict.failed(ms(0)), Verdict::TooManyFailures);
}

#[test]
fn a_checkpoint_that_could_not_begin_waits_out_the_interval() {
    let mut coordinator = coordinator();
    assert_eq!(coordinator.failed(ms(1_000)), Verdict::Tolerated);
    assert_eq!(coordinator.deadline(Periodic), ms(2_000));
}

#[test]
fn parts_of_an_aborted_checkpoint_and_repeated_parts_do_not_count() {
    let mut coordinator = coordinator();
    coordinator.begin(1, Periodic, ms(0));
    coordinator.acknowledge(1, 0, 'x');
    assert_eq!(coordinator.failed(ms(1)), Verdict::Tolerated);
    assert_eq!(coordinator.pending(), None);
    assert_eq!(coordinator.acknowledge(1, 1, 'x'), None);

    coordinator.begin(2, Periodic, ms(2));
    assert_eq!(coordinator.acknowledge(1, 0, 'x'), None);
    assert_eq!(coordinator.acknowledge(2, 1, 'b'), None);
    assert_eq!(coordinator.acknowledge(2, 1, 'b'), None);
    assert_eq!(coordinator.acknowledge(2, 0, 'a').unwrap().parts, ['a', 'b']);
}

#[test]
fn output_is_carried_along_until_it_is_committed() {
    let mut coordinator = coordinator();
    coordinator.begin(1, Periodic, ms(0));
    coordinator.prepared(1, "before the abort");
    assert_eq!(coordinator.failed(ms(1)), Verdict::Tolerated);
    coordinator.prepared(1, "after the abort");
    assert_eq!(gather(&mut coordinator, 2, 2).commits, ["before the abort", "after the abort"]);
    coordinator.completed(ms(3));

    assert_eq!(gather(&mut coordinator, 3, 4).commits.len(), 2, "the notice of 2 was lost");
    coordinator.completed(ms(5));
    coordinator.prepared(4, "new");
    coordinator.committed(3);
    assert_eq!(gather(&mut coordinator, 4, 6).commits, ["new"]);
}

#[test]
fn only_periodic_barriers_follow_the_mode() {
    for (mode, periodic) in [
        (CheckpointMode::Aligned, Alignment::Aligned),
        (CheckpointMode::Unaligned, Alignment::OvertakeAt(ms(100))),
        (CheckpointMode::Auto, Alignment::OvertakeAt(ms(150))),
        (CheckpointMode::AtLeastOnce, Alignment::Loose),
    ] {
        let begin = |purpose| {
            let mut coordinator = Coordinator::new(Schedule { mode, ..schedule() }, 1, ms(0));
            let barrier = coordinator.begin(1, purpose, ms(100));
            (barrier.alignment, barrier.halts)
        };
        assert_eq!(begin(Periodic), (periodic, false));
        assert_eq!(begin(Savepoint), (Alignment::Aligned, false));
        assert_eq!([begin(Stop), begin(Finish)], [(Alignment::Aligned, true); 2]);
    }
}
