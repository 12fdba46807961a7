//! The steps of a glob, each of which matches the name of one folder or file.

use std::borrow::Cow;
use std::path::Path;

use glob::Pattern;
use rillgate_model::Failure;

pub(super) fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

pub(super) fn parse(step: &str) -> Result<Pattern, Failure> {
    Pattern::new(step).map_err(|error| {
        Failure::permanent(format!("`{step}` names no file, and is no glob: {}", error.msg))
    })
}

/// Only a pattern that starts as a hidden name does takes one.
pub(super) fn takes(pattern: &Pattern, name: &str) -> bool {
    (!is_hidden(name) || is_hidden(pattern.as_str())) && pattern.matches(name)
}

/// Whether a search by `steps` reaches the file `name`.
pub(super) fn leads_to(steps: &[String], name: &Path) -> bool {
    reaches(steps, &Vec::from_iter(name.iter().map(|part| part.to_string_lossy())))
}

fn reaches(steps: &[String], parts: &[Cow<str>]) -> bool {
    match (steps, parts) {
        ([], _) => !parts.iter().any(|part| is_hidden(part)),
        (_, []) => false,
        ([step, rest @ ..], [part, deeper @ ..]) if step == "**" => {
            reaches(rest, parts) || !is_hidden(part) && reaches(steps, deeper)
        }
        ([step, rest @ ..], [part, deeper @ ..]) => {
            let matches = Pattern::new(step).is_ok_and(|pattern| takes(&pattern, part));
            (step == part || matches) && reaches(rest, deeper)
        }
    }
}

fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}
