//! The stock operators' components, embedded.
//!
//! A job's `use` names a folder of `operators/`, except that `filter`, `map` and `route` are all
//! built from `jq`. That large component is embedded once. It has a *name plate*, a few bytes of
//! its data, and each name gets a copy with that name written there.

use std::collections::BTreeMap;
use std::sync::OnceLock;

struct Embedded {
    names: &'static [&'static str],
    /// Where in `bytes` it is, if the component serves several names.
    name_plate: Option<usize>,
    bytes: &'static [u8],
}

static COMPONENTS: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/components.rs"));

/// The component of the stock operator called `name`.
pub fn component(name: &str) -> Option<&'static [u8]> {
    static COPIES: OnceLock<BTreeMap<&str, OnceLock<Vec<u8>>>> = OnceLock::new();

    let embedded = COMPONENTS.iter().find(|embedded| embedded.names.contains(&name))?;
    let Some(name_plate) = embedded.name_plate else {
        return Some(embedded.bytes);
    };
    let copies = COPIES.get_or_init(|| names().map(|name| (name, OnceLock::new())).collect());
    Some(copies.get(name)?.get_or_init(|| {
        let (mut copy, text) = (embedded.bytes.to_vec(), format!("{name} "));
        copy[name_plate..][..text.len()].copy_from_slice(text.as_bytes());
        copy
    }))
}

/// The stock operators' names, in alphabetical order.
pub fn names() -> impl Iterator<Item = &'static str> {
    let mut names: Vec<_> = COMPONENTS.iter().flat_map(|embedded| embedded.names).collect();
    names.sort();
    names.into_iter().copied()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_name_gives_a_component_of_its_own() {
        for expected in ["aggregate", "dedupe", "filter", "map", "route", "top", "window"] {
            assert!(names().any(|name| name == expected), "{expected}");
        }
        let components: BTreeSet<_> = names().map(|name| component(name).unwrap()).collect();
        assert_eq!(components.len(), names().count());
        assert!(components.iter().all(|bytes| bytes.starts_with(b"\0asm\x0d\0\x01\0")));
        for other in ["windows", "jq", "common"] {
            assert_eq!(component(other), None);
        }
    }
}
