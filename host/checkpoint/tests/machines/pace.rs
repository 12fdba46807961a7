use std::time::Duration;

use rillgate_checkpoint::Pace;

/// Takes `steps` steps in which each record keeps the task `busy` and `waiting` for microseconds.
fn work(pace: &mut Pace, steps: usize, busy: u64, waiting: u64) {
    for _ in 0..steps {
        let time = |micros| Duration::from_micros(micros * pace.step() as u64);
        pace.observe(pace.step(), time(busy), time(waiting));
    }
}

fn settled(fan_out: usize, busy: u64, waiting: u64) -> Pace {
    let mut pace = Pace::new(fan_out);
    work(&mut pace, 100, busy, waiting);
    pace
}

#[test]
fn a_step_holds_2_ms_of_work_and_the_queues_20_ms() {
    let pace = settled(1, 150, 0);
    assert_eq!(pace.step(), 2_000 / 150);
    assert_eq!(pace.capacity(1).records, 20_000 / 150);
    assert_eq!(pace.capacity(4).records, 20_000 / 150 / 4);
    assert_eq!(pace.capacity(4).bytes, 4 << 20);
}

#[test]
fn steps_start_small_and_at_most_double_up_to_a_cap() {
    let mut pace = Pace::new(1);
    assert_eq!(pace.capacity(1).records, 0);
    let steps = [(); 14].map(|()| {
        let step = pace.step();
        work(&mut pace, 1, 0, 0);
        step
    });
    assert_eq!(steps, [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 4096]);
    assert_eq!(pace.capacity(1).records, 32 * 4096);
}

#[test]
fn the_slowest_task_still_takes_one_record() {
    assert_eq!(settled(1, 60_000_000, 0).step(), 1);
}

#[test]
fn one_slow_step_shrinks_the_next() {
    let mut pace = settled(1, 1, 0);
    work(&mut pace, 1, 1_000, 0);
    assert!(pace.step() <= 10, "{}", pace.step());
}

#[test]
fn backpressure_slows_a_task_to_the_pace_of_its_receivers() {
    let alone = settled(1, 1, 149);
    assert_eq!((alone.step(), alone.capacity(1).records), (2_000 / 150, 20_000 / 150));
    assert_eq!(settled(4, 1, 149).step(), 4 * 2_000 / 150, "each receiver gets 2 ms of work");
}

#[test]
fn a_large_cost_per_call_does_not_shrink_steps_to_nothing() {
    let mut pace = settled(1, 5_000, 0);
    for _ in 0..1000 {
        let busy = Duration::from_micros(10_000 + 100 * pace.step() as u64);
        pace.observe(pace.step(), busy, Duration::ZERO);
    }
    // Here the records take between half of a step and three quarters.
    assert!((100..=300).contains(&pace.step()), "{}", pace.step());
}

#[test]
fn noise_is_not_taken_for_a_cost_per_call() {
    let (mut pace, mut rng) = (Pace::new(1), fastrand::Rng::with_seed(1));
    for _ in 0..10_000 {
        let records = rng.usize(1..=2 * pace.step());
        let busy = Duration::from_micros(records as u64 * rng.u64(150..250));
        pace.observe(records, busy, Duration::ZERO);
        assert!(pace.step() <= 30, "{}", pace.step());
    }
}
