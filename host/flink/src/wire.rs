//! The bytes that cross JNI. `Wire.java` is the other side.
//!
//! Numbers are big-endian. Bytes have an `i32` length in front, which is -1 for none.

use bytes::{Buf, BufMut};

/// It panics at the end of its bytes, which only a mistake in the Java side can lead it to.
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn flag(&mut self) -> bool {
        self.0.get_u8() != 0
    }

    pub(crate) fn index(&mut self) -> usize {
        self.0.get_u32() as usize
    }

    pub(crate) fn number(&mut self) -> i64 {
        self.0.get_i64()
    }

    pub(crate) fn optional(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.0.get_i32()).ok()?;
        let (bytes, rest) = self.0.split_at(length);
        self.0 = rest;
        Some(bytes)
    }

    pub(crate) fn bytes(&mut self) -> &'a [u8] {
        self.optional().unwrap_or_default()
    }

    pub(crate) fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes()).expect("Java writes UTF-8")
    }
}

#[derive(Default)]
pub(crate) struct Writer(pub(crate) Vec<u8>);

impl Writer {
    pub(crate) fn flag(&mut self, flag: bool) -> &mut Self {
        self.0.put_u8(flag.into());
        self
    }

    pub(crate) fn index(&mut self, index: usize) -> &mut Self {
        self.0.put_u32(index as u32);
        self
    }

    pub(crate) fn number(&mut self, number: i64) -> &mut Self {
        self.0.put_i64(number);
        self
    }

    pub(crate) fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.index(bytes.as_ref().len()).0.put_slice(bytes.as_ref());
        self
    }
}
