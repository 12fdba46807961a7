//! Gives one new subtask the input of several old ones.

use std::collections::VecDeque;

use crate::{InFlight, Replay};

/// Which watermark holds if the old subtasks end their replays at different ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disagreement {
    /// For subtasks that all heard every sender up to the same barrier: what one concluded holds
    /// for all, and no window that fired opens again.
    Greatest,
    /// For all others: no record turns late.
    Least,
}

/// Merges the inputs of old subtasks, each already cut down to the new subtask's records.
///
/// The input that is furthest behind goes first. So each record meets exactly the watermark that it
/// would have met in its old subtask, and each old subtask's order is kept.
pub fn merge_in_flight<B>(inputs: Vec<InFlight<B>>, disagreement: Disagreement) -> InFlight<B> {
    let mut lanes: Vec<(i64, VecDeque<Replay<B>>)> =
        inputs.into_iter().map(|input| (input.watermark, input.replay.into())).collect();
    let Some(start) = combined(&lanes, disagreement) else { return InFlight::default() };
    let (mut current, mut replay) = (start, Vec::new());
    loop {
        let unfinished = lanes.iter_mut().filter(|(_, steps)| !steps.is_empty());
        let Some((watermark, steps)) = unfinished.min_by_key(|(watermark, _)| *watermark) else {
            return InFlight { watermark: start, replay };
        };
        match steps.pop_front() {
            Some(Replay::Watermark(next)) => *watermark = next.max(*watermark),
            batch => replay.extend(batch),
        }
        if let Some(next) = combined(&lanes, disagreement).filter(|&next| next > current) {
            current = next;
            replay.push(Replay::Watermark(next));
        }
    }
}

fn combined<B>(lanes: &[(i64, VecDeque<Replay<B>>)], disagreement: Disagreement) -> Option<i64> {
    let all = lanes.iter().map(|(watermark, _)| *watermark);
    let unfinished = lanes.iter().filter(|(_, steps)| !steps.is_empty()).map(|lane| lane.0);
    match disagreement {
        Disagreement::Greatest => unfinished.min().or(all.max()),
        Disagreement::Least => all.min(),
    }
}
