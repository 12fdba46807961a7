//! Writes integers, and structs of them, as JSON.

use serde::ser::{Impossible, Serialize, SerializeStruct, Serializer};

use super::{NotFlat, digits};

type Never = Impossible<(), NotFlat>;
type Name = &'static str;

/// Appends the value and returns true, or appends nothing.
#[inline]
pub(in crate::state) fn write<T: Serialize>(value: &T, out: &mut Vec<u8>) -> bool {
    let start = out.len();
    value.serialize(Writer(out)).inspect_err(|_| out.truncate(start)).is_ok()
}

struct Writer<'a>(&'a mut Vec<u8>);

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), NotFlat> {
            let value = i128::from(value);
            if value < 0 {
                self.0.push(b'-');
            }
            digits::write(value.unsigned_abs() as u64, self.0);
            Ok(())
        }
    )*};
}

macro_rules! give_up {
    ($($method:ident $(<$generic:ident>)? ($($type:ty),*) -> $result:ty;)*) => {$(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $type),*) -> Result<$result, NotFlat> {
            Err(NotFlat)
        }
    )*};
}

impl<'a> Serializer for Writer<'a> {
    type Ok = ();
    type Error = NotFlat;
    type SerializeStruct = Members<'a>;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStructVariant = Never;

    #[inline]
    fn serialize_none(self) -> Result<(), NotFlat> {
        self.0.extend_from_slice(b"null");
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), NotFlat> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_struct(self, _: Name, _: usize) -> Result<Members<'a>, NotFlat> {
        Ok(Members { out: self.0, separator: b'{' })
    }

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
    }

    give_up! {
        serialize_bool(bool) -> ();
        serialize_f32(f32) -> ();
        serialize_f64(f64) -> ();
        serialize_char(char) -> ();
        serialize_str(&str) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(Name) -> ();
        serialize_unit_variant(Name, u32, Name) -> ();
        serialize_newtype_struct<T>(Name, &T) -> ();
        serialize_newtype_variant<T>(Name, u32, Name, &T) -> ();
        serialize_seq(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(Name, usize) -> Never;
        serialize_tuple_variant(Name, u32, Name, usize) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_struct_variant(Name, u32, Name, usize) -> Never;
    }
}

struct Members<'a> {
    out: &'a mut Vec<u8>,
    separator: u8,
}

impl SerializeStruct for Members<'_> {
    type Ok = ();
    type Error = NotFlat;

    /// Inlined, so that the check and the copy of the constant name all but vanish. A check that
    /// could end early would stay a loop.
    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: Name,
        value: &T,
    ) -> Result<(), NotFlat> {
        if name.bytes().filter(|byte| matches!(byte, ..b' ' | b'"' | b'\\')).count() > 0 {
            return Err(NotFlat);
        }
        self.out.extend_from_slice(&[self.separator, b'"']);
        self.out.extend_from_slice(name.as_bytes());
        self.out.extend_from_slice(b"\":");
        self.separator = b',';
        value.serialize(Writer(self.out))
    }

    #[inline]
    fn end(self) -> Result<(), NotFlat> {
        if self.separator == b'{' {
            self.out.push(b'{');
        }
        self.out.push(b'}');
        Ok(())
    }
}
