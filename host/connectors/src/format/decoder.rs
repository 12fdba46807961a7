//! From the bytes of a file to UTF-8: unpacked, and then decoded.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use rillgate_model::Failure;

use super::input::{Input, cannot_read};
use super::{name, unsupported};

/// How much of a text's start tells what it is.
pub(super) const SIGNATURE_BYTES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Zstandard,
}

impl Compression {
    /// Judged by the content, as browsers unpack files and leave their names.
    pub(crate) fn of(input: &Input) -> Option<Self> {
        match input.start() {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a frame to be skipped, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Some(Self::Zstandard)
            }
            _ => None,
        }
    }

    fn unpack(self, packed: Counted) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(packed)),
            Self::Zstandard => Box::new(zstd::Decoder::new(packed)?),
        })
    }
}

pub(super) struct Decoder {
    pub(super) input: Input,
    pub(super) compression: Option<Compression>,
    /// The length of the byte-order mark, if that is part of the text.
    pub(super) mark_length: usize,
    /// None if the text is UTF-8 already.
    encoding: Option<&'static Encoding>,
    stream: Box<dyn Read + Send>,
    /// How many bytes of the file have been taken, unless it is plain.
    taken: Arc<AtomicU64>,
}

impl Decoder {
    /// A byte-order mark outranks `encoding`.
    pub(super) fn open(input: Input, encoding: Option<&'static Encoding>) -> Result<Self, Failure> {
        let (compression, path) = (Compression::of(&input), input.path().to_owned());
        let refuse = |advice| Err(Failure::permanent(format!("{} {advice}", path.display())));
        let mut decoder = Self {
            stream: input.stream(0)?,
            input,
            compression,
            mark_length: 0,
            encoding: None,
            taken: Arc::default(),
        };
        let mut start = Vec::from_iter(decoder.input.start().iter().take(SIGNATURE_BYTES).copied());
        if let Some(compression) = compression {
            let unpacked = compression.unpack(Counted(decoder.stream, decoder.taken.clone()));
            decoder.stream = unpacked.map_err(|error| cannot_read(&path, &error))?;
            start.clear();
            decoder.read(SIGNATURE_BYTES, &mut start)?;
            decoder.stream = Box::new(Cursor::new(start.clone()).chain(decoder.stream));
        } else if name::is_compressed(&path) && is_cut_signature(&start) {
            return refuse("is too short to be a compressed file; it may be cut short");
        }
        if let Some(advice) = unsupported::advice(&path, &start) {
            return refuse(advice);
        }
        let mark = Encoding::for_bom(&start);
        let encoding = mark.map(|(encoding, _)| encoding).or(encoding);
        let is_wide = matches!(start[..], [a, 0, b, 0, ..] | [0, a, 0, b, ..] if a != 0 && b != 0);
        if encoding.is_none() && is_wide {
            return refuse(
                "looks like UTF-16 without a byte-order mark; set `encoding` to \"utf-16le\" or \
                 \"utf-16be\"",
            );
        }
        decoder.encoding = encoding.filter(|&encoding| encoding != UTF_8);
        if decoder.encoding.is_none() {
            decoder.mark_length = mark.map_or(0, |(_, length)| length);
            return Ok(decoder);
        }
        if compression.is_none() {
            decoder.stream = Box::new(Counted(decoder.stream, decoder.taken.clone()));
        }
        let text = DecodeReaderBytesBuilder::new().encoding(encoding).build(decoder.stream);
        Ok(Self { stream: Box::new(text), ..decoder })
    }

    /// Whether the text is the file's own bytes.
    pub(super) fn is_plain(&self) -> bool {
        self.compression.is_none() && self.encoding.is_none()
    }

    pub(super) fn taken(&self) -> u64 {
        self.taken.load(Ordering::Relaxed)
    }

    /// Goes to `offset` of a plain file, or else back to the start. Returns where it is.
    pub(super) fn seek(&mut self, offset: u64) -> Result<u64, Failure> {
        if self.is_plain() {
            self.stream = self.input.stream(offset)?;
            return Ok(offset);
        }
        *self = Self::open(self.input.clone(), self.encoding)?;
        Ok(0)
    }

    /// Appends `wanted` bytes to `out`, or fewer at the end, and says how many.
    pub(super) fn read(&mut self, wanted: usize, out: &mut Vec<u8>) -> Result<usize, Failure> {
        // This reads into spare capacity, which need not be zeroed first.
        let read = (&mut self.stream).take(wanted as u64).read_to_end(out);
        read.map_err(|error| self.explain(&error))
    }

    #[cold]
    fn explain(&self, error: &io::Error) -> Failure {
        if let Some(failure) = error.get_ref().and_then(|cause| cause.downcast_ref::<Failure>()) {
            return failure.clone();
        }
        let name = match self.compression.filter(|_| error.raw_os_error().is_none()) {
            Some(Compression::Gzip) => "gzip",
            Some(Compression::Zstandard) => "Zstandard",
            None => return cannot_read(self.input.path(), error),
        };
        let how = if error.kind() == ErrorKind::UnexpectedEof { "cut short" } else { "damaged" };
        self.input.check_unchanged(0, &[]).err().unwrap_or_else(|| {
            Failure::permanent(format!(
                "{} is {how}: its {name} data cannot be unpacked ({error}); put a whole copy in \
                 its place",
                self.input.path().display()
            ))
        })
    }
}

fn is_cut_signature(start: &[u8]) -> bool {
    b"\x1f".starts_with(start) || b"\x28\xb5\x2f".starts_with(start)
}

struct Counted(Box<dyn Read + Send>, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}
