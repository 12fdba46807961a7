//! JSON that is read one level at a time, and whose numbers keep their digits.

use std::borrow::Cow;
use std::fmt;

use jiter::{Jiter, JiterError, Peek};

/// The text of one valid JSON value.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Json<'a>(&'a str);

pub(crate) enum Value<'a> {
    Null,
    Bool,
    Number(&'a str),
    Text(Cow<'a, str>),
    List,
    Object,
}

impl<'a> Json<'a> {
    pub(crate) const NULL: Self = Self("null");

    /// `record` must have passed [`rillgate_model::fields::validate`].
    pub(crate) fn of_valid(record: &'a [u8]) -> Result<Self, String> {
        str::from_utf8(record.trim_ascii()).map(Self).map_err(invalid)
    }

    pub(crate) fn as_written(self) -> &'a str {
        self.0
    }

    pub(crate) fn value(self) -> Result<Value<'a>, String> {
        Ok(match self.0.as_bytes() {
            [b'n', ..] => Value::Null,
            [b't' | b'f', ..] => Value::Bool,
            [b'[', ..] => Value::List,
            [b'{', ..] => Value::Object,
            [b'"', inner @ .., b'"'] => Value::Text(match memchr::memchr(b'\\', inner) {
                None => Cow::Borrowed(&self.0[1..=inner.len()]),
                Some(_) => Cow::Owned(serde_json::from_str(self.0).map_err(invalid)?),
            }),
            _ => Value::Number(self.0),
        })
    }

    /// Calls `visit` with the place, the name and the value of each member of an object.
    pub(crate) fn each_member(
        self,
        mut visit: impl FnMut(usize, &str, Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let (mut parser, mut name, mut place) = (Jiter::new(self.0.as_bytes()), String::new(), 0);
        let mut next = parser.next_object().map_err(invalid)?;
        while let Some(key) = next {
            key.clone_into(&mut name);
            let value = parser.peek().and_then(|peek| self.take(&mut parser, peek));
            visit(place, &name, value.map_err(invalid)?)?;
            next = parser.next_key().map_err(invalid)?;
            place += 1;
        }
        Ok(())
    }

    /// Calls `visit` with each item of a list.
    pub(crate) fn each_item(
        self,
        mut visit: impl FnMut(Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut parser = Jiter::new(self.0.as_bytes());
        let mut next = parser.next_array().map_err(invalid)?;
        while let Some(peek) = next {
            visit(self.take(&mut parser, peek).map_err(invalid)?)?;
            next = parser.array_step().map_err(invalid)?;
        }
        Ok(())
    }

    fn take(self, parser: &mut Jiter, peek: Peek) -> Result<Self, JiterError> {
        let start = parser.current_index();
        parser.known_skip(peek).map(|()| Self(&self.0[start..parser.current_index()]))
    }
}

impl fmt::Display for Json<'_> {
    /// Shows the start of the value, for an error message.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.80}", self.0)
    }
}

fn invalid(error: impl fmt::Display) -> String {
    format!("it is not valid JSON: {error}")
}
