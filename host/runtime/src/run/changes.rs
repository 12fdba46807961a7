//! Tells what has changed since a snapshot, as a user may not expect the job to resume from it.

use rillgate_connectors::Split;
use serde_json::Value;

use crate::Program;
use crate::journal::Journal;
use crate::restore::Restored;
use crate::snapshot::StoredSplit;

const MOST_NAMED: usize = 8;

pub(super) fn tell_changed_settings(program: &Program, journal: &Journal, restored: &Restored) {
    let Some(stored) = restored.job() else { return };
    let mut changed = Vec::new();
    find_differences(
        "",
        &stored.definition,
        &program.job.definition.to_public_json(),
        &mut changed,
    );
    if !changed.is_empty() {
        journal.info(format!("Settings that have changed since then: {}", some_of(changed)));
    }
}

/// Warns of input that a finished job will not read.
pub(super) fn warn_of_unread_input(program: &Program, journal: &Journal, restored: &Restored) {
    for (node, source) in program.sources() {
        let stored = restored.node(node).into_iter().flat_map(|stored| &stored.splits);
        let known = stored.map(StoredSplit::to_split);
        // A finished job needs its input no more, so that may well be gone.
        let splits = source.connector.splits(&program.needs(node, 1), known.collect());
        let is_unread =
            |split: &Split| source.connector.progress(split).is_some_and(|p| p.done < p.total);
        let unread: Vec<String> =
            splits.into_iter().flatten().filter(is_unread).map(|split| split.id).collect();
        if !unread.is_empty() {
            let title = program.node(node).title();
            journal.warn(format!("{title} has input that stays unread: {}", some_of(unread)));
        }
    }
}

fn find_differences(path: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
    let (Value::Object(old), Value::Object(new)) = (old, new) else {
        return found.extend((old != new).then(|| path.trim_start_matches('.').to_owned()));
    };
    for key in new.keys().chain(old.keys().filter(|key| !new.contains_key(*key))) {
        let [old, new] = [old, new].map(|table| table.get(key).unwrap_or(&Value::Null));
        find_differences(&format!("{path}.{key}"), old, new, found);
    }
}

fn some_of(names: Vec<String>) -> String {
    let mut shown: Vec<String> =
        names.iter().take(MOST_NAMED).map(|name| format!("`{}`", name.escape_debug())).collect();
    shown.extend(
        (names.len() > MOST_NAMED).then(|| format!("and {} more", names.len() - MOST_NAMED)),
    );
    shown.join(", ")
}
