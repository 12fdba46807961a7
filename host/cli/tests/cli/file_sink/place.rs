//! A sink's destination, as other programs see it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rillgate_storage::{Bucket, S3Settings};
use rillgate_test_s3::{ACCESS_KEY, BUCKET, S3Server, SECRET_KEY};
use serde_json::Value;

use crate::recovery::rig::files_in;
use crate::support::python;

pub(super) enum Place {
    Folder(PathBuf),
    /// The prefix `out`.
    S3 {
        endpoint: String,
        bucket: Bucket,
    },
}

impl Place {
    pub(super) fn on(server: &S3Server) -> Self {
        let bucket = Bucket::new(BUCKET, &S3Settings::from_vars(server.env())).unwrap();
        Self::S3 { endpoint: server.endpoint(), bucket }
    }

    /// What a job names it.
    pub(super) fn path(&self) -> String {
        match self {
            Self::Folder(folder) => folder.display().to_string(),
            Self::S3 { .. } => format!("s3://{BUCKET}/out"),
        }
    }

    /// The path of each file, hidden ones too, with something that changes when it is rewritten.
    pub(super) fn all_files(&self) -> BTreeMap<String, String> {
        match self {
            Self::Folder(folder) => {
                let describe = |(path, bytes): (PathBuf, u64)| {
                    let version = format!("{} {bytes}", path.metadata().ok()?.ino());
                    Some((path.strip_prefix(folder).ok()?.display().to_string(), version))
                };
                files_in(folder).into_iter().filter_map(describe).collect()
            }
            Self::S3 { bucket, .. } => {
                let objects = bucket.list("out", usize::MAX).unwrap().into_iter();
                objects
                    .map(|object| (object.key["out/".len()..].into(), object.etag.unwrap()))
                    .collect()
            }
        }
    }

    pub(super) fn committed(&self) -> BTreeMap<String, String> {
        let mut files = self.all_files();
        files.retain(|path, _| !path.starts_with('.'));
        files
    }

    /// The tables that hold its Parquet files: as pyarrow reads them and, in a folder, as DuckDB
    /// does by itself. For S3, DuckDB would have to download an extension.
    pub(super) fn tables(&self) -> Vec<String> {
        let mut tables = vec!["dataset".to_owned()];
        if let Self::Folder(folder) = self {
            let files = folder.join("**/*.parquet");
            tables.push(format!("read_parquet('{}', hive_partitioning = true)", files.display()));
        }
        tables
    }

    /// Asserts that `query` gives `rows` with each of [`Self::tables`] in place of `OUTPUT`.
    #[track_caller]
    pub(super) fn assert_answer(&self, query: &str, rows: &Value) {
        let (path, tables) = (self.path(), self.tables());
        let mut arguments = vec!["--dataset", path.trim_start_matches("s3://")];
        if let Self::S3 { endpoint, .. } = self {
            arguments.extend(["--s3", endpoint, ACCESS_KEY, SECRET_KEY]);
        }
        let queries = Vec::from_iter(tables.iter().map(|table| query.replace("OUTPUT", table)));
        arguments.extend(queries.iter().map(String::as_str));
        assert_eq!(duckdb(&arguments), vec![rows.clone(); tables.len()]);
    }
}

/// The rows of each query.
pub(crate) fn duckdb(arguments: &[&str]) -> Vec<Value> {
    let arguments = Vec::from_iter(arguments.iter().map(|text| text as &dyn AsRef<OsStr>));
    serde_json::from_str(&python("host/cli/tests/cli/file_sink/query.py", &arguments)).unwrap()
}
