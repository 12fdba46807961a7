//! The types of columns, and how a job states them.

use std::fmt;

use rillgate_model::settings::{JobError, Setting};
use serde::{Deserialize, Serialize};

use super::{Cell, Json, MAX_DEPTH, Members};

pub(super) const MAX_PRECISION: u8 = 38;

const WORDS: [(&str, Type); 8] = [
    ("bool", Type::Bool),
    ("int", Type::Int),
    ("uint", Type::Uint),
    ("float", Type::Float),
    ("text", Type::Text),
    ("json", Type::Json),
    ("date", Type::Date),
    ("timestamp", Type::Timestamp),
];

/// Each type also holds null.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Type {
    Null,
    Bool,
    Int,
    Uint,
    Float,
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// Text as it is, and anything else as JSON.
    Text,
    Json,
    Date,
    Timestamp,
    List(Box<Type>),
    Object(Members<Type>),
}

impl Type {
    /// Reads a table of names and types.
    pub(super) fn read_members(setting: &Setting, depth: usize) -> Result<Members<Self>, JobError> {
        let entries = setting.open_table()?.entries();
        entries.map(|(name, _, setting)| Ok((name, Self::read(setting, depth)?))).collect()
    }

    fn read(setting: &Setting, depth: usize) -> Result<Self, JobError> {
        if depth > MAX_DEPTH {
            return Err(setting.error(format!("types may nest {MAX_DEPTH} levels deep")));
        }
        if setting.is_table() {
            return match Self::read_members(setting, depth + 1)? {
                members if members.len() == 0 => Err(setting.error("expected at least one field")),
                members => Ok(Self::Object(members)),
            };
        }
        match setting.one_or_more() {
            [same] if std::ptr::eq(same, setting) => Self::read_word(setting),
            [item] => Ok(Self::List(Box::new(Self::read(item, depth + 1)?))),
            _ => Err(setting.error("expected a list of one type, such as [\"text\"]")),
        }
    }

    fn read_word(setting: &Setting) -> Result<Self, JobError> {
        let word = setting.text()?.to_lowercase().replace(' ', "");
        let Some(digits) = word.strip_prefix("decimal") else {
            return setting.choice(&WORDS).map_err(|error| JobError {
                message: format!("{}, or one such as \"decimal(18,2)\"", error.message),
                ..error
            });
        };
        let read = || {
            let (precision, scale) =
                digits.strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
            let (precision, scale) = (precision.parse().ok()?, scale.parse().ok()?);
            let is_valid = (1..=MAX_PRECISION).contains(&precision) && scale <= precision;
            is_valid.then_some(Self::Decimal { precision, scale })
        };
        read().ok_or_else(|| {
            setting.error(format!(
                "expected a type such as \"decimal(18,2)\": the number of digits, up to \
                 {MAX_PRECISION}, and how many of them follow the point"
            ))
        })
    }

    /// Checks that `json` fits, with all within it. `path` leads to it.
    pub(super) fn check(
        &self,
        json: Json,
        path: fmt::Arguments,
        ignores_others: bool,
    ) -> Result<(), String> {
        let cell = Cell::of(json, self);
        match cell.map_err(|why| format!("its field `{path}` holds {json}, {why}"))? {
            Cell::List(item) => {
                json.each_item(|value| item.check(value, format_args!("{path}[]"), ignores_others))
            }
            Cell::Object(members) => json.each_member(|_, name, value| match members.get(name) {
                Some(member) => member.check(value, format_args!("{path}.{name}"), ignores_others),
                None if ignores_others => Ok(()),
                None => Err(unlisted(format_args!("{path}.{name}"), "types")),
            }),
            _ => Ok(()),
        }
    }
}

pub(super) fn unlisted(field: fmt::Arguments, setting: &str) -> String {
    format!(
        "its field `{:.80}` is not in the sink's `{setting}`; add it, or set `other_fields` to \
         \"ignore\"",
        field.to_string().escape_debug().to_string()
    )
}
