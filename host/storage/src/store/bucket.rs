//! The objects of sources and sinks, reached as snapshots are.

use std::io::{self, Read};
use std::ops::Range;

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};

use super::s3::{S3Store, run};
use super::{S3Settings, Store};

/// One bucket. Every call blocks. An error of the kind `Other` is one that may pass.
#[derive(Debug)]
pub struct Bucket(S3Store);

/// An object, as it was when it was listed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Object {
    /// Its whole key.
    pub key: String,
    /// Its size.
    pub bytes: u64,
    /// Changes with its contents.
    pub etag: Option<String>,
}

impl Bucket {
    /// Sends no request.
    pub fn new(name: &str, settings: &S3Settings) -> io::Result<Self> {
        S3Store::new(name, "", settings).map(Self)
    }

    /// The first `most` objects at any depth below `folder`.
    pub fn list(&self, folder: &str, most: usize) -> io::Result<Vec<Object>> {
        let listing = self.0.client.list(Some(&self.0.key(folder)?));
        run(futures_util::StreamExt::take(listing, most).map_ok(Object::from).try_collect())
    }

    /// Fails with `NotFound` if there is no such object.
    pub fn describe(&self, key: &str) -> io::Result<Object> {
        let (client, key) = (self.0.client.clone(), self.0.key(key)?);
        run(async move { client.head(&key).await.map(Object::from) })
    }

    /// Reads a part of `object`, or fails with `StaleNetworkFileHandle` if it has been replaced.
    pub fn read_range(&self, object: &Object, range: Range<u64>) -> io::Result<Bytes> {
        let (client, key) = (self.0.client.clone(), self.0.key(&object.key)?);
        let options = GetOptions::new().with_range(Some(range)).with_if_match(object.etag.clone());
        run(async move { client.get_opts(&key, options).await?.bytes().await })
    }

    /// Starts to read a whole object, or fails with `NotFound`.
    pub fn open(&self, key: &str) -> io::Result<impl Read> {
        self.0.open(key)
    }

    /// Writes an object, which appears whole or not at all.
    pub fn put(&self, key: &str, contents: &mut dyn Read) -> io::Result<()> {
        self.0.put(key, contents)
    }
}

impl From<ObjectMeta> for Object {
    fn from(meta: ObjectMeta) -> Self {
        Self { key: meta.location.into(), bytes: meta.size, etag: meta.e_tag }
    }
}
