//! Objects on S3.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rillgate_model::Failure;
use rillgate_model::settings::{JobError, Setting};
use rillgate_storage::{Address, Bucket, Object, S3Settings};

use super::pattern::{is_pattern, leads_to, parse};
use super::{Listed, MAX_FILES, check_count};
use crate::Confinement;
use crate::format::input::s3_failure;
use crate::format::{Facts, Format, Input};

/// The most objects among which a glob chooses.
const MAX_SEARCHED: usize = 5 * MAX_FILES;

pub(crate) struct Prefix {
    bucket_name: String,
    /// What precedes the first step with a wildcard.
    prefix: String,
    steps: Vec<String>,
    /// Whether `prefix` was the key of one object when that was last looked into.
    is_object: Mutex<Option<bool>>,
    /// Made at first use, as that takes a while.
    bucket: OnceLock<io::Result<Arc<Bucket>>>,
}

impl Prefix {
    pub(super) fn read(setting: &Setting, within: &Confinement) -> Result<Self, JobError> {
        let mut fixed = Vec::from_iter(setting.text()?.trim_end_matches('/').split('/'));
        // The first three are the scheme, nothing, and the bucket.
        let plain = fixed.iter().skip(3).take_while(|step| !is_pattern(step)).count();
        let steps = Vec::from_iter(fixed.drain(fixed.len().min(3 + plain)..).map(String::from));
        let blame = |why: &dyn ToString| setting.error(why.to_string());
        steps.iter().try_for_each(|step| parse(step).map(drop)).map_err(|why| blame(&why))?;
        let address = Address::parse(&fixed.join("/"), Path::new("")).ok();
        let Some(ref address @ Address::S3 { ref bucket, ref prefix }) = address else {
            return Err(setting.error("expected a local path, or s3://bucket/prefix"));
        };
        within.check_place(address).map_err(|why| blame(&why))?;
        Ok(Self {
            bucket_name: bucket.clone(),
            prefix: prefix.clone(),
            steps,
            is_object: Mutex::default(),
            bucket: OnceLock::new(),
        })
    }

    pub(super) fn path(&self) -> PathBuf {
        self.steps.iter().fold(self.address(&self.prefix), |path, step| path.join(step))
    }

    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        self.address(&self.key(name))
    }

    pub(super) fn list(&self) -> Result<Vec<Listed>, Failure> {
        let base = self.address(&self.prefix);
        let objects = self.below(MAX_SEARCHED + 1)?;
        if objects.len() > MAX_SEARCHED {
            let base = base.display();
            let limit = format!("{base} has over {MAX_SEARCHED} objects, the limit for a search");
            return Err(Failure::permanent(limit));
        }
        if let Some(object) = self.find_lone_object(&objects)? {
            return Ok(vec![listed(self.prefix.rsplit('/').next().unwrap_or_default(), &object)]);
        }
        let chosen = |object: &Object| {
            let name = Path::new(&object.key).strip_prefix(&self.prefix).ok()?;
            // Consoles and Hadoop mark a folder with an empty object.
            let is_marker = object.bytes == 0 && Format::of(name).is_none();
            (!is_marker && leads_to(&self.steps, name))
                .then(|| listed(&name.to_string_lossy(), object))
        };
        let mut files = Vec::from_iter(objects.iter().filter_map(chosen));
        files.sort_by(|one, other| Path::new(&one.name).cmp(Path::new(&other.name)));
        check_count(&base, files.len()).map(|()| files)
    }

    pub(super) fn open(&self, name: &str) -> Result<Option<Input>, Failure> {
        // On Flink, the listing was another process's.
        if self.may_be_object() && self.is_object.lock().is_none() {
            self.find_lone_object(&self.below(1)?)?;
        }
        let open = |object| Input::object(self.path_of(name), self.bucket()?.clone(), object);
        self.describe(&self.key(name))?.map(open).transpose()
    }

    pub(super) fn would_list(&self, file: &Path) -> bool {
        file.strip_prefix(self.address(&self.prefix)).is_ok_and(|name| leads_to(&self.steps, name))
    }

    fn below(&self, most: usize) -> Result<Vec<Object>, Failure> {
        let objects = self.bucket()?.list(&self.prefix, most);
        objects.map_err(|error| s3_failure(&self.address(&self.prefix), &error))
    }

    fn may_be_object(&self) -> bool {
        self.steps.is_empty() && !self.prefix.is_empty()
    }

    /// The object whose key is `prefix`, which counts only if there are none `below` that.
    fn find_lone_object(&self, below: &[Object]) -> Result<Option<Object>, Failure> {
        let is_alone = self.may_be_object() && below.is_empty();
        let object = if is_alone { self.describe(&self.prefix)? } else { None };
        *self.is_object.lock() = Some(object.is_some());
        Ok(object)
    }

    fn describe(&self, key: &str) -> Result<Option<Object>, Failure> {
        match self.bucket()?.describe(key) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            object => object.map(Some).map_err(|error| s3_failure(&self.address(key), &error)),
        }
    }

    fn key(&self, name: &str) -> String {
        match *self.is_object.lock() {
            Some(true) => self.prefix.clone(),
            _ => format!("{}/{name}", self.prefix).trim_start_matches('/').to_owned(),
        }
    }

    fn address(&self, key: &str) -> PathBuf {
        format!("s3://{}/{key}", self.bucket_name).into()
    }

    fn bucket(&self) -> Result<&Arc<Bucket>, Failure> {
        let connect = || Bucket::new(&self.bucket_name, &S3Settings::from_env()).map(Arc::new);
        self.bucket.get_or_init(connect).as_ref().map_err(|error| s3_failure(&self.path(), error))
    }
}

fn listed(name: &str, object: &Object) -> Listed {
    Listed { name: name.to_owned(), facts: Facts::of_object(object) }
}
