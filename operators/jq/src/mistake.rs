//! What is wrong with an expression, and where.

use jaq_core::compile::{self, Undefined};
use jaq_core::load;
use rillgate_sdk::Error;

/// How much of the code after a mistake is quoted.
const QUOTED_CHARS: usize = 20;

pub(crate) struct Mistake {
    /// In bytes from the start of the code.
    offset: usize,
    what: String,
}

impl Mistake {
    /// A mistake at `place`, which is a slice of `code`. Any other text stands for the code's end.
    pub(crate) fn new(code: &str, place: &str, what: String) -> Self {
        let offset = place.as_ptr().addr().wrapping_sub(code.as_ptr().addr());
        Self { offset: offset.min(code.len()), what }
    }

    pub(crate) fn of_syntax(code: &str, errors: load::Errors<&str, ()>) -> Self {
        let expected = |what: &str, place: &str| Self::new(code, place, format!("expected {what}"));
        let mistakes = errors.into_iter().flat_map(|(_, error)| -> Vec<Self> {
            match error {
                load::Error::Io(imports) => imports
                    .iter()
                    .map(|(path, _)| Self::new(code, path, "nothing can be imported".to_owned()))
                    .collect(),
                load::Error::Lex(errors) => {
                    errors.iter().map(|(what, place)| expected(what.as_str(), place)).collect()
                }
                load::Error::Parse(errors) => {
                    errors.iter().map(|(what, place)| expected(what.as_str(), place)).collect()
                }
            }
        });
        Self::first(mistakes)
    }

    pub(crate) fn of_name(
        code: &str,
        errors: compile::Errors<&str, ()>,
        functions: &[(&str, usize)],
    ) -> Self {
        Self::first(errors.into_iter().flat_map(|(_, errors)| errors).map(|(name, kind)| {
            let what = match kind {
                Undefined::Filter(arity) => unknown_function(name, arity, functions),
                other => format!("there is no {} `{name}`", other.as_str()),
            };
            Self::new(code, name, what)
        }))
    }

    /// The error for the user, with the position in `code`.
    pub(crate) fn within(self, code: &str) -> Error {
        let (before, after) = code.split_at_checked(self.offset).unwrap_or((code, ""));
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        let position = match code.trim_end().contains('\n') {
            true => format!("line {}, column {column}", before.matches('\n').count() + 1),
            false => format!("column {column}"),
        };
        let quote: String = after.chars().take_while(|&c| c != '\n').take(QUOTED_CHARS).collect();
        let found = if after.is_empty() { "its end".to_owned() } else { format!("`{quote}`") };
        Error::new(format!("bad jq expression at {position} ({found}): {}", self.what))
    }

    fn first(mistakes: impl Iterator<Item = Self>) -> Self {
        let unknown = || Self { offset: 0, what: "it cannot be compiled".to_owned() };
        mistakes.min_by_key(|mistake| mistake.offset).unwrap_or_else(unknown)
    }
}

fn unknown_function(name: &str, arity: usize, functions: &[(&str, usize)]) -> String {
    let names = || functions.iter().map(|(known, _)| *known);
    if names().any(|known| known == name) {
        return format!("there is no `{name}/{arity}`; check its arguments, which `;` separates");
    }
    let near = names().filter(|known| strsim::damerau_levenshtein(name, known) <= name.len() / 4);
    match near.min_by_key(|known| strsim::damerau_levenshtein(name, known)) {
        Some(nearest) => format!("there is no function `{name}`; did you mean `{nearest}`?"),
        None if arity == 0 && !name.starts_with('@') => {
            format!("there is no function `{name}`; a field is .{name} and text is \"{name}\"")
        }
        None => format!("there is no function `{name}`"),
    }
}
