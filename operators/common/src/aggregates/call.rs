//! An aggregate as the configuration writes it: `max(dep_delay)`.

use std::fmt::{self, Display};
use std::str::FromStr;

use rillgate_sdk::{Error, Result};

use crate::field_name;

/// The order is part of the stored layout: add new functions at the end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Function {
    Count,
    Sum,
    Min,
    Max,
    Avg,
    CountDistinct,
    First,
    Last,
    Collect,
}

const FUNCTIONS: [(&str, Function); 9] = [
    ("count", Function::Count),
    ("sum", Function::Sum),
    ("min", Function::Min),
    ("max", Function::Max),
    ("avg", Function::Avg),
    ("count_distinct", Function::CountDistinct),
    ("first", Function::First),
    ("last", Function::Last),
    ("collect", Function::Collect),
];

impl Function {
    /// Whether the arrival of records with equal times shows in the result.
    pub(super) fn depends_on_order(self) -> bool {
        matches!(self, Self::First | Self::Last | Self::Collect)
    }

    fn name(self) -> &'static str {
        FUNCTIONS[self as usize].0
    }

    fn named(name: &str) -> Result<Self> {
        let lowercase = name.to_lowercase();
        if let Some((_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == lowercase) {
            return Ok(*function);
        }
        let mut names = FUNCTIONS.map(|(known, _)| known);
        let choices = names.join(", ");
        let likeness = |known: &str| strsim::jaro_winkler(&lowercase, known);
        names.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
        Err(Error::new(format!(
            "unknown function `{name}`; did you mean `{}`? The choices are {choices}",
            names[0]
        )))
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Call {
    pub(super) function: Function,
    /// None in `count()`.
    pub(super) field: Option<String>,
}

impl FromStr for Call {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.trim().strip_suffix(')').and_then(|open| open.split_once('('));
        let Some((name, field)) = parts else {
            return Err(Error::new(format!(
                "`{text}` is not an aggregate; write a function and its field, such as \
                 \"sum(price)\" or \"count()\""
            )));
        };
        let function = Function::named(name.trim())?;
        let name = function.name();
        let field = match (function, field.trim()) {
            (Function::Count, "" | "*" | "1") => None,
            (_, "" | "*") => {
                return Err(Error::new(format!(
                    "`{name}` needs a field, such as \"{name}(price)\""
                )));
            }
            (_, field) => match (function, after_distinct(field)) {
                (_, None) => Some(field_name(field)?.to_owned()),
                (Function::Count | Function::CountDistinct, Some(rest)) => {
                    return Err(Error::new(format!(
                        "write `{text}` as \"count_distinct({rest})\""
                    )));
                }
                (_, Some(_)) => {
                    return Err(Error::new(format!(
                        "`{name}` has no `distinct`; put a `dedupe` before this node. If a field \
                         has this very name, put it in double quotes: `{name}(\"{field}\")`"
                    )));
                }
            },
        };
        Ok(Self { function, field })
    }
}

/// The `x` of SQL's `distinct x`.
fn after_distinct(field: &str) -> Option<&str> {
    let (word, rest) = field.split_once(char::is_whitespace)?;
    word.eq_ignore_ascii_case("distinct").then(|| rest.trim())
}

impl Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}({})", self.function.name(), self.field.as_deref().unwrap_or(""))
    }
}
