//! From a definition to a program that keeps to the server's policy.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rillgate_model::job::{Job, Role};
use rillgate_model::settings::JobError;
use rillgate_runtime::{Program, Surroundings};
use rillgate_storage::Address;

use super::{Definition, stored_address};
use crate::data_folder::DataFolder;
use crate::now;
use crate::operators::Operators;
use crate::policy::Policy;
use crate::problem::Result;
use crate::store::{Pin, Revision, Store};

/// What all jobs of a server share.
pub(crate) struct Host {
    pub(crate) folder: DataFolder,
    pub(crate) store: Arc<Store>,
    pub(crate) policy: Policy,
    pub(crate) operators: Operators,
    /// Once set, no driver starts.
    pub(crate) closing: AtomicBool,
}

impl Host {
    /// Makes a revision, numbered 1, and its program. Without `pins`, it pins its components anew.
    pub(super) fn revise(
        &self,
        definition: &Definition,
        home: &str,
        pins: Option<&BTreeMap<String, Pin>>,
    ) -> Result<(Program, Revision)> {
        let mut job = self.read(definition)?;
        let unnamed = match &self.policy.checkpoints_dir {
            Some(dir) => dir.join(&job.name),
            None => self.home_location(home),
        };
        let checkpoints = self.place(&mut job, home, unnamed).map_err(|e| job.redact_error(e))?;
        let pins = match pins {
            Some(pins) => pins.clone(),
            None => self.operators.pin(&job, &self.policy.confinement)?,
        };
        let location = checkpoints.to_string();
        let program = self.program(&job, home, &pins, checkpoints)?;
        Ok((program, first_revision(definition.text.clone(), pins, location)))
    }

    /// The program of a stored revision. The policy may have changed since, and applies as it is,
    /// but the checkpoints stay where they are.
    pub(super) fn load(&self, revision: &Revision, home: &str) -> Result<Program> {
        let mut job = self.read(&Definition::stored(&revision.definition))?;
        let unnamed = stored_address(&revision.location)?;
        let checkpoints = self.place(&mut job, home, unnamed).map_err(|e| job.redact_error(e))?;
        self.program(&job, home, &revision.components, checkpoints)
    }

    fn read(&self, definition: &Definition) -> Result<Job> {
        let job = self.policy.read_job(definition.parse()?)?;
        refuse_shown_secrets(&job)?;
        Ok(job)
    }

    fn program(
        &self,
        job: &Job,
        home: &str,
        pins: &BTreeMap<String, Pin>,
        checkpoints: Address,
    ) -> Result<Program> {
        let files = pins.iter().map(|(node, pin)| (node.clone(), self.operators.file(&pin.sha256)));
        let surroundings = Surroundings {
            compiler: &self.operators.compiler,
            confinement: self.policy.confinement.clone(),
            components: files.collect(),
            checkpoints: Some(checkpoints),
            requests: Some(self.home_requests(home)),
        };
        Ok(Program::load(job.clone(), &surroundings).map_err(|error| job.redact_error(error))?)
    }

    /// A job's checkpoint location within the server's own folder.
    pub(super) fn home_location(&self, home: &str) -> Address {
        Address::Folder(self.folder.homes().join(home).join("checkpoints"))
    }

    /// Where a job's `http` sources keep their logs, wherever its checkpoints move.
    pub(super) fn home_requests(&self, home: &str) -> PathBuf {
        self.folder.homes().join(home).join("requests")
    }

    /// Decides where a job's working state goes, and returns where its checkpoints go: to
    /// `unnamed`, unless it names a place.
    fn place(&self, job: &mut Job, home: &str, unnamed: Address) -> Result<Address, JobError> {
        let named = job.definition.member("state").and_then(|state| state.member("dir"));
        if let (Some(setting), Some(dir)) = (named, &job.state.dir) {
            let allowed = self.policy.confinement.check_tree(dir);
            allowed.map_err(|failure| setting.error(failure.to_string()))?;
        }
        let setting = job.checkpoints.dir.as_ref();
        let refuse = |why: String| match setting {
            Some(setting) => setting.error(why),
            None => JobError::new(format!("the place of the job's checkpoints: {why}")),
        };
        let address = match setting {
            Some(setting) => Address::parse(setting.text()?, "".as_ref())
                .map_err(|error| refuse(error.to_string()))?,
            None if unnamed == self.home_location(home) => return Ok(unnamed),
            None => unnamed,
        };
        match address {
            // A job on a server must outlast the process.
            Address::Memory { .. } => return Ok(self.home_location(home)),
            Address::S3 { .. } => {
                job.state.dir.get_or_insert_with(|| self.folder.homes().join(home).join("work"));
            }
            Address::Folder(_) => {}
        }
        self.policy.confinement.check_place(&address).map_err(|why| refuse(why.to_string()))?;
        Ok(address.canonical())
    }
}

pub(super) fn first_revision(
    definition: String,
    components: BTreeMap<String, Pin>,
    location: String,
) -> Revision {
    Revision {
        number: 1,
        created_at: now(),
        definition,
        components,
        location,
        previous: None,
        previous_savepoint: None,
        failure: None,
    }
}

fn refuse_shown_secrets(job: &Job) -> Result<(), JobError> {
    let of_nodes = job.nodes.iter().filter_map(|node| match &node.role {
        Role::Operator(settings) => Some(&settings.component),
        Role::Sink => node.settings.member("path"),
        Role::Source(_) => None,
    });
    let mut shown = of_nodes.chain(job.definition.member("name")).chain(&job.checkpoints.dir);
    match shown.find(|setting| setting.is_secret()) {
        Some(secret) => Err(secret
            .error("the server stores and shows this setting, so it cannot be a secret")
            .help("write its text into the job")),
        None => Ok(()),
    }
}
