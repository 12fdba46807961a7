//! Which names belong together through log rotation, and in which order their files were written.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::format::name::{unnumbered, unpacked};

/// Rotation counts up to about this many digits. Longer numbers are dates.
const COUNTER_DIGITS: usize = 3;

/// A family is a file such as `app.log`, and what rotation has made of it.
pub(super) struct Families {
    /// The names that may head a family. Without `part`, `part-1` and `part-2` are unrelated.
    heads: HashSet<String>,
}

/// Sorts files by when their names say that they were written.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    head: Vec<Run>,
    is_head: bool,
    counter: Reverse<u64>,
    name: Vec<Run>,
}

/// A number, by its length and its digits, and the text that follows it.
type Run = (usize, String, String);

impl Families {
    pub(super) fn new(names: impl IntoIterator<Item = String>) -> Self {
        Self { heads: names.into_iter().collect() }
    }

    /// `app.log` for `app.log.1`, `app.log-20250131.gz` and `app.log.old`.
    pub(super) fn rotated_from<'a>(&self, name: &'a str) -> Option<&'a str> {
        let name = unpacked(name).unwrap_or(name);
        unnumbered(name).or(name.strip_suffix(".old")).filter(|head| self.heads.contains(*head))
    }

    /// `app.log` for those, for itself, for `app.log.gz` and for `app-2025-01-31.log`.
    pub(super) fn head<'a>(&'a self, name: &'a str) -> &'a str {
        let plain = unpacked(name).unwrap_or(name);
        let numbered_within = || {
            let (stem, extension) = plain.rsplit_once('.')?;
            self.heads.get(&format!("{}.{extension}", unnumbered(stem)?)).map(String::as_str)
        };
        self.rotated_from(name).or_else(numbered_within).unwrap_or(plain)
    }

    pub(super) fn rank(&self, name: &str) -> Rank {
        let plain = unpacked(name).unwrap_or(name);
        let head = self.rotated_from(name).unwrap_or(plain);
        let counter = plain[head.len()..].strip_prefix('.').filter(|n| n.len() <= COUNTER_DIGITS);
        Rank {
            head: runs(head),
            is_head: head == plain,
            counter: Reverse(counter.and_then(|number| number.parse().ok()).unwrap_or(0)),
            name: runs(name),
        }
    }
}

/// Makes `day=9` precede `day=10`.
fn runs(mut name: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    while !name.is_empty() {
        let text = name.trim_start_matches(|c: char| c.is_ascii_digit());
        let rest = text.trim_start_matches(|c: char| !c.is_ascii_digit());
        let number = name[..name.len() - text.len()].trim_start_matches('0');
        runs.push((number.len(), number.to_owned(), text[..text.len() - rest.len()].to_owned()));
        name = rest;
    }
    runs
}
