//! Whether a changed operator can take over the state that was stored for its node.

use std::collections::BTreeMap;

use crate::Edge;
use crate::state::StateDescription;

/// The key's fields for each keyed input, by the input's name.
pub type InputKeys = BTreeMap<String, Vec<String>>;

/// The keys of the `edges` into one node.
pub fn input_keys<'a>(edges: impl Iterator<Item = &'a Edge>) -> InputKeys {
    edges.filter_map(|edge| Some((edge.declared.name.clone(), edge.key()?.to_vec()))).collect()
}

/// A key under which state was stored, and which today's inputs no longer have.
pub fn lost_key<'a>(stored: &'a InputKeys, today: &InputKeys) -> Option<&'a [String]> {
    // Inputs may be renamed, added or removed, as long as one keeps a stored key.
    let shares_a_key = today.values().any(|now| stored.values().any(|key| key == now));
    let is_kept = |input, key| today.get(input).map_or(shares_a_key, |now| now == key);
    stored.iter().find(|&(input, key)| !is_kept(input, key)).map(|(_, key)| key.as_slice())
}

/// Why today's state cannot take over a stored one, and what the operator can do about it.
pub fn conflict(
    old: &StateDescription,
    new: Option<&StateDescription>,
) -> Option<(String, &'static str)> {
    const MIGRATE: &str = "undo the change, raise the state's version and give it a migration";
    let Some(new) = new else {
        return Some(("which it no longer declares".to_owned(), "declare it again"));
    };
    if new.kind != old.kind {
        let why = format!("which was of the kind {:?} and is now {:?}", old.kind, new.kind);
        return Some((why, "undo the change"));
    }
    if new.version != old.version {
        let why = format!("whose version {} is newer than its {}", old.version, new.version);
        return (new.version < old.version).then_some((why, "use the newer component"));
    }
    if new.encoding != old.encoding {
        return Some((
            format!("written as \"{}\" and now read as \"{}\"", old.encoding, new.encoding),
            MIGRATE,
        ));
    }
    // An empty list means that the members are unknown.
    let lost =
        old.fields.iter().find(|field| !new.fields.is_empty() && !new.fields.contains(field))?;
    Some((format!("whose field `{lost}` it would no longer read"), MIGRATE))
}
