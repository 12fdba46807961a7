//! The components that jobs can use: uploads, and the files that revisions pin.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{RwLock, RwLockReadGuard};
use rillgate_connectors::Confinement;
use rillgate_model::Description;
use rillgate_model::job::{Job, OperatorSettings, Role, plain_name};
use rillgate_model::settings::Setting;
use rillgate_model::time::format_time;
use rillgate_runtime::{Code, Compiler, read_component};
use serde::Serialize;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::data_folder::write_whole;
use crate::now;
use crate::problem::{Problem, Result};
use crate::store::{Described, InputOutline, Outline, Pin, StateOutline, Store, Upload, Version};

pub(crate) struct Operators {
    pub(crate) compiler: Compiler,
    store: Arc<Store>,
    folder: PathBuf,
    /// Read by who has a file in `folder` that the database may not know of yet.
    collecting: RwLock<()>,
}

/// An uploaded operator. Its description is that of the latest version.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Operator {
    name: String,
    /// Newest first.
    versions: Vec<Version>,
    /// The jobs whose current revision uses it.
    used_by: Vec<String>,
    #[serde(flatten)]
    described: Described,
}

impl Operators {
    pub(crate) fn new(compiler: Compiler, store: Arc<Store>, folder: PathBuf) -> Self {
        Self { compiler, store, folder, collecting: RwLock::default() }
    }

    /// Returns the version that `bytes` are, and whether it is new.
    pub(crate) fn upload(&self, name: &str, bytes: Vec<u8>) -> Result<(Version, bool)> {
        plain_name(name).map_err(Problem::bad_request)?;
        // An operator that had its name before a stock operator did keeps it.
        if rillgate_stock::component(name).is_some() && self.store.uploads(name)?.is_empty() {
            let problem = Problem::conflict(format!("`{name}` is the name of a stock operator"));
            return Err(problem.help("upload yours under another name"));
        }
        let code = self.compiler.compile(Cow::Owned(bytes));
        let code = code.map_err(|error| Problem::unusable(format!("{name}: {error}")))?;
        let described = match code.describe(name) {
            Err(error) if error.is_no_operator => {
                return Err(Problem::unusable(format!("{name}: {error}")));
            }
            other => other.map(outline).map_err(|error| error.message),
        };
        let _files = self.keep_files();
        self.store.add_upload(Upload {
            version: Version {
                name: name.to_owned(),
                version: 0,
                sha256: self.keep(&code)?,
                bytes: code.bytes().len(),
                uploaded_at: format_time(now()),
            },
            described: Described {
                description_error: described.as_ref().err().cloned(),
                description: described.ok(),
            },
        })
    }

    pub(crate) fn list(&self) -> Result<Vec<Operator>> {
        let uses = self.store.operator_uses()?;
        let names = self.store.operator_names()?;
        names.iter().filter_map(|name| self.find(name, &uses).transpose()).collect()
    }

    pub(crate) fn get(&self, name: &str) -> Result<Operator> {
        let found = self.find(name, &self.store.operator_uses()?)?;
        found.ok_or_else(|| Problem::not_found(format!("there is no uploaded operator `{name}`")))
    }

    /// Earlier revisions keep the bytes that they pin, so that a job can still roll back.
    pub(crate) fn delete(&self, name: &str) -> Result<()> {
        let Operator { used_by, .. } = self.get(name)?;
        if !used_by.is_empty() {
            let problem =
                Problem::conflict(format!("`{name}` is used by `{}`", used_by.join("`, `")));
            return Err(problem.help("upgrade or delete those jobs first"));
        }
        self.store.delete_operator(name)?;
        self.collect()
    }

    /// No file is deleted while this lives. Hold it from [`Self::pin`] until the pins are stored.
    pub(crate) fn keep_files(&self) -> RwLockReadGuard<'_, ()> {
        self.collecting.read_recursive()
    }

    /// Decides which bytes each `use` of a job stands for, now and for good.
    pub(crate) fn pin(&self, job: &Job, within: &Confinement) -> Result<BTreeMap<String, Pin>> {
        let mut pins = BTreeMap::new();
        for node in &job.nodes {
            let Role::Operator(settings) = &node.role else { continue };
            let used = &settings.component;
            let pin = match OperatorSettings::is_file(used.text()?) {
                true => Some(self.pin_file(used, within)?),
                false => self.pin_upload(used)?,
            };
            pins.extend(pin.map(|pin| (node.name.clone(), pin)));
        }
        Ok(pins)
    }

    pub(crate) fn file(&self, sha256: &str) -> PathBuf {
        self.folder.join(format!("{sha256}.wasm"))
    }

    /// Deletes the files that nothing needs. Amid a deployment that is left to a later call.
    pub(crate) fn collect(&self) -> Result<()> {
        let Some(_alone) = self.collecting.try_write() else { return Ok(()) };
        let needed = self.store.needed_components()?;
        for path in fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|e| e.path()) {
            let digest = path.file_stem().unwrap_or_default().to_string_lossy();
            if !needed.contains(&*digest)
                && let Err(error) = fs::remove_file(&path)
            {
                tracing::warn!("cannot delete {}: {error}", path.display());
            }
        }
        Ok(())
    }

    fn find(&self, name: &str, uses: &[(String, String)]) -> Result<Option<Operator>> {
        let uploads = self.store.uploads(name)?;
        let users = uses.iter().filter(|(operator, _)| operator == name);
        Ok(uploads.first().map(|latest| latest.described.clone()).map(|described| Operator {
            name: name.to_owned(),
            versions: uploads.into_iter().map(|upload| upload.version).collect(),
            used_by: users.map(|(_, job)| job.clone()).collect(),
            described,
        }))
    }

    /// None for a stock operator.
    fn pin_upload(&self, used: &Setting) -> Result<Option<Pin>> {
        let text = used.text()?;
        let (name, wanted) = text.split_once('@').map_or((text, None), |(n, v)| (n, Some(v)));
        let versions: Vec<Version> =
            self.store.uploads(name)?.into_iter().map(|upload| upload.version).collect();
        let is_wanted = |found: &&Version| wanted.is_none_or(|v| v == found.version.to_string());
        match (versions.iter().find(is_wanted), versions.first()) {
            (Some(found), _) => Ok(Some(Pin {
                label: format!("{name}@{}", found.version),
                operator: Some(name.to_owned()),
                sha256: found.sha256.clone(),
            })),
            (None, Some(latest)) => {
                let error = used.error(format!("there is no version `{text}`"));
                Err(error.help(format!("the latest is `{name}@{}`", latest.version)).into())
            }
            (None, None) if rillgate_stock::component(text).is_some() => Ok(None),
            (None, None) => {
                let mut known = self.store.operator_names()?;
                known.extend(rillgate_stock::names().map(str::to_owned));
                let error = used.error(format!("there is no stock or uploaded operator `{name}`"));
                Err(error.suggest(name, known.iter().map(String::as_str)).into())
            }
        }
    }

    fn pin_file(&self, used: &Setting, within: &Confinement) -> Result<Pin> {
        let (label, path) = (used.text()?.to_owned(), used.path()?);
        within.check(&path).map_err(|failure| {
            used.error(failure.to_string()).help("upload the component, and use its name")
        })?;
        let code = self.compiler.compile(Cow::Owned(read_component(&path, used)?));
        let code = code.map_err(|error| used.error(format!("{label}: {error}")))?;
        Ok(Pin { label, operator: None, sha256: self.keep(&code)? })
    }

    /// Stores a component's file, and returns its digest.
    fn keep(&self, code: &Code) -> Result<String> {
        let sha256 = hex::encode(Sha256::digest(code.bytes()));
        let path = self.file(&sha256);
        // A damaged file is mended by uploading it again.
        if !fs::read(&path).is_ok_and(|stored| stored == code.bytes()) {
            write_whole(&path, code.bytes()).map_err(|error| {
                Problem::internal(format!("cannot write {}: {error}", path.display()))
            })?;
        }
        Ok(sha256)
    }
}

fn outline(Description { inputs, outputs, states }: Description) -> Outline {
    Outline {
        inputs: inputs
            .into_iter()
            .map(|i| InputOutline { name: i.name, fields: i.fields })
            .collect(),
        outputs,
        states: states.into_iter().map(|s| StateOutline { name: s.name, kind: s.kind }).collect(),
    }
}
