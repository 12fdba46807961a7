//! An S3 prefix as a target. An object appears whole or not at all, so nothing is hidden.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::OnceLock;

use rillgate_model::Failure;
use rillgate_storage::{Bucket, Object, S3Settings};
use tempfile::NamedTempFile;

use super::target::{OWN_FOLDER, Target};
use crate::sink::file::part::Part;
use crate::sink::file::{cannot, if_found};

/// How many objects are searched for output: one page of a listing.
const SEARCHED_OBJECTS: usize = 1000;

pub(super) struct BucketTarget {
    name: String,
    prefix: String,
    /// Made at first use, as that takes a while.
    bucket: OnceLock<io::Result<Bucket>>,
}

impl BucketTarget {
    pub(super) fn new(name: &str, prefix: &str) -> Self {
        Self { name: name.to_owned(), prefix: prefix.to_owned(), bucket: OnceLock::new() }
    }

    fn key(&self, path: &str) -> String {
        format!("{}/{path}", self.prefix).trim_matches('/').to_owned()
    }

    /// Makes a request about the key of `path`.
    fn ask<T>(
        &self,
        verb: &str,
        path: &str,
        request: impl FnOnce(&Bucket, &str) -> io::Result<T>,
    ) -> Result<T, Failure> {
        let key = self.key(path);
        let explain = |error: &io::Error| {
            let message = format!("cannot {verb} s3://{}/{key}: {error}", self.name);
            match error.kind() {
                ErrorKind::Other => Failure::outage(message),
                // As when a lifecycle rule has aborted an upload.
                ErrorKind::NotFound => Failure::transient(message),
                _ => Failure::permanent(message),
            }
        };
        let bucket = self.bucket.get_or_init(|| Bucket::new(&self.name, &S3Settings::from_env()));
        request(bucket.as_ref().map_err(explain)?, &key).map_err(|error| explain(&error))
    }
}

impl Target for BucketTarget {
    fn describe(&self, name: &str) -> String {
        format!("s3://{}/{}", self.name, self.key(&own(name)))
    }

    fn load(&self, name: &str) -> Result<Option<Vec<u8>>, Failure> {
        self.ask("read", &own(name), |bucket, key| {
            let mut contents = Vec::new();
            let read = bucket.open(key).and_then(|mut object| object.read_to_end(&mut contents));
            if_found(read.map(|_| contents))
        })
    }

    fn save(&self, _: &str, name: &str, mut contents: &[u8]) -> Result<(), Failure> {
        self.ask("write", &own(name), |bucket, key| bucket.put(key, &mut contents))
    }

    fn has_output(&self) -> Result<bool, Failure> {
        let objects = self.ask("list", "", |bucket, key| bucket.list(key, SEARCHED_OBJECTS))?;
        let is_part =
            |object: &Object| object.key.rsplit('/').next().and_then(Part::parse).is_some();
        Ok(objects.iter().any(is_part))
    }

    fn has_receipts(&self) -> Result<bool, Failure> {
        self.ask("list", OWN_FOLDER, |bucket, key| Ok(!bucket.list(key, 1)?.is_empty()))
    }

    fn draft(&self, _: &str, scratch: &Path) -> Result<NamedTempFile, Failure> {
        NamedTempFile::with_prefix_in("draft-", scratch).map_err(cannot("write a file in", scratch))
    }

    fn deliver(&self, _: &str, draft: NamedTempFile, path: &str) -> Result<(), Failure> {
        let mut contents = draft.reopen().map_err(cannot("read", draft.path()))?;
        self.ask("write", path, |bucket, key| match if_found(bucket.describe(key))? {
            // An object of this name holds the same records.
            Some(_) => Ok(()),
            None => bucket.put(key, &mut contents),
        })
    }
}

fn own(name: &str) -> String {
    format!("{OWN_FOLDER}/{name}")
}
