//! An operator's named counters, of which there can be only so many.

use std::collections::BTreeMap;

const MAX_COUNTERS: usize = 256;
const MAX_NAME_BYTES: usize = 128;
/// Counts what has no room for a name of its own. No record should fail over a statistic.
const OTHER: &str = "other";

#[derive(Default)]
pub(crate) struct Counters(BTreeMap<String, u64>);

impl Counters {
    pub(crate) fn add(&mut self, name: String, amount: u64) {
        let has_room = self.0.len() < MAX_COUNTERS || self.0.contains_key(&name);
        let is_fit = (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control);
        let name = if has_room && is_fit { name } else { OTHER.to_owned() };
        let total = self.0.entry(name).or_default();
        *total = total.saturating_add(amount);
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, amount)| self.add(name, amount));
    }

    /// Takes the amounts. The names stay, so that the bound holds over the operator's whole life.
    pub(crate) fn take(&mut self) -> Vec<(String, u64)> {
        let raised = self.0.iter_mut().filter(|(_, amount)| **amount > 0);
        raised.map(|(name, amount)| (name.clone(), std::mem::take(amount))).collect()
    }
}
