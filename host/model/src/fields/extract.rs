//! One pass over a record that checks all of it and keeps the wanted fields.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{Field, Fields, read_number};
use crate::{Records, Unreadable};

/// How deep the arrays and objects within a record may nest. The parser fixes this number.
pub const MAX_NESTING: usize = 200;

/// How many dotted steps a field's path may have.
pub const MAX_PATH_STEPS: usize = 10;

/// Checks that `path` can be handed to an [`Extractor`].
pub fn check_path(path: &str) -> Result<(), String> {
    if path.split('.').count() > MAX_PATH_STEPS {
        return Err(format!("the field `{path}` has more than {MAX_PATH_STEPS} steps"));
    }
    Ok(())
}

/// Checks that `value` is one JSON value, and says what is wrong if it is not.
pub fn validate(value: &[u8]) -> Result<(), String> {
    check_text(value)?;
    skip_all(value)
}

/// Reads a fixed set of fields from records.
#[derive(Debug, Clone, Default)]
pub struct Extractor {
    paths: Vec<String>,
    root: Level,
}

/// The wanted members of an object.
#[derive(Debug, Clone, Default)]
struct Level {
    members: Vec<Member>,
}

#[derive(Debug, Clone, Default)]
struct Member {
    name: String,
    column: Option<usize>,
    inner: Level,
}

/// The members of one object that have been stepped into. Only the 65th and later allocate.
#[derive(Default)]
struct Entered {
    first: u64,
    others: Vec<usize>,
}

impl Entered {
    /// Notes a member, and says whether it was noted before.
    fn again(&mut self, member: usize) -> bool {
        if let Some(bit) = 1_u64.checked_shl(member as u32) {
            let before = self.first;
            self.first |= bit;
            return self.first == before;
        }
        let again = self.others.contains(&member);
        self.others.extend((!again).then_some(member));
        again
    }
}

impl Extractor {
    /// Asks for a field whose path passed [`check_path`], and returns its column.
    pub fn add(&mut self, path: &str) -> usize {
        self.paths.iter().position(|known| known == path).unwrap_or_else(|| {
            let column = self.paths.len();
            self.paths.push(path.to_owned());
            self.root.add(path, column);
            column
        })
    }

    /// The wanted fields, by column.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// Reads the fields of all records, and lists the records that are not valid JSON or, if any
    /// field is wanted, no object.
    pub fn extract(&self, records: &Records) -> (Fields, Vec<Unreadable>) {
        let mut fields = Fields::absent(records.len(), self.paths.len());
        let mut unreadable = Vec::new();
        // One check of the whole buffer is much quicker than one per record.
        let all_ascii = records.buffer().is_ascii();
        for (row, value) in records.values().enumerate() {
            let text = if all_ascii { Ok(()) } else { check_text(value) };
            if let Err(cause) = text.and_then(|()| self.read(value, row, &mut fields)) {
                unreadable.push(Unreadable { row, cause });
            }
        }
        (fields, unreadable)
    }

    #[inline]
    fn read(&self, value: &[u8], row: usize, fields: &mut Fields) -> Result<(), String> {
        if self.paths.is_empty() {
            return skip_all(value);
        }
        let mut parser = Jiter::new(value);
        if parser.peek() != Ok(Peek::Object) {
            skip_all(value)?;
            return Err(format!("it is no JSON object, so it has no field `{}`", self.paths[0]));
        }
        self.root.read(&mut parser, row, fields).and_then(|()| parser.finish()).map_err(explain)?;
        // The parser counts depth from each value that it skips, and the limit is the record's.
        if may_nest_too_deep(value) { skip_all(value) } else { Ok(()) }
    }
}

impl Level {
    /// Each dot either steps into an object or is part of a name.
    fn add(&mut self, path: &str, column: usize) {
        self.member(path).column = Some(column);
        for (dot, _) in path.match_indices('.') {
            self.member(&path[..dot]).inner.add(&path[dot + 1..], column);
        }
    }

    fn member(&mut self, name: &str) -> &mut Member {
        let index = self.members.iter().position(|member| member.name == name);
        let index = index.unwrap_or_else(|| {
            self.members.push(Member { name: name.to_owned(), ..Member::default() });
            self.members.len() - 1
        });
        &mut self.members[index]
    }

    fn read(&self, parser: &mut Jiter, row: usize, fields: &mut Fields) -> Result<(), JiterError> {
        let mut next = parser.known_object()?;
        let mut entered = Entered::default();
        while let Some(name) = next {
            match self.members.iter().enumerate().find(|(_, member)| member.name == name) {
                Some((index, member)) => {
                    if !member.inner.members.is_empty() && entered.again(index) {
                        member.inner.forget(row, fields);
                    }
                    member.read(parser, row, fields)?;
                }
                None => parser.next_skip()?,
            }
            next = parser.next_key()?;
        }
        Ok(())
    }

    /// A name that comes twice has its later value, with nothing left of the earlier one.
    #[cold]
    fn forget(&self, row: usize, fields: &mut Fields) {
        for column in self.members.iter().filter_map(|member| member.column) {
            fields.set(row, column, Field::Absent);
        }
    }
}

impl Member {
    #[inline]
    fn read(&self, parser: &mut Jiter, row: usize, fields: &mut Fields) -> Result<(), JiterError> {
        let peek = parser.peek()?;
        let start = parser.current_index();
        let field = match peek {
            Peek::Null => parser.known_null().map(|()| Field::Null)?,
            Peek::True | Peek::False => Field::Bool(parser.known_bool(peek)?),
            Peek::String => Field::Text(parser.known_str()?.as_bytes()),
            Peek::Object if !self.inner.members.is_empty() => {
                self.inner.read(parser, row, fields)?;
                Field::Json(parser.slice_to_current(start))
            }
            Peek::Object | Peek::Array => {
                parser.known_skip(peek)?;
                Field::Json(parser.slice_to_current(start))
            }
            _ => {
                parser.known_skip(peek)?;
                read_number(parser.slice_to_current(start))
            }
        };
        if let Some(column) = self.column {
            fields.set(row, column, field);
        }
        Ok(())
    }
}

#[inline]
fn may_nest_too_deep(value: &[u8]) -> bool {
    let openers = || value.iter().filter(|byte| matches!(byte, b'[' | b'{')).count();
    value.len() > 2 * MAX_NESTING && openers() > MAX_NESTING
}

fn check_text(value: &[u8]) -> Result<(), String> {
    simdutf8::compat::from_utf8(value).map(drop).map_err(|error| {
        format!("it is not UTF-8 at column {}; save the data as UTF-8", error.valid_up_to() + 1)
    })
}

fn skip_all(value: &[u8]) -> Result<(), String> {
    let mut parser = Jiter::new(value);
    parser.next_skip().and_then(|()| parser.finish()).map_err(explain)
}

#[cold]
fn explain(error: JiterError) -> String {
    match error.error_type {
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
            format!("it nests deeper than the limit of {MAX_NESTING} levels")
        }
        cause => format!("it is not valid JSON: {cause} at column {}", error.index + 1),
    }
}
