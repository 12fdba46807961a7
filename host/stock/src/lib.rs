//! The stock operators' components, embedded.
//!
//! Each folder of `operators/` is one stock operator, and a job's `use` names that folder.

static COMPONENTS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/components.rs"));

/// The component of the stock operator called `name`.
pub fn component(name: &str) -> Option<&'static [u8]> {
    COMPONENTS.iter().find(|(known, _)| *known == name).map(|(_, component)| *component)
}

/// The stock operators' names, in alphabetical order.
pub fn names() -> impl Iterator<Item = &'static str> {
    COMPONENTS.iter().map(|(name, _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_gives_a_component() {
        assert!(names().any(|name| name == "window"));
        for name in names() {
            assert!(component(name).unwrap().starts_with(b"\0asm\x0d\0\x01\0"), "{name}");
        }
        assert_eq!(component("windows"), None);
    }
}
