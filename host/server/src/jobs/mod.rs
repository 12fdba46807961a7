//! The server's jobs.
//!
//! A [`Job`] that is not at rest has a driver: the thread that runs it. Requests take turns to
//! change a job. Each writes what it wants into the job's record, durably, and then starts the
//! driver, so a crash at any point leaves the old order or the new one.

mod changes;
mod definition;
mod driver;
mod job;
mod loader;
mod nodes;
mod recorder;
mod snapshots;
mod sources;
mod upgrade;
mod view;

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

pub(crate) use changes::StartOptions;
pub(crate) use definition::Definition;
pub(crate) use job::Job;
pub(crate) use loader::Host;
pub(crate) use nodes::KeyView;
use parking_lot::{RwLock, RwLockUpgradableReadGuard};
pub(crate) use recorder::Recorder;
use rillgate_model::settings::nearest;
use rillgate_runtime::Program;
use rillgate_storage::Address;
pub(crate) use snapshots::SnapshotView;
pub(crate) use view::{JobSummary, JobView};

use crate::data_folder::random_name;
use crate::now;
use crate::problem::{Problem, Result};
use crate::store::{JobRecord, Launch, Revision, Status};

const MAX_JOBS: usize = 1000;

/// Keeps other jobs from being added.
type Unlisted<'a> = RwLockUpgradableReadGuard<'a, BTreeMap<String, Arc<Job>>>;

pub(crate) struct Jobs {
    pub(crate) host: Arc<Host>,
    by_name: RwLock<BTreeMap<String, Arc<Job>>>,
}

impl Jobs {
    /// The stored jobs. None of them runs yet.
    pub(crate) fn open(host: Arc<Host>) -> Result<Self> {
        let mut by_name = BTreeMap::new();
        for (id, name, record) in host.store.jobs()? {
            by_name.insert(name.clone(), Job::open(host.clone(), id, name, record)?);
        }
        host.operators.collect()?;
        Ok(Self { host, by_name: RwLock::new(by_name) })
    }

    /// Starts the jobs that ran when the server last ended.
    pub(crate) fn resume(&self) {
        self.all().iter().for_each(Job::resume);
    }

    pub(crate) fn all(&self) -> Vec<Arc<Job>> {
        self.by_name.read().values().cloned().collect()
    }

    pub(crate) fn get(&self, name: &str) -> Result<Arc<Job>> {
        let jobs = self.by_name.read();
        jobs.get(name).cloned().ok_or_else(|| {
            let problem = Problem::not_found(format!("there is no job `{name}`"));
            match nearest(name, jobs.keys().map(String::as_str)) {
                Some(near) => problem.help(format!("did you mean `{near}`?")),
                None => problem,
            }
        })
    }

    /// Finds what would keep a new job from starting.
    pub(crate) fn check_new(&self, definition: &Definition, options: &StartOptions) -> Result<()> {
        let _files = self.host.operators.keep_files();
        let (program, revision) = self.host.revise(definition, &new_home()?, None)?;
        self.check_room(&program.job().name, &revision)?;
        driver::check(&program, &options.launch(&self.host, None)?)
    }

    /// Returns once the job runs or has ended. One that is refused is not kept.
    pub(crate) fn deploy(
        &self,
        definition: &Definition,
        options: &StartOptions,
    ) -> Result<Arc<Job>> {
        let files = self.host.operators.keep_files();
        let home = new_home()?;
        let (program, revision) = self.host.revise(definition, &home, None)?;
        let launch = options.launch(&self.host, None)?;
        let (job, unlisted) = self.add(&program, home, &revision, Some(launch))?;
        drop(files);
        let turn = job.take_turn()?;
        list(unlisted, &job);
        if let Err(problem) = job.drive_until_begun(program) {
            self.remove(&job, turn)?;
            return Err(problem);
        }
        drop(turn);
        Ok(job)
    }

    /// Adds a job that the caller runs itself.
    pub(crate) fn adopt(&self, program: &Program) -> Result<Arc<Job>> {
        let definition = &program.job().definition.spot().document.text;
        let location = program.job().redact(&program.checkpoints().to_string());
        let revision = loader::first_revision(definition.clone(), BTreeMap::new(), location);
        let (job, unlisted) = self.add(program, new_home()?, &revision, None)?;
        job.note_tokens(revision.number, Some(program.job()));
        list(unlisted, &job);
        Ok(job)
    }

    pub(crate) fn delete(&self, name: &str, discard_requests: bool) -> Result<()> {
        let job = self.get(name)?;
        let turn = job.take_turn()?;
        let status = job.status();
        if !status.is_at_rest() {
            let problem = Problem::conflict(format!("`{name}` is {}", status.word()));
            return Err(problem.help("stop or cancel it first"));
        }
        if !discard_requests {
            job.check_all_read()?;
        }
        self.remove(&job, turn)
    }

    /// Call it about once a second.
    pub(crate) fn tick(&self) {
        self.all().iter().for_each(|job| job.tick());
    }

    /// Stops every job with a checkpoint, such that it resumes at the next start. Returns the
    /// names of those that have not stopped within `patience`.
    pub(crate) fn suspend(&self, patience: Duration) -> Vec<String> {
        self.host.closing.store(true, Ordering::SeqCst);
        let (jobs, deadline) = (self.all(), Instant::now() + patience);
        jobs.iter().for_each(|job| job.ask_to_pause());
        let late = jobs.iter().filter(|job| !job.await_quiet_until(deadline));
        late.map(|job| job.name.clone()).collect()
    }

    /// Refuses a revision of `name` whose checkpoints would mingle with another job's.
    fn check_location(&self, name: &str, revision: &Revision) -> Result<()> {
        check_location(&self.by_name.read(), name, revision)
    }

    fn check_room(&self, name: &str, revision: &Revision) -> Result<()> {
        check_room(&self.by_name.read(), name, revision)
    }

    /// Stores a job, which no request finds until it is [listed](list).
    fn add(
        &self,
        program: &Program,
        home: String,
        revision: &Revision,
        launch: Option<Launch>,
    ) -> Result<(Arc<Job>, Unlisted<'_>)> {
        let name = &program.job().name;
        // Readers go on meanwhile, and wait for no disk.
        let jobs = self.by_name.upgradable_read();
        check_room(&jobs, name, revision)?;
        let record = JobRecord {
            home,
            created_at: now(),
            revision: revision.number,
            status: Status::Running,
            status_since: now(),
            launch,
            begun_savepoint: None,
            restarts: 0,
            last_failure: None,
            figures: Default::default(),
        };
        let id = self.host.store.add_job(name, &record, revision)?;
        Ok((Job::open(self.host.clone(), id, name.clone(), record)?, jobs))
    }

    fn remove(&self, job: &Job, mut is_deleted: job::Turn) -> Result<()> {
        job.note_error(job.settle_begun_savepoint());
        let automatic = job.savepoints()?.into_iter().filter(|kept| kept.record.automatic);
        job.note_error(job.discard_unneeded(automatic));
        self.host.store.delete_job(job.id)?;
        *is_deleted = true;
        self.by_name.write().remove(&job.name);
        let home = self.host.folder.homes().join(&job.home);
        if home.exists()
            && let Err(error) = fs::remove_dir_all(&home)
        {
            tracing::warn!("cannot delete {}: {error}", home.display());
        }
        self.host.operators.collect()
    }
}

fn list(jobs: Unlisted, job: &Arc<Job>) {
    RwLockUpgradableReadGuard::upgrade(jobs).insert(job.name.clone(), job.clone());
}

fn new_home() -> Result<String> {
    random_name::<8>().map_err(|error| Problem::internal(format!("no random numbers: {error}")))
}

fn check_room(jobs: &BTreeMap<String, Arc<Job>>, name: &str, revision: &Revision) -> Result<()> {
    if jobs.contains_key(name) {
        let problem = Problem::conflict(format!("there is a job `{name}` already"));
        return Err(problem.help("upgrade it with PUT, or give this one another name"));
    }
    if jobs.len() >= MAX_JOBS {
        let problem = Problem::conflict(format!("the server has {MAX_JOBS} jobs, its limit"));
        return Err(problem.help("delete some that have ended"));
    }
    check_location(jobs, name, revision)
}

fn check_location(jobs: &BTreeMap<String, Arc<Job>>, name: &str, new: &Revision) -> Result<()> {
    let is_taken = |job: &&Arc<Job>| job.name != name && job.revision().location == new.location;
    let Some(owner) = jobs.values().find(is_taken) else { return Ok(()) };
    let problem =
        Problem::conflict(format!("{} holds the checkpoints of `{}`", new.location, owner.name));
    Err(problem.help("give each job its own `checkpoints.dir`, or none"))
}

/// Reads an address that the server has written itself.
fn stored_address(text: &str) -> Result<Address> {
    Ok(Address::parse(text, "".as_ref())?)
}
