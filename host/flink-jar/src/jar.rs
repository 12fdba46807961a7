//! Writes the archive.

use std::borrow::Cow;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// A place in the jar, and what is there.
pub(crate) type Entry<'a> = (String, Cow<'a, [u8]>);

/// Returns its size. Nothing is compressed, as each subtask reads its component from the jar.
pub(crate) fn write(path: &Path, entries: &[Entry]) -> io::Result<u64> {
    let path = std::path::absolute(path)?;
    let draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    let mut jar = ZipWriter::new(draft.as_file());
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, contents) in entries {
        jar.start_file(name, stored)?;
        jar.write_all(contents)?;
    }
    jar.finish()?;
    Ok(draft.persist(path)?.metadata()?.len())
}
