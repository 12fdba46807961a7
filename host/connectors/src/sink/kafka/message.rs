//! A message to send, and its entry in a spool.
//!
//! An entry is the key, the value, and then each header's name and value. Each of these is a
//! little-endian `u32` length and that many bytes, and the length `u32::MAX` stands for null.

use std::borrow::Cow;

use rillgate_model::Failure;

const NULL: u32 = u32::MAX;
/// At most what Kafka adds for a batch of one message, and for each header.
const FRAME_BYTES: usize = 128;
const HEADER_FRAME_BYTES: usize = 10;

type Bytes<'a> = Option<Cow<'a, [u8]>>;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Outgoing<'a> {
    pub(super) key: Bytes<'a>,
    /// None for a tombstone.
    pub(super) value: Option<&'a [u8]>,
    pub(super) headers: Vec<(Cow<'a, str>, Bytes<'a>)>,
}

impl<'a> Outgoing<'a> {
    /// No less than what counts against a topic's `max.message.bytes`.
    #[inline]
    pub(super) fn size(&self) -> usize {
        let size = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
        let header = |(name, value): &(Cow<str>, Bytes)| {
            HEADER_FRAME_BYTES + name.len() + size(value.as_deref())
        };
        let headers: usize = self.headers.iter().map(header).sum();
        FRAME_BYTES + size(self.key.as_deref()) + size(self.value) + headers
    }

    #[inline]
    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        let mut put = |bytes: Option<&[u8]>| {
            out.extend(bytes.map_or(NULL, |bytes| bytes.len() as u32).to_le_bytes());
            out.extend_from_slice(bytes.unwrap_or_default());
        };
        put(self.key.as_deref());
        put(self.value);
        for (name, value) in &self.headers {
            put(Some(name.as_bytes()));
            put(value.as_deref());
        }
    }

    #[inline]
    pub(super) fn decode(mut entry: &'a [u8]) -> Result<Self, Failure> {
        let mut decode = || {
            let (key, value) = (take(&mut entry)?.map(Cow::from), take(&mut entry)?);
            let mut headers = Vec::new();
            while !entry.is_empty() {
                let name = str::from_utf8(take(&mut entry)??).ok()?;
                headers.push((name.into(), take(&mut entry)?.map(Cow::from)));
            }
            Some(Self { key, value, headers })
        };
        decode().ok_or_else(|| Failure::permanent("output stored in the checkpoint is damaged"))
    }
}

#[inline]
fn take<'a>(entry: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    match u32::from_le_bytes(entry.split_off(..size_of::<u32>())?.try_into().ok()?) {
        NULL => Some(None),
        length => entry.split_off(..length as usize).map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_has_the_bytes_that_the_format_states() {
        let headers = vec![("h".into(), Some(b"".into()))];
        let mut entry = Vec::new();
        Outgoing { key: None, value: Some(b"ab"), headers }.encode(&mut entry);
        assert_eq!(entry, b"\xff\xff\xff\xff\x02\0\0\0ab\x01\0\0\0h\0\0\0\0");
    }

    #[test]
    fn any_message_comes_back_and_a_cut_one_is_never_taken_for_it() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let count = random.usize(..3);
            let mut bytes = || (random.u8(..4) > 0).then(|| vec![random.u8(..); random.usize(..6)]);
            let (key, value) = (bytes().map(Cow::from), bytes());
            let headers = (0..count).map(|_| ("né".into(), bytes().map(Cow::from))).collect();
            let message = Outgoing { key, value: value.as_deref(), headers };
            let mut entry = Vec::new();
            message.encode(&mut entry);
            assert_eq!(Outgoing::decode(&entry).as_ref(), Ok(&message));
            assert!(
                (0..entry.len())
                    .all(|cut| Outgoing::decode(&entry[..cut]).as_ref() != Ok(&message))
            );
        }
    }
}
