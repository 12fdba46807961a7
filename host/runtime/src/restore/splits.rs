//! Shares a source's splits among its subtasks.

use std::collections::HashMap;

use rillgate_connectors::{Needs, Source};
use rillgate_model::Failure;
use rillgate_model::time::NO_TIME;

use crate::snapshot::StoredSplit;

/// Gives each split, restored or new, to exactly one subtask: the one with the least left to read,
/// or with the fewest splits if they have no end.
pub(crate) fn assign_splits(
    source: &dyn Source,
    needs: &Needs,
    restored: &[StoredSplit],
) -> Result<Vec<Vec<StoredSplit>>, Failure> {
    let by_id: HashMap<&str, &StoredSplit> =
        restored.iter().map(|split| (split.id.as_str(), split)).collect();
    let known = restored.iter().map(StoredSplit::to_split);
    let mut shares = vec![(0_u64, Vec::new()); needs.parallelism];
    let readers = if source.is_ordered() { 1 } else { needs.parallelism };
    for split in source.splits(needs, known.collect())? {
        let left = source.progress(&split).map_or(1, |p| p.total.saturating_sub(p.done));
        let stored = by_id.get(split.id.as_str());
        let (watermark, records) = stored.map_or((NO_TIME, 0), |s| (s.watermark, s.records));
        let burden = |(load, splits): &&mut (u64, Vec<_>)| {
            (if source.is_bounded() { *load } else { 0 }, splits.len(), *load)
        };
        if let Some((load, splits)) = shares[..readers].iter_mut().min_by_key(burden) {
            *load = load.saturating_add(left);
            splits.push(StoredSplit { id: split.id, position: split.position, watermark, records });
        }
    }
    Ok(shares.into_iter().map(|(_, splits)| splits).collect())
}
