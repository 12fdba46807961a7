//! Makes a message of a record.

use std::borrow::Cow;

use rillgate_model::fields::{self, Extractor, Field, Fields};
use rillgate_model::key::write_key;
use rillgate_model::settings::{JobError, Setting, Table};
use rillgate_model::{Failure, Records, Reject};
use serde_json::{Map, Value};

use super::message::Outgoing;
use super::topic::Rules;
use crate::kafka::read_bytes;

pub(super) struct Mapping {
    /// Whether a record must be JSON.
    holds_json: bool,
    extractor: Extractor,
    key: Vec<usize>,
    headers: Option<usize>,
    tombstone: Option<usize>,
}

impl Mapping {
    pub(super) const KEYS: [&str; 3] = ["message_key", "message_headers", "message_tombstone"];

    pub(super) fn read(table: Table, holds_json: bool) -> Result<Self, JobError> {
        let mut extractor = Extractor::default();
        let mut column = |setting: &Setting| {
            let path = setting.text().map_err(|error| error.help("name a field of the records"))?;
            fields::check_path(path).map_err(|cause| setting.error(cause))?;
            Ok(extractor.add(path))
        };
        let key = table.get("message_key").map_or(&[][..], Setting::one_or_more);
        let key: Vec<usize> = key.iter().map(&mut column).collect::<Result<_, JobError>>()?;
        let headers = table.read("message_headers", &mut column)?;
        let tombstone = table.read("message_tombstone", &mut column)?;
        if let Some(setting) = table.get("message_tombstone").filter(|_| key.is_empty()) {
            return Err(setting.error("a tombstone needs a key; set `message_key` too"));
        }
        Ok(Self { holds_json, extractor, key, headers, tombstone })
    }

    pub(super) fn has_key(&self) -> bool {
        !self.key.is_empty()
    }

    /// Hands each record's message to `send`, and returns the records that have none.
    pub(super) fn each_message(
        &self,
        records: &Records,
        rules: Rules,
        mut send: impl FnMut(&Outgoing) -> Result<(), Failure>,
    ) -> Result<Vec<Reject>, Failure> {
        let (fields, unreadable) = match self.holds_json || !self.extractor.paths().is_empty() {
            true => self.extractor.extract(records),
            false => Default::default(),
        };
        let (mut unreadable, mut rejects) = (unreadable.into_iter().peekable(), Vec::new());
        for (row, value) in records.values().enumerate() {
            let message = match unreadable.next_if(|fault| fault.row == row) {
                Some(fault) => Err(self.advise(fault.cause)),
                None => self.message(value, &fields, row),
            };
            match message.and_then(|message| rules.admit(&message).map(|()| message)) {
                Ok(message) => send(&message)?,
                Err(cause) => rejects.push(Reject::row(records, row, cause)),
            }
        }
        Ok(rejects)
    }

    fn advise(&self, cause: String) -> String {
        match self.extractor.paths() {
            [] => format!("{cause}; to write it as it is, set the sink's `format` to \"bytes\""),
            _ => cause,
        }
    }

    #[inline]
    fn message<'a>(
        &self,
        value: &'a [u8],
        fields: &'a Fields,
        row: usize,
    ) -> Result<Outgoing<'a>, String> {
        let name = |column: usize| &self.extractor.paths()[column];
        if let Some(&column) = self.key.iter().find(|&&key| fields.get(row, key) == Field::Absent) {
            return Err(format!("it has no field `{}`, which `message_key` names", name(column)));
        }
        let key = match self.key[..] {
            [] => None,
            [column] => read_bytes(fields.get(row, column))?,
            _ => {
                let mut key = Vec::new();
                write_key(self.key.iter().map(|&column| fields.get(row, column)), &mut key)?;
                Some(key.into())
            }
        };
        let optional = |column: Option<usize>| {
            let field = fields.get(row, column?);
            (!matches!(field, Field::Absent | Field::Null)).then_some((name(column?), field))
        };
        let value = match optional(self.tombstone) {
            None | Some((_, Field::Bool(false))) => Some(value),
            Some((_, Field::Bool(true))) => None,
            Some((name, field)) => {
                return Err(format!("`{name}` holds {field}, not true or false"));
            }
        };
        let headers = match optional(self.headers) {
            None => Vec::new(),
            Some((_, Field::Json(object @ [b'{', ..]))) => read_headers(object)?,
            Some((name, field)) => return Err(format!("`{name}` holds {field}, not an object")),
        };
        Ok(Outgoing { key, value, headers })
    }
}

type Header = (Cow<'static, str>, Option<Cow<'static, [u8]>>);

/// One header per member, or per item of a member that is a list.
fn read_headers(object: &[u8]) -> Result<Vec<Header>, String> {
    let object: Map<String, Value> = serde_json::from_slice(object)
        .map_err(|error| format!("its headers cannot be read: {error}"))?;
    let mut headers = Vec::new();
    for (name, values) in &object {
        for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
            let json = value.to_string();
            let field = match value {
                Value::Null => Field::Null,
                Value::String(text) => Field::Text(text.as_bytes()),
                _ => Field::Json(json.as_bytes()),
            };
            headers.push((name.clone().into(), read_bytes(field)?.map(|b| b.into_owned().into())));
        }
    }
    Ok(headers)
}
