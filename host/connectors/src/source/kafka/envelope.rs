//! Makes a record of a message: its value, with the fields that the `message_*` settings add.

use std::collections::BTreeMap;
use std::io::Write;

use jiter::{Jiter, JiterError};
use memchr::memmem::Finder;
use rillgate_model::settings::{JobError, Table};
use rillgate_model::time::NO_TIME;
use rillgate_model::{MAX_RECORD_BYTES, Place, Reject, fields};

use crate::kafka::{MessageParts, Partition, write_bytes};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    Value,
    Key,
    Timestamp,
    Headers,
    Tombstone,
    Topic,
    Partition,
    Offset,
}

const PARTS: [(&str, Part); 8] = [
    ("message_value", Part::Value),
    ("message_key", Part::Key),
    ("message_timestamp", Part::Timestamp),
    ("message_headers", Part::Headers),
    ("message_tombstone", Part::Tombstone),
    ("message_topic", Part::Topic),
    ("message_partition", Part::Partition),
    ("message_offset", Part::Offset),
];

struct Addition {
    part: Part,
    name: Finder<'static>,
    /// The name in quotes, and a colon.
    label: String,
}

pub(super) struct Envelope {
    holds_json: bool,
    additions: Vec<Addition>,
    /// Whether the value is a field of the record, rather than the record.
    wraps_value: bool,
}

impl Envelope {
    pub(super) fn keys() -> [&'static str; 8] {
        PARTS.map(|(key, _)| key)
    }

    pub(super) fn read(table: Table, holds_json: bool) -> Result<Self, JobError> {
        let wraps_value = table.get("message_value").is_some();
        let mut additions: Vec<Addition> = Vec::new();
        for (setting, part) in PARTS.iter().filter_map(|(key, part)| Some((table.get(key)?, *part)))
        {
            let name = setting.text().map_err(|error| error.help("name the field to add"))?;
            if name.is_empty() || name.contains('.') {
                return Err(setting.error("expected the name of a field, without a dot"));
            } else if additions.iter().any(|other| other.name.needle() == name.as_bytes()) {
                return Err(setting.error("another `message_` setting names this field too"));
            } else if !holds_json && !wraps_value {
                let error = setting.error("bytes have no fields that this could be added to");
                return Err(error.help("name a field for them with `message_value`"));
            }
            let label = format!("{}:", serde_json::Value::from(name));
            additions.push(Addition { part, name: Finder::new(name).into_owned(), label });
        }
        Ok(Self { holds_json, additions, wraps_value })
    }

    pub(super) fn gives_json(&self) -> bool {
        self.holds_json || self.wraps_value
    }

    /// Appends the record. After an error, `out` may hold a part of it.
    #[inline]
    pub(super) fn write<'a>(
        &self,
        partition: &Partition,
        message: impl MessageParts<'a>,
        out: &mut Vec<u8>,
    ) -> Result<(), String> {
        let start = out.len();
        let value = message.value().map(|value| match self.holds_json {
            true => value.strip_prefix(BYTE_ORDER_MARK).unwrap_or(value),
            false => value,
        });
        match value {
            Some(value) if value.len() > MAX_RECORD_BYTES => return Err(too_large(value.len())),
            Some(value) if self.additions.is_empty() => out.extend_from_slice(value),
            _ => self.write_object(partition, message, value, out)?,
        }
        match out.len() - start {
            0..=MAX_RECORD_BYTES => Ok(()),
            size => Err(too_large(size)),
        }
    }

    /// Sets aside a message that [`Self::write`] has refused.
    pub(super) fn reject<'a>(
        partition: &Partition,
        message: impl MessageParts<'a>,
        cause: String,
    ) -> Reject {
        let position = Some(partition.describe(message.offset() as u64));
        Reject { cause, position, value: Self::remains(message), time: NO_TIME }
    }

    /// What a dead letter keeps of a message.
    fn remains<'a>(message: impl MessageParts<'a>) -> Vec<u8> {
        let Some(value) = message.value() else {
            let mut key = br#"{"key":"#.to_vec();
            write_bytes(message.key(), &mut key);
            key.push(b'}');
            return key;
        };
        value[..value.len().min(MAX_RECORD_BYTES)].to_vec()
    }

    fn write_object<'a>(
        &self,
        partition: &Partition,
        message: impl MessageParts<'a>,
        value: Option<&[u8]>,
        out: &mut Vec<u8>,
    ) -> Result<(), String> {
        out.push(b'{');
        match value {
            _ if self.wraps_value => {}
            Some(value) => self.copy_members(value, out)?,
            None if self.additions.iter().any(|added| added.part == Part::Tombstone) => {}
            None => {
                return Err(
                    "it is a tombstone, with a key and no value; to receive those, name a \
                            field with the source's `message_tombstone`"
                        .to_owned(),
                );
            }
        }
        for Addition { part, label, .. } in &self.additions {
            out.extend_from_slice(label.as_bytes());
            match (part, value) {
                (Part::Value, Some(json)) if self.holds_json => {
                    fields::validate(json)?;
                    out.extend_from_slice(json.trim_ascii());
                }
                (Part::Value, _) => write_bytes(value, out),
                (Part::Key, _) => write_bytes(message.key(), out),
                (Part::Timestamp, _) => write_plain(&message.timestamp(), out),
                (Part::Headers, _) => write_headers(message, out)?,
                (Part::Tombstone, _) => write_plain(&value.is_none(), out),
                (Part::Topic, _) => write_plain(&partition.topic, out),
                (Part::Partition, _) => write_plain(&partition.number, out),
                (Part::Offset, _) => write_plain(&message.offset(), out),
            }
            out.push(b',');
        }
        close(out, b'}');
        Ok(())
    }

    /// Appends the members of an object, each with a comma, except those that are to be added.
    /// What is no valid JSON stays so, and is rejected where all records are parsed.
    fn copy_members(&self, value: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
        let [b'{', members @ .., b'}'] = value.trim_ascii() else {
            fields::validate(value)?;
            return Err("it is no JSON object, so no field can be added to it; name a field for \
                        it with the source's `message_value`"
                .to_owned());
        };
        let may_collide = memchr::memchr(b'\\', members).is_some()
            || self.additions.iter().any(|added| added.name.find(members).is_some());
        if may_collide {
            fields::validate(value)?;
            return self.copy_others(value, out).map_err(|error| error.to_string());
        }
        if !members.trim_ascii().is_empty() {
            out.extend_from_slice(members);
            out.push(b',');
        }
        Ok(())
    }

    fn copy_others(&self, object: &[u8], out: &mut Vec<u8>) -> Result<(), JiterError> {
        let is_added = |key: &str| self.additions.iter().any(|a| a.name.needle() == key.as_bytes());
        let mut parser = Jiter::new(object);
        let mut next = parser.next_object()?.map(is_added);
        let mut start = object.iter().position(|&byte| byte == b'"').unwrap_or_default();
        while let Some(is_replaced) = next {
            parser.next_skip()?;
            let end = parser.current_index();
            if !is_replaced {
                out.extend_from_slice(&object[start..end]);
                out.push(b',');
            }
            next = parser.next_key()?.map(is_added);
            start = end + memchr::memchr(b'"', &object[end..]).unwrap_or_default();
        }
        Ok(())
    }
}

/// An object of the headers, in which a name that comes several times has a list.
fn write_headers<'a>(message: impl MessageParts<'a>, out: &mut Vec<u8>) -> Result<(), String> {
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, value) in message.headers()? {
        by_name.entry(String::from_utf8_lossy(name)).or_default().push(value);
    }
    out.push(b'{');
    for (name, values) in by_name {
        write_plain(&name, out);
        out.push(b':');
        if let [value] = values[..] {
            write_bytes(value, out);
        } else {
            out.push(b'[');
            for value in values {
                write_bytes(value, out);
                out.push(b',');
            }
            close(out, b']');
        }
        out.push(b',');
    }
    close(out, b'}');
    Ok(())
}

fn write_plain(value: &impl serde::Serialize, out: &mut impl Write) {
    serde_json::to_writer(out, value).expect("a plain value always fits into memory");
}

fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

fn too_large(size: usize) -> String {
    format!("it has {size} bytes, over the limit of {} MiB for a record", MAX_RECORD_BYTES >> 20)
}
