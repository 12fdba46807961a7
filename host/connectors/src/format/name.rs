//! What the name of a file says, once compression and log rotation have added to it.

use std::path::Path;

const COMPRESSED: [&str; 4] = ["gz", "gzip", "zst", "zstd"];

/// `app.log` for `app.log.gz`.
pub(crate) fn unpacked(name: &str) -> Option<&str> {
    let (stem, last) = name.rsplit_once('.')?;
    COMPRESSED.iter().any(|known| known.eq_ignore_ascii_case(last)).then_some(stem)
}

/// `app.log` for `app.log.1` and for `app.log-2025-01-31`.
pub(crate) fn unnumbered(name: &str) -> Option<&str> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-_:T".contains(c));
    let starts_number = |pair: &[u8]| b".-_".contains(&pair[0]) && pair[1].is_ascii_digit();
    let gap = name.as_bytes()[stem.len()..].windows(2).position(starts_number)?;
    Some(&name[..stem.len() + gap])
}

pub(crate) fn is_compressed(path: &Path) -> bool {
    unpacked(&path.to_string_lossy()).is_some()
}

/// In lower case: `log` for `app.LOG.2.gz`.
pub(super) fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = unpacked(&name).unwrap_or(&name);
    let name = Path::new(unnumbered(name).unwrap_or(name));
    name.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
