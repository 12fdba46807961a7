//! What the jobs of a server may reach: folders, buckets and environment variables.

use std::cell::Cell;
use std::path::Path;

use rillgate_connectors::Confinement;
use rillgate_model::job::Job;
use rillgate_model::settings::{JobError, Setting};
use rillgate_storage::Address;

use crate::Settings;

pub(crate) struct Policy {
    pub(crate) confinement: Confinement,
    pub(crate) allowed_paths: Vec<Address>,
    pub(crate) checkpoints_dir: Option<Address>,
    pub(crate) allowed_env: Vec<String>,
}

impl Policy {
    pub(crate) fn new(settings: &Settings, data: &Path) -> Result<Self, JobError> {
        let allowed_paths = Vec::from_iter(settings.allowed_paths.iter().map(Address::canonical));
        for address in &allowed_paths {
            match address {
                Address::Folder(folder) if folder.is_dir() => {}
                Address::S3 { .. } => {}
                _ => return Err(JobError::new(format!("--allow-path: {address} is no folder"))),
            }
        }
        let confinement = Confinement::new(&allowed_paths, data)
            .map_err(|error| JobError::new(format!("--allow-path: {error}")))?;
        let checkpoints_dir = settings.checkpoints_dir.as_ref().map(Address::canonical);
        if let Some(Err(why)) = checkpoints_dir.as_ref().map(|dir| confinement.check_place(dir)) {
            return Err(JobError::new(format!("--checkpoints-dir: {why}")));
        }
        let allowed_env = settings.allowed_env.clone();
        Ok(Self { confinement, allowed_paths, checkpoints_dir, allowed_env })
    }

    /// Reads a job with the secrets that it may have.
    pub(crate) fn read_job(&self, definition: Setting) -> Result<Job, JobError> {
        let forbidden = Cell::new(None);
        let job = Job::read(definition, |name| {
            if !self.allowed_env.iter().any(|allowed| allowed == name) {
                forbidden.set(Some(name.to_owned()));
                return None;
            }
            std::env::var(name).ok()
        });
        job.map_err(|error| match forbidden.take() {
            Some(name) => JobError {
                message: format!("jobs on this server may not read the variable {name}"),
                ..error.help(format!("start the server with --allow-env {name}"))
            },
            None => error,
        })
    }
}
