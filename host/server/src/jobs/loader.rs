//! From a definition to a program that keeps to the server's policy.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rillgate_model::job::{Job, Role};
use rillgate_model::settings::JobError;
use rillgate_runtime::{Program, Surroundings};
use rillgate_storage::Address;

use super::Definition;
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
        let mut job = self.policy.read_job(definition.parse()?)?;
        refuse_shown_secrets(&job)?;
        let checkpoints = self.place(&mut job, home).map_err(|error| job.redact_error(error))?;
        let pins = match pins {
            Some(pins) => pins.clone(),
            None => self.operators.pin(&job, &self.policy.confinement)?,
        };
        let files = pins.iter().map(|(node, pin)| (node.clone(), self.operators.file(&pin.sha256)));
        let location = checkpoints.to_string();
        let surroundings = Surroundings {
            compiler: &self.operators.compiler,
            confinement: self.policy.confinement.clone(),
            components: files.collect(),
            checkpoints: Some(checkpoints),
            requests: Some(self.home_requests(home)),
        };
        let program = Program::load(job.clone(), &surroundings).map_err(|e| job.redact_error(e))?;
        Ok((program, first_revision(definition.text.clone(), pins, location)))
    }

    /// The program of a stored revision. The policy may have changed since, and applies as it is.
    pub(super) fn load(&self, revision: &Revision, home: &str) -> Result<Program> {
        let definition = Definition::stored(&revision.definition);
        Ok(self.revise(&definition, home, Some(&revision.components))?.0)
    }

    /// The checkpoint location of a job that names none.
    pub(super) fn home_location(&self, home: &str) -> Address {
        Address::Folder(self.folder.homes().join(home).join("checkpoints"))
    }

    /// Where a job's `http` sources keep their logs, wherever its checkpoints move.
    pub(super) fn home_requests(&self, home: &str) -> PathBuf {
        self.folder.homes().join(home).join("requests")
    }

    /// Decides where a job's working state goes, and returns where its checkpoints go.
    fn place(&self, job: &mut Job, home: &str) -> Result<Address, JobError> {
        let named = job.definition.member("state").and_then(|state| state.member("dir"));
        if let (Some(setting), Some(dir)) = (named, &job.state.dir) {
            let allowed = self.policy.confinement.check_tree(dir);
            allowed.map_err(|failure| setting.error(failure.to_string()))?;
        }
        let Some(setting) = &job.checkpoints.dir else { return Ok(self.home_location(home)) };
        let address = Address::parse(setting.text()?, "".as_ref());
        let address = address.map_err(|error| setting.error(error.to_string()))?;
        match address {
            // A job on a server must outlast the process.
            Address::Memory { .. } => return Ok(self.home_location(home)),
            Address::S3 { .. } => {
                job.state.dir.get_or_insert_with(|| self.folder.homes().join(home).join("work"));
            }
            Address::Folder(_) => {}
        }
        self.policy
            .confinement
            .check_place(&address)
            .map_err(|failure| setting.error(failure.to_string()))?;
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
