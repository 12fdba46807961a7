//! A result as a JSON object: the key's fields, then the operator's own members.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rillgate_sdk::{Context, Error, Output, Result};
use serde_json::value::RawValue;

/// The name of a member, as the text that goes before its value.
pub struct Member(String);

impl Member {
    /// Appends the name, which the value must follow.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.0.as_bytes());
    }
}

/// The members of each result. They are written in the order in which they were added.
pub struct Layout {
    key_fields: Vec<Member>,
    taken: BTreeSet<String>,
    record: RefCell<Vec<u8>>,
}

impl Layout {
    /// A layout that starts with these fields of the key.
    pub fn new(key_fields: &[String]) -> Result<Self> {
        let mut layout =
            Self { key_fields: Vec::new(), taken: BTreeSet::new(), record: RefCell::default() };
        layout.key_fields =
            key_fields.iter().map(|field| layout.add(field)).collect::<Result<_>>()?;
        Ok(layout)
    }

    /// Adds a member whose name the operator has fixed.
    pub fn add(&mut self, name: &str) -> Result<Member> {
        self.add_if_free(name).ok_or_else(|| {
            Error::new(format!(
                "the key's field `{name}` would be in each result twice; rename the field before \
                 this node or list it once"
            ))
        })
    }

    pub(crate) fn add_if_free(&mut self, name: &str) -> Option<Member> {
        let separator = if self.taken.is_empty() { '{' } else { ',' };
        let text = format!("{separator}{}:", serde_json::Value::from(name));
        self.taken.insert(name.to_owned()).then_some(Member(text))
    }

    /// Emits the key at hand and the members that `write` appends, with this event time.
    pub fn emit(
        &self,
        cx: &Context,
        time: i64,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let out = &mut *self.record.borrow_mut();
        out.clear();
        self.write_key(cx.key_json()?, out)?;
        write(out)?;
        out.push(b'}');
        Output::MAIN.emit_bytes_at(cx, time, out)
    }

    fn write_key(&self, key: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let mut write = |member: &Member, value: &[u8]| {
            member.write(out);
            out.extend_from_slice(value);
        };
        match self.key_fields.as_slice() {
            [] => {}
            [member] => write(member, key),
            members => {
                let parts: Vec<&RawValue> = serde_json::from_slice(key)?;
                members
                    .iter()
                    .zip(parts)
                    .for_each(|(name, part)| write(name, part.get().as_bytes()));
            }
        }
        Ok(())
    }
}
