use rillgate_checkpoint::Restarts;
use rillgate_model::job::RestartStrategy;

use crate::ms;

/// The delays after failures, each given by its time and whether its attempt made progress.
fn delays(strategy: RestartStrategy, failures: &[(u64, bool)]) -> Vec<Option<u128>> {
    let mut restarts = Restarts::new(strategy);
    let delays =
        failures.iter().map(|&(at, progressed)| restarts.after_failure(ms(at), progressed));
    delays.map(|delay| delay.map(|delay| delay.as_millis())).collect()
}

fn exponential(attempts: u32) -> RestartStrategy {
    RestartStrategy::Exponential { delay: ms(100), max_delay: ms(500), attempts }
}

#[test]
fn none_and_zero_attempts_never_restart() {
    assert_eq!(delays(RestartStrategy::None, &[(0, true)]), [None]);
    assert_eq!(delays(exponential(0), &[(0, true)]), [None]);
}

#[test]
fn fixed_counts_all_failures() {
    let fixed = RestartStrategy::Fixed { delay: ms(70), attempts: 2 };
    assert_eq!(delays(fixed, &[(0, true), (1, true), (900_000, true)]), [Some(70), Some(70), None]);
}

#[test]
fn exponential_doubles_up_to_its_cap() {
    let expected = [Some(100), Some(200), Some(400), Some(500), None];
    assert_eq!(delays(exponential(4), &[(0, false); 5]), expected);
    assert_eq!(delays(exponential(u32::MAX), &[(0, false); 200])[199], Some(500));
}

#[test]
fn exponential_starts_over_after_a_checkpoint() {
    let failures = [(0, false), (1, false), (2, true), (3, false), (4, false)];
    let expected = [Some(100), Some(200), Some(100), Some(200), None];
    assert_eq!(delays(exponential(2), &failures), expected);
}

#[test]
fn only_exponential_sits_out_an_outage_and_keeps_its_attempts() {
    let mut restarts = Restarts::new(exponential(1));
    let delays = Vec::from_iter((0..100).map(|at| restarts.after_outage(ms(at), at == 99)));
    assert_eq!(
        [delays[0], delays[1], delays[98], delays[99]],
        [100, 200, 500, 100].map(|d| Some(ms(d)))
    );
    assert_eq!(restarts.after_failure(ms(100), false), Some(ms(100)));

    let mut fixed = Restarts::new(RestartStrategy::Fixed { delay: ms(70), attempts: 1 });
    assert_eq!([0, 1].map(|at| fixed.after_outage(ms(at), false)), [Some(ms(70)), None]);
}

#[test]
fn failure_rate_forgets_what_has_left_its_window() {
    let rate = RestartStrategy::FailureRate { delay: ms(5), attempts: 2, window: ms(1_000) };
    let failures = [(0, false), (600, false), (1_000, false), (1_599, true)];
    assert_eq!(delays(rate, &failures), [Some(5), Some(5), Some(5), None]);
}
