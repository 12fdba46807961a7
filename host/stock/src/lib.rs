//! The stock operators' components, embedded.
//!
//! A job's `use` names a folder of `operators/`, except that `filter`, `map` and `route` are all
//! built from `jq`.

/// By their folders.
static COMPONENTS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/components.rs"));

const JQ: &str = "jq";
/// Its names, each with the setting by which it knows what to be.
const JQ_ROLES: [(&str, &str); 3] = [("filter", "where"), ("map", "to"), ("route", "routes")];

/// The component of the stock operator called `name`.
pub fn component(name: &str) -> Option<&'static [u8]> {
    let folder = if telling_setting(name).is_some() { JQ } else { name };
    let found = COMPONENTS.iter().find(|(known, _)| *known == folder && name != JQ);
    found.map(|(_, bytes)| *bytes)
}

/// The setting that a node's `config` must have, where several names share one component.
pub fn telling_setting(name: &str) -> Option<&'static str> {
    JQ_ROLES.iter().find(|(known, _)| *known == name).map(|(_, setting)| *setting)
}

/// The stock operators' names, in alphabetical order.
pub fn names() -> impl Iterator<Item = &'static str> {
    let folders = COMPONENTS.iter().map(|(folder, _)| *folder).filter(|folder| *folder != JQ);
    let mut names = Vec::from_iter(folders.chain(JQ_ROLES.map(|(name, _)| name)));
    names.sort();
    names.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_gives_a_component() {
        let all = ["aggregate", "dedupe", "filter", "join", "map", "route", "top", "window"];
        assert_eq!(Vec::from_iter(names()), all);
        assert!(names().all(|name| component(name).unwrap().starts_with(b"\0asm\x0d\0\x01\0")));
        for other in ["windows", "jq", "common"] {
            assert_eq!(component(other), None);
        }
    }
}
