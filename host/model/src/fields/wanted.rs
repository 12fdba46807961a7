//! The members that are wanted from a record, and how the parser reads them.

use jiter::{Jiter, JiterError, Peek};

use super::{Field, Fields, read_number};

/// The wanted members of an object.
#[derive(Debug, Clone, Default)]
pub(super) struct Level {
    members: Vec<Member>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Member {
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

impl Level {
    /// Each dot either steps into an object or is part of a name.
    pub(super) fn add(&mut self, path: &str, column: usize) {
        self.member(path).column = Some(column);
        for (dot, _) in path.match_indices('.') {
            self.member(&path[..dot]).inner.add(&path[dot + 1..], column);
        }
    }

    /// The wanted member of this name, with its number.
    #[inline]
    pub(super) fn find(&self, name: &str) -> Option<(usize, &Member)> {
        self.members.iter().enumerate().find(|(_, member)| member.name == name)
    }

    fn member(&mut self, name: &str) -> &mut Member {
        let index = self.members.iter().position(|member| member.name == name);
        let index = index.unwrap_or_else(|| {
            self.members.push(Member { name: name.to_owned(), ..Member::default() });
            self.members.len() - 1
        });
        &mut self.members[index]
    }

    pub(super) fn read(
        &self,
        parser: &mut Jiter,
        row: usize,
        fields: &mut Fields,
    ) -> Result<(), JiterError> {
        let mut next = parser.known_object()?;
        let mut entered = Entered::default();
        while let Some(name) = next {
            match self.find(name) {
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
    /// Where its own value goes, unless only members within it are wanted.
    #[inline]
    pub(super) fn column(&self) -> Option<usize> {
        self.column
    }

    #[inline]
    pub(super) fn read(
        &self,
        parser: &mut Jiter,
        row: usize,
        fields: &mut Fields,
    ) -> Result<(), JiterError> {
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
