//! What a commit needs of the place that its files go to.

use std::path::{Path, PathBuf};

use rillgate_model::Failure;
use rillgate_storage::Address;
use tempfile::NamedTempFile;

use super::bucket::BucketTarget;
use super::folder::FolderTarget;
use crate::Confinement;

/// The folder, beside the output, of the sink's own files. Readers pass over it.
pub(super) const OWN_FOLDER: &str = ".rillgate";

/// A `path` is that of an output file, below the sink's. A `stem` names one attempt of one owner.
pub(crate) trait Target: Send + Sync {
    /// Names one of the sink's own files for a person.
    fn describe(&self, name: &str) -> String;

    /// One of the sink's own files, if it is there.
    fn load(&self, name: &str) -> Result<Option<Vec<u8>>, Failure>;

    /// Replaces one of the sink's own files at once, durably, and after all that was delivered.
    fn save(&self, stem: &str, name: &str, contents: &[u8]) -> Result<(), Failure>;

    fn has_output(&self) -> Result<bool, Failure>;

    fn has_receipts(&self) -> Result<bool, Failure>;

    /// An empty local file to write output into.
    fn draft(&self, stem: &str, scratch: &Path) -> Result<NamedTempFile, Failure>;

    /// Stores a whole draft, hidden if the target can hide it. A visible file is never replaced.
    fn deliver(&self, stem: &str, draft: NamedTempFile, path: &str) -> Result<(), Failure>;

    /// Shows those of the delivered files that are still hidden.
    fn reveal(&self, _stem: &str, _paths: &[String]) -> Result<(), Failure> {
        Ok(())
    }

    /// The drafts and hidden files, each with its stem.
    fn leftovers(&self) -> Result<Vec<(String, PathBuf)>, Failure> {
        Ok(Vec::new())
    }
}

/// Touches nothing yet.
pub(super) fn target(place: &Address, within: &Confinement) -> Box<dyn Target> {
    match place {
        Address::S3 { bucket, prefix } => Box::new(BucketTarget::new(bucket, prefix)),
        Address::Folder(folder) => Box::new(FolderTarget::new(folder, within)),
        // No sink has it, and the word is a fine name for a folder.
        Address::Memory { .. } => Box::new(FolderTarget::new(Path::new("memory"), within)),
    }
}
