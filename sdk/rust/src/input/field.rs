//! One field of a record, as the host extracted it.

use std::str::Utf8Error;

use crate::Context;

/// Stands for a field that [`InputSetup::field`](crate::InputSetup::field) declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldId {
    pub(crate) input: u32,
    pub(crate) index: usize,
}

/// The value of a declared field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    /// The record does not have it.
    Absent,
    /// JSON's `null`.
    Null,
    /// A boolean.
    Bool(bool),
    /// A number with neither a fraction nor an exponent.
    Int(i64),
    /// A number with a fraction or an exponent.
    Float(f64),
    /// A string, unescaped.
    String(&'a str),
    /// The JSON of an object, an array, or a number too large for the other variants.
    Json(&'a str),
}

impl<'a> Field<'a> {
    /// The declared field at `index` of the row at hand.
    #[inline(always)]
    pub(crate) fn read(cx: &'a Context, index: usize) -> Result<Self, Utf8Error> {
        let fields = &cx.call.fields;
        let position = cx.row() * cx.call.field_count + index;
        let cell = fields.cells[position];
        let text = || str::from_utf8(&fields.text[(cell >> 32) as usize..][..cell as u32 as usize]);
        Ok(match fields.kinds[position] {
            0 => Self::Absent,
            1 => Self::Null,
            2 => Self::Bool(cell != 0),
            3 => Self::Int(cell as i64),
            4 => Self::Float(f64::from_bits(cell)),
            5 => Self::String(text()?),
            _ => Self::Json(text()?),
        })
    }
}
