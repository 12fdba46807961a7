//! How users name a checkpoint location or a snapshot.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use crate::error::{Cause, Result};

/// Where a location or a snapshot is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// A folder on this machine.
    Folder(PathBuf),
    /// The objects under a prefix of a bucket.
    S3 {
        /// The bucket's name.
        bucket: String,
        /// The prefix, with no slash at either end. It may be empty.
        prefix: String,
    },
    /// This process's memory. Each [`Location`](crate::Location) there starts empty.
    Memory {
        /// The most bytes that all checkpoints may take together.
        limit: u64,
    },
}

impl Address {
    /// The limit that `"memory"` gets.
    pub const DEFAULT_MEMORY_LIMIT: u64 = 256 << 20;

    /// Reads `memory`, `s3://bucket/prefix`, or a path, which is relative to `base_dir`.
    pub fn parse(text: &str, base_dir: &Path) -> Result<Address> {
        let invalid = |why: &str| Cause::BadAddress { text: text.into(), why: why.into() }.into();
        match text.split_once("://") {
            None if text == "memory" => Ok(Address::Memory { limit: Self::DEFAULT_MEMORY_LIMIT }),
            None if text.is_empty() => Err(invalid("it is empty")),
            None => Ok(Address::Folder(base_dir.join(text))),
            Some(("s3", rest)) => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
                if !bucket.starts_with(char::is_alphanumeric) || !bucket.chars().all(allowed) {
                    return Err(invalid("a bucket's name must follow s3://"));
                }
                let prefix = object_store::path::Path::parse(prefix)
                    .map_err(|error| invalid(&error.to_string()))?;
                Ok(Address::S3 { bucket: bucket.into(), prefix: prefix.into() })
            }
            Some((scheme, _)) => Err(invalid(&format!("{scheme}:// is not supported"))),
        }
    }

    /// The address of `path` under this one. Memory has no parts, and stays as it is.
    pub fn join(&self, path: &str) -> Address {
        match self {
            Address::Folder(folder) => Address::Folder(folder.join(path)),
            Address::S3 { bucket, prefix } => Address::S3 {
                bucket: bucket.clone(),
                prefix: format!("{prefix}/{path}").trim_matches('/').into(),
            },
            Address::Memory { .. } => self.clone(),
        }
    }

    /// The enclosing address, and this one's name in it.
    pub(crate) fn split(&self) -> Option<(Address, &str)> {
        match self {
            Address::Folder(folder) => {
                Some((Address::Folder(folder.parent()?.into()), folder.file_name()?.to_str()?))
            }
            Address::S3 { bucket, prefix } if !prefix.is_empty() => {
                let (parent, name) = prefix.rsplit_once('/').unwrap_or(("", prefix));
                Some((Address::S3 { bucket: bucket.clone(), prefix: parent.into() }, name))
            }
            _ => None,
        }
    }

    /// The one spelling of this address, so that equal places compare equal.
    pub fn canonical(&self) -> Address {
        match self {
            // A folder that cannot be resolved is reported by whatever uses it next.
            Address::Folder(folder) => {
                Address::Folder(real_path(folder).unwrap_or_else(|| folder.clone()))
            }
            _ => self.join(""),
        }
    }
}

/// Without links and `..`, and the same before and after the folder is made.
fn real_path(folder: &Path) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for step in std::path::absolute(folder).ok()?.components() {
        if step == Component::ParentDir {
            real.pop();
        } else {
            real.push(step);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    Some(real)
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Address::Folder(folder) => folder.display().fmt(f),
            Address::S3 { bucket, prefix } if prefix.is_empty() => write!(f, "s3://{bucket}"),
            Address::S3 { bucket, prefix } => write!(f, "s3://{bucket}/{prefix}"),
            Address::Memory { .. } => f.write_str("memory"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_has_one_spelling_before_and_after_it_is_made() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        fs::create_dir(root.join("real")).unwrap();
        std::os::unix::fs::symlink("real", root.join("link")).unwrap();
        for _ in 0..2 {
            for spelling in ["real/new/", "link/new", "real/../link/./new", "link/other/../new"] {
                let canonical = Address::Folder(root.join(spelling)).canonical().to_string();
                assert_eq!(canonical, root.join("real/new").display().to_string());
            }
            fs::create_dir_all(root.join("real/new")).unwrap();
        }
    }
}
