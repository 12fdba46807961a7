//! The splits that had nothing to read, and when each is asked again.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// How long a split that had nothing to read is left alone.
pub(super) const REST: Duration = Duration::from_millis(10);

/// After this much silence a split counts as dormant.
const DORMANT_AFTER: Duration = Duration::from_secs(1);

/// Dormant splits are asked no more often than this, all together. They are furthest behind and so
/// go first, and thousands would leave no time for the others.
const DORMANT_PACE: Duration = Duration::from_micros(100);

#[derive(Default)]
pub(super) struct Rests {
    brief: VecDeque<(Instant, usize)>,
    dormant: VecDeque<(Instant, usize)>,
}

impl Rests {
    pub(super) fn is_empty(&self) -> bool {
        self.brief.is_empty() && self.dormant.is_empty()
    }

    pub(super) fn add(&mut self, split: usize, silence: Duration, now: Instant) {
        if silence < DORMANT_AFTER {
            return self.brief.push_back((now + REST, split));
        }
        let turn = self.dormant.back().map_or(now, |&(until, _)| until + DORMANT_PACE);
        self.dormant.push_back((turn.max(now + REST), split));
    }

    /// A split whose rest is over.
    pub(super) fn pop_due(&mut self, now: Instant) -> Option<usize> {
        let is_due = |(until, _): &mut (Instant, usize)| *until <= now;
        let due = self.brief.pop_front_if(is_due).or_else(|| self.dormant.pop_front_if(is_due));
        due.map(|(_, split)| split)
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
    fn a_lone_dormant_split_is_asked_as_often_as_any() {
        assert_eq!(asked(&[Duration::ZERO, DORMANT_AFTER]), [200, 200]);
    }

    #[test]
    fn thousands_of_dormant_splits_take_turns_and_delay_no_other() {
        let asked = asked(&[vec![DORMANT_AFTER; 5000], vec![Duration::ZERO]].concat());
        assert!(asked[..5000].iter().all(|times| (3..=4).contains(times)), "{asked:?}");
        assert_eq!(asked[5000], 200);
    }
}
