//! The S3 back end: `object_store`, made blocking by a small runtime that starts at first use.

use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::{
    BackoffConfig, ClientConfigKey, MultipartUpload, ObjectStore, ObjectStoreExt, PutMode,
    RetryConfig,
};
use tokio::runtime::{Builder, Runtime};

use super::{Listed, Store};

/// The most that one request moves, which bounds a transfer's memory and each request's time.
const PART_BYTES: u64 = 8 << 20;

static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).thread_name("rillgate-s3").enable_all().build()
});

/// How to reach S3. Folders and memory ignore it.
#[derive(Clone)]
pub struct S3Settings {
    builder: AmazonS3Builder,
    retry_for: Duration,
}

impl S3Settings {
    /// The settings in this process's `AWS_*` environment variables.
    pub fn from_env() -> S3Settings {
        S3Settings::new(AmazonS3Builder::from_env())
    }

    /// The settings in the given `AWS_*` variables alone. Unknown names are ignored.
    pub fn from_vars(
        vars: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>,
    ) -> S3Settings {
        let known = vars.into_iter().filter_map(|(name, value)| {
            Some((name.as_ref().to_ascii_lowercase().parse().ok()?, value))
        });
        S3Settings::new(
            known.fold(AmazonS3Builder::new(), |builder, (key, value)| {
                builder.with_config(key, value)
            }),
        )
    }

    /// Sets how long a failing request is retried. The default is 15 seconds.
    #[cfg(test)]
    pub(crate) fn retry_for(self, retry_for: Duration) -> S3Settings {
        S3Settings { retry_for, ..self }
    }

    fn new(builder: AmazonS3Builder) -> S3Settings {
        S3Settings { builder, retry_for: Duration::from_secs(15) }
    }

    /// Catches the mistakes that would otherwise look like an outage.
    fn check_endpoint(&self) -> io::Result<()> {
        let get = |key| self.builder.get_config_value(&key);
        let Some(endpoint) =
            get(AmazonS3ConfigKey::S3Endpoint).or_else(|| get(AmazonS3ConfigKey::Endpoint))
        else {
            return Ok(());
        };
        let allow_http = get(AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp));
        let why = match endpoint.split_once("://") {
            Some(("http", _)) if allow_http.is_none_or(|allow| allow == "false") => {
                "is not encrypted; set AWS_ALLOW_HTTP=true to use it"
            }
            Some(("http" | "https", _)) => return Ok(()),
            _ => "must start with https:// or http://",
        };
        Err(io::Error::new(ErrorKind::InvalidInput, format!("the endpoint {endpoint} {why}")))
    }
}

/// Shows no keys.
impl fmt::Debug for S3Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("S3Settings").field("retry_for", &self.retry_for).finish_non_exhaustive()
    }
}

pub(crate) struct S3Store {
    pub(super) client: AmazonS3,
    prefix: String,
}

impl S3Store {
    pub(crate) fn new(bucket: &str, prefix: &str, settings: &S3Settings) -> io::Result<S3Store> {
        settings.check_endpoint()?;
        let retry = RetryConfig {
            backoff: BackoffConfig { max_backoff: Duration::from_secs(2), ..Default::default() },
            // Time is the limit.
            max_retries: 1000,
            retry_timeout: settings.retry_for,
        };
        let client = (settings.builder.clone().with_bucket_name(bucket).with_retry(retry).build())
            .map_err(|error| io::Error::new(ErrorKind::InvalidInput, error))?;
        Ok(S3Store { client, prefix: prefix.into() })
    }

    pub(super) fn key(&self, path: &str) -> io::Result<Path> {
        Path::parse(format!("{}/{path}", self.prefix).trim_matches('/'))
            .map_err(|error| io::Error::new(ErrorKind::InvalidInput, error))
    }
}

impl Store for S3Store {
    fn open(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        let (client, key) = (self.client.clone(), self.key(path)?);
        Ok(Box::new(run(async move {
            let response = client.get(&key).await?;
            let size = response.meta.size;
            let part = if size <= PART_BYTES { response.bytes().await? } else { Bytes::new() };
            Ok(Download { client, key, rest: part.len() as u64..size, part })
        })?))
    }

    fn put(&self, path: &str, source: &mut dyn Read) -> io::Result<()> {
        let (client, key) = (self.client.clone(), self.key(path)?);
        let first = read_part(source)?;
        if (first.len() as u64) < PART_BYTES {
            return run(async move { client.put(&key, first.into()).await.map(drop) });
        }
        let mut upload = run(async move { client.put_multipart(&key).await })?;
        let sent = send_parts(upload.as_mut(), first, source);
        if sent.is_err() {
            // The first error says more than this one would.
            let _ = run(async move { upload.abort().await });
            return sent;
        }
        run(async move { upload.complete().await.map(drop) })
    }

    fn create(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let (client, key, payload) = (self.client.clone(), self.key(path)?, bytes.to_vec().into());
        run(async move { client.put_opts(&key, payload, PutMode::Create.into()).await.map(drop) })
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Listed>> {
        let (client, key) = (self.client.clone(), self.key(folder)?);
        let found = run(async move { client.list_with_delimiter(Some(&key)).await })?;
        let folders = found.common_prefixes.iter().map(|key| (key, None));
        let files = found.objects.iter().map(|object| (&object.location, Some(object.size)));
        let listed =
            |(key, bytes): (&Path, _)| Some(Listed { name: key.filename()?.into(), bytes });
        Ok(folders.chain(files).filter_map(listed).collect())
    }

    fn delete(&self, paths: &[String]) -> io::Result<()> {
        let keys = paths.iter().map(|path| self.key(path)).collect::<io::Result<Vec<_>>>()?;
        let deleted = self.client.delete_stream(stream::iter(keys).map(Ok).boxed());
        run(deleted.try_for_each(|_| async { Ok(()) }))
    }
}

impl fmt::Debug for S3Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("S3Store").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}

/// An object, fetched one part at a time.
struct Download {
    client: AmazonS3,
    key: Path,
    part: Bytes,
    rest: Range<u64>,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.part.is_empty() && !self.rest.is_empty() {
            let (client, key) = (self.client.clone(), self.key.clone());
            let range = self.rest.start..self.rest.end.min(self.rest.start + PART_BYTES);
            self.part = run(async move { client.get_range(&key, range).await })?;
            self.rest.start += self.part.len() as u64;
        }
        (&mut self.part).reader().read(buffer)
    }
}

fn read_part(source: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut part = Vec::new();
    source.take(PART_BYTES).read_to_end(&mut part)?;
    Ok(part)
}

fn send_parts(
    upload: &mut dyn MultipartUpload,
    mut part: Vec<u8>,
    source: &mut dyn Read,
) -> io::Result<()> {
    while !part.is_empty() {
        run(upload.put_part(part.into()))?;
        part = read_part(source)?;
    }
    Ok(())
}

/// Waits for a request. Unlike `block_on`, this also works on a thread of another runtime.
pub(super) fn run<T: Send + 'static>(
    request: impl Future<Output = object_store::Result<T>> + Send + 'static,
) -> io::Result<T> {
    let runtime = RUNTIME.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
    let (sender, receiver) = mpsc::channel();
    runtime.spawn(async move { sender.send(request.await).is_ok() });
    let unsent = "the request could not be built; check the AWS_* environment variables";
    receiver.recv().map_err(|_| io::Error::new(ErrorKind::InvalidInput, unsent))?.map_err(classify)
}

fn classify(error: object_store::Error) -> io::Error {
    use object_store::Error;
    // A failed listing is always `Generic`, and has its status only in its text.
    let text = error.to_string();
    if text.contains("<Code>NoSuchBucket<") {
        return io::Error::new(ErrorKind::InvalidInput, "the bucket does not exist");
    }
    let kind = match error {
        Error::NotFound { .. } => ErrorKind::NotFound,
        Error::AlreadyExists { .. } => ErrorKind::AlreadyExists,
        Error::Precondition { .. } => ErrorKind::StaleNetworkFileHandle,
        Error::NotImplemented { .. } | Error::NotSupported { .. } => ErrorKind::Unsupported,
        Error::PermissionDenied { .. } | Error::Unauthenticated { .. } => {
            ErrorKind::PermissionDenied
        }
        _ if text.contains("status code: 403") => ErrorKind::PermissionDenied,
        _ => ErrorKind::Other,
    };
    io::Error::new(kind, text)
}
