//! A file of text, which may be compressed.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use flate2::write::GzEncoder;

use super::{Compression, Encoder};

const BUFFER_BYTES: usize = 256 << 10;

pub(super) struct TextFile(BufWriter<Stream>);

enum Stream {
    Plain(File),
    Gzip(Box<GzEncoder<File>>),
    Zstd(zstd::Encoder<'static, File>),
}

impl TextFile {
    pub(super) fn new(file: File, compression: Option<Compression>) -> io::Result<Self> {
        let stream = match compression {
            None => Stream::Plain(file),
            Some(Compression::Gzip) => {
                Stream::Gzip(Box::new(GzEncoder::new(file, flate2::Compression::default())))
            }
            Some(Compression::Zstd) => {
                let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Stream::Zstd(encoder)
            }
        };
        Ok(Self(BufWriter::with_capacity(BUFFER_BYTES, stream)))
    }

    pub(super) fn close(self) -> io::Result<()> {
        match self.0.into_inner()? {
            Stream::Plain(_) => Ok(()),
            Stream::Gzip(encoder) => encoder.finish().map(drop),
            Stream::Zstd(encoder) => encoder.finish().map(drop),
        }
    }
}

impl Encoder for TextFile {
    fn push(&mut self, line: &[u8]) -> io::Result<()> {
        self.0.write_all(line)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.close()
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Zstd(encoder) => encoder.write(bytes),
        }
    }

    /// Nobody reads the file before it is closed.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
