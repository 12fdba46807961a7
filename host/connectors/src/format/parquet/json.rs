//! Decoded rows as JSON.
//!
//! Arrow's own writer cannot stop within a row that is too large, takes only text for the keys of
//! a map, and writes an error's text in place of a time that is out of range.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, MapArray, RecordBatch};
use arrow_schema::{ArrowError, DataType, FieldRef, Fields};
use rillgate_model::MAX_RECORD_BYTES;
use serde_json::json;

use super::columns::{Leaf, Leaves};
use super::scalars;

/// Appends the value in one row of a column. The error says why that has no JSON form.
pub(super) type Writer<'a> = Box<dyn FnMut(usize, &mut Vec<u8>) -> Result<(), String> + 'a>;

type Built<'a> = Result<Writer<'a>, ArrowError>;

pub(super) struct RowWriter<'a>(Writer<'a>);

impl<'a> RowWriter<'a> {
    pub(super) fn new(
        batch: &'a RecordBatch,
        leaves: &[Leaf],
        added: &'a [(String, String)],
    ) -> Result<Self, ArrowError> {
        let fields = batch.schema_ref().fields();
        let mut members = members(fields, batch.columns(), &mut leaves.iter())?;
        for (name, value) in added.iter().filter(|(name, _)| fields.find(name).is_none()) {
            let constant = |_, out: &mut Vec<u8>| {
                out.extend_from_slice(value.as_bytes());
                Ok(())
            };
            members.push(Member::new(name, Box::new(constant)));
        }
        Ok(Self(object(members)))
    }

    /// Writes a row's object into the empty `out`.
    pub(super) fn write(&mut self, row: usize, out: &mut Vec<u8>) -> Result<(), String> {
        self.0(row, out).and_then(|()| check_size(out))
    }
}

struct Member<'a> {
    name: &'a str,
    /// The name as JSON, with its colon.
    label: String,
    writer: Writer<'a>,
}

impl<'a> Member<'a> {
    fn new(name: &'a str, writer: Writer<'a>) -> Self {
        Self { name, label: format!("{}:", json!(name)), writer }
    }
}

fn members<'a>(
    fields: &'a Fields,
    columns: &'a [ArrayRef],
    leaves: &mut Leaves,
) -> Result<Vec<Member<'a>>, ArrowError> {
    let member = |(field, column): (&'a FieldRef, _)| {
        Ok(Member::new(field.name(), writer(field, column, leaves)?))
    };
    fields.iter().zip(columns).map(member).collect()
}

fn writer<'a>(field: &'a FieldRef, array: &'a ArrayRef, leaves: &mut Leaves) -> Built<'a> {
    let mut present = match array.data_type() {
        DataType::Struct(fields) => object(members(fields, array.as_struct().columns(), leaves)?),
        DataType::List(item) => {
            let list = array.as_list::<i32>();
            sequence(*b"[]", list.value_offsets(), writer(item, list.values(), leaves)?)
        }
        DataType::Map(entry, _) => map(entry, array.as_map(), leaves)?,
        _ => scalars::writer(field, array, leaves.next().copied().unwrap_or(Leaf::Ordinary))?,
    };
    let Some(nulls) = array.logical_nulls() else { return Ok(present) };
    Ok(Box::new(move |row, out| {
        if nulls.is_valid(row) {
            return present(row, out);
        }
        out.extend_from_slice(b"null");
        Ok(())
    }))
}

/// Goes on after a member that has no JSON form, so that a dead letter holds the others.
fn object(mut members: Vec<Member>) -> Writer {
    Box::new(move |row, out| {
        let mut written = Ok(());
        out.push(b'{');
        for (index, Member { name, label, writer }) in members.iter_mut().enumerate() {
            out.extend((index > 0).then_some(b','));
            out.extend_from_slice(label.as_bytes());
            let member = writer(row, out).map_err(|why| format!("column `{name}`: {why}"));
            check_size(out)?;
            written = written.and(member);
        }
        out.push(b'}');
        written
    })
}

fn sequence<'a>([open, close]: [u8; 2], offsets: &'a [i32], mut item: Writer<'a>) -> Writer<'a> {
    Box::new(move |row, out| {
        let mut written = Ok(());
        out.push(open);
        for index in offsets[row]..offsets[row + 1] {
            out.extend((index > offsets[row]).then_some(b','));
            written = written.and(item(index as usize, out));
            check_size(out)?;
        }
        out.push(close);
        written
    })
}

/// A key that is no text becomes the text of its JSON.
fn map<'a>(entry: &'a FieldRef, map: &'a MapArray, leaves: &mut Leaves) -> Built<'a> {
    let mut key = writer(entry, map.keys(), leaves)?;
    let mut value = writer(entry, map.values(), leaves)?;
    let entry = move |index, out: &mut Vec<u8>| {
        let start = out.len();
        let written = key(index, out);
        if out.get(start) != Some(&b'"') {
            let bare = out.split_off(start);
            scalars::write_text(&String::from_utf8_lossy(&bare), out)?;
        }
        out.push(b':');
        written.and(value(index, out))
    };
    Ok(sequence(*b"{}", map.value_offsets(), Box::new(entry)))
}

#[inline]
fn check_size(out: &[u8]) -> Result<(), String> {
    if out.len() <= MAX_RECORD_BYTES {
        return Ok(());
    }
    let limit = MAX_RECORD_BYTES >> 20;
    Err(format!("as JSON it is over the limit of {limit} MiB for a record; only its start is kept"))
}
