//! Files that are no text, named for what they are so that none is read as garbage.

use std::path::Path;

use super::extension;

struct Kind {
    advice: &'static str,
    extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
}

const KINDS: [Kind; 5] = [
    Kind {
        advice: "is compressed twice; unpack it once",
        extensions: &[],
        signatures: &[b"\x1f\x8b", b"\x28\xb5\x2f\xfd"],
    },
    Kind {
        advice: "is an archive, or compressed with neither gzip nor Zstandard; unpack it first",
        extensions: &["bz2", "xz", "lz4", "zip", "tar", "tgz", "7z"],
        signatures: &[b"\xfd7zXZ\0", b"\x04\x22\x4d\x18"],
    },
    Kind {
        advice: "is a Parquet file; set `format` to \"parquet\"",
        extensions: &["parquet"],
        signatures: &[b"PAR1\x15"],
    },
    Kind {
        advice: "is a spreadsheet or an archive, which Rillgate does not read; save it as CSV",
        extensions: &["xlsx", "xlsm", "xls", "ods"],
        signatures: &[b"PK\x03\x04", b"\xd0\xcf\x11\xe0"],
    },
    Kind {
        advice: "is UTF-32, which Rillgate does not read; save it as UTF-8",
        extensions: &[],
        signatures: &[b"\xff\xfe\0\0", b"\0\0\xfe\xff"],
    },
];

/// The rest of a sentence about a file that cannot be read, given its first bytes.
pub(super) fn advice(path: &Path, start: &[u8]) -> Option<&'static str> {
    let extension = extension(path);
    let matches = |kind: &&Kind| {
        kind.extensions.contains(&extension.as_str())
            || kind.signatures.iter().any(|signature| start.starts_with(signature))
    };
    KINDS.iter().find(matches).map(|kind| kind.advice)
}
