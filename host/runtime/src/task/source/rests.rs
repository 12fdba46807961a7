//! The splits that had nothing to read, and when each is asked again.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// How long a split that had nothing to read is left alone.
pub(super) const REST: Duration = Duration::from_millis(10);

/// The same in its first [`REST`] of silence, when more is likely to follow at once.
const SHORT_REST: Duration = Duration::from_micros(500);

/// After this much silence a split counts as dormant.
const DORMANT_AFTER: Duration = Duration::from_secs(1);

/// Dormant splits are asked no more often than this, all together. They are furthest behind and so
/// go first, and thousands would leave no time for the others.
const DORMANT_PACE: Duration = Duration::from_micros(100);

#[derive(Default)]
pub(super) struct Rests {
    /// The busy, the quiet and the dormant splits, each in the order in which their rests end.
    queues: [VecDeque<(Instant, usize)>; 3],
}

impl Rests {
    pub(super) fn is_empty(&self) -> bool {
        self.next_due().is_none()
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.queues.iter().filter_map(|queue| Some(queue.front()?.0)).min()
    }

    pub(super) fn add(&mut self, split: usize, silence: Duration, now: Instant) {
        let [busy, quiet, dormant] = &mut self.queues;
        if silence < REST {
            busy.push_back((now + SHORT_REST, split));
        } else if silence < DORMANT_AFTER {
            quiet.push_back((now + REST, split));
        } else {
            let turn = dormant.back().map_or(now, |&(until, _)| until + DORMANT_PACE);
            dormant.push_back((turn.max(now + REST), split));
        }
    }

    /// A split whose rest is over.
    pub(super) fn pop_due(&mut self, now: Instant) -> Option<usize> {
        let is_due = |(until, _): &mut (Instant, usize)| *until <= now;
        self.queues.iter_mut().find_map(|queue| queue.pop_front_if(is_due)).map(|(_, split)| split)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often each of the splits is asked in two seconds, if none of them has anything.
    fn asked(silences: &[Duration]) -> Vec<u32> {
        let (began, mut rests, mut asked) = (Instant::now(), Rests::default(), Vec::new());
        for (split, &silence) in silences.iter().enumerate() {
            rests.add(split, silence, began);
            asked.push(0);
        }
        for now in (1..=2000).map(|millis| began + Duration::from_millis(millis)) {
            while let Some(split) = rests.pop_due(now) {
                asked[split] += 1;
                rests.add(split, silences[split], now);
            }
        }
        asked
    }

    #[test]
    fn a_lone_dormant_split_is_asked_as_often_as_a_quiet_one() {
        assert_eq!(asked(&[Duration::ZERO, REST, DORMANT_AFTER]), [2000, 200, 200]);
    }

    #[test]
    fn thousands_of_dormant_splits_take_turns_and_delay_no_other() {
        let asked = asked(&[vec![DORMANT_AFTER; 5000], vec![REST]].concat());
        assert!(asked[..5000].iter().all(|times| (3..=4).contains(times)), "{asked:?}");
        assert_eq!(asked[5000], 200);
    }
}
