//! What the ledger job must write, worked out from the ids of its input alone.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde_json::{Value, json};

use super::{OUTPUTS, Rig, number};

pub(crate) struct Oracle {
    /// In order.
    pub(crate) ids: Vec<u64>,
    pub(crate) keys: u64,
    /// The size of a window, in milliseconds.
    pub(crate) window: u64,
}

impl Oracle {
    pub(crate) fn new(ids: impl IntoIterator<Item = u64>) -> Self {
        Self { ids: ids.into_iter().collect(), keys: 16, window: 100 }
    }

    pub(crate) fn entries(&self) -> Vec<Value> {
        let mut accounts: BTreeMap<u64, (u64, u64)> = BTreeMap::new();
        let entry = |&id: &u64| {
            let key = id % self.keys;
            let (count, sum) = accounts.entry(key).or_default();
            (*count, *sum) = (*count + 1, *sum + id);
            json!({ "id": id, "key": key, "count": count, "sum": sum })
        };
        self.ids.iter().map(entry).collect()
    }

    pub(crate) fn timers(&self) -> Vec<Value> {
        let fired = |id| json!({ "id": id, "key": id % self.keys, "clock": "event" });
        self.ids.iter().map(fired).collect()
    }

    pub(crate) fn windows(&self) -> Vec<Value> {
        let mut windows: BTreeMap<(u64, u64), Vec<u64>> = BTreeMap::new();
        for &id in &self.ids {
            windows.entry((id - id % self.window, id % self.keys)).or_default().push(id);
        }
        let result = |((start, key), ids): ((u64, u64), Vec<u64>)| {
            json!({
                "key": key, "window_start": start, "window_end": start + self.window,
                "records": ids.len(), "sum": ids.iter().sum::<u64>(), "last": ids.last(),
            })
        };
        windows.into_iter().map(result).collect()
    }

    /// Asserts that the job has committed each result once and in its key's order, and left no
    /// hidden file.
    #[track_caller]
    pub(crate) fn assert_exact(&self, rig: &Rig) {
        self.assert_written(rig.outputs().map(|output| output.records()));
        for folder in OUTPUTS {
            assert_eq!(rig.hidden_files(folder), [""; 0], "files were left in {folder}");
        }
    }

    /// Takes the records of each of [`OUTPUTS`], in the order in which they were written.
    #[track_caller]
    pub(crate) fn assert_written(&self, [entries, timers, windows]: [Vec<Value>; 3]) {
        assert_same("entries", by_key(entries), by_key(self.entries()));
        assert_same("timers", by_key(timers), by_key(self.timers()));
        assert_same("windows", by_key(windows), by_key(self.windows()));
    }

    /// For files whose names tell no order. Each entry still counts those before it.
    #[track_caller]
    pub(crate) fn assert_written_in_any_order(&self, mut outputs: [Vec<Value>; 3]) {
        let by_time = |record: &Value| number(record.get("id").unwrap_or(&record["window_start"]));
        outputs.iter_mut().for_each(|records| records.sort_by_key(by_time));
        self.assert_written(outputs);
    }
}

/// Groups records by key, and keeps the order within each.
pub(crate) fn by_key(mut records: Vec<Value>) -> Vec<Value> {
    records.sort_by_cached_key(|record| number(&record["key"]));
    records
}

/// The records' ids, sorted.
pub(crate) fn ids_of(records: &[Value]) -> Vec<u64> {
    let mut ids: Vec<u64> = records.iter().map(|record| number(&record["id"])).collect();
    ids.sort_unstable();
    ids
}

/// Compares long lists, and shows only where they part.
#[track_caller]
pub(crate) fn assert_same<T: PartialEq + Debug>(what: &str, found: Vec<T>, expected: Vec<T>) {
    assert!(!expected.is_empty(), "no {what} are expected, so the test shows nothing");
    let at = found.iter().zip(&expected).take_while(|(found, expected)| found == expected).count();
    assert!(
        found == expected,
        "there are {} {what} and should be {}; number {at} is {:?} and should be {:?}",
        found.len(),
        expected.len(),
        found.get(at),
        expected.get(at)
    );
}
