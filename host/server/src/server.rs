//! A server from its start to its end.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rillgate_model::Failure;
use rillgate_model::settings::JobError;
use rillgate_runtime::{Compiler, RunError};
use rillgate_storage::Address;

use crate::data_folder::DataFolder;
use crate::http::{App, Listening, Tls};
use crate::jobs::{Host, Jobs};
use crate::operators::Operators;
use crate::policy::Policy;
use crate::store::Store;

const TICK: Duration = Duration::from_secs(1);

/// How long jobs may take to stop with a checkpoint when the server ends.
const STOP_PATIENCE: Duration = Duration::from_secs(30);

/// What a server is told.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The address to listen on. Port 0 picks a free one.
    pub listen: SocketAddr,
    /// The server's own folder.
    pub data: PathBuf,
    /// The folders and S3 prefixes that jobs may reach.
    pub allowed_paths: Vec<Address>,
    /// Where jobs that name no place keep their checkpoints, if not in the server's own folder.
    pub checkpoints_dir: Option<Address>,
    /// The environment variables that jobs may read.
    pub allowed_env: Vec<String>,
    /// The token, if not the one that the server keeps in its folder.
    pub token: Option<String>,
    /// The certificate for HTTPS.
    pub tls: Option<Tls>,
}

/// A server that answers requests and runs its jobs, on threads of its own.
pub struct Server {
    pub(crate) jobs: Arc<Jobs>,
    pub(crate) listening: Listening,
    token: String,
}

impl Server {
    /// Starts to listen, and resumes the jobs that ran when the server last ended.
    pub fn start(settings: &Settings) -> Result<Self, RunError> {
        let (server, ()) = Self::open(settings, false, |jobs| {
            jobs.resume();
            Ok(())
        })?;
        if settings.token.is_none() {
            let file = server.jobs.host.folder.token_file();
            tracing::info!("The token is in {}", file.display());
        }
        if settings.allowed_paths.is_empty() {
            tracing::info!("Jobs can use no files; --allow-path DIR lets them");
        }
        if settings.tls.is_none() && !settings.listen.ip().is_loopback() {
            tracing::warn!("The token crosses the network in the clear; --tls-cert prevents that");
        }
        tracing::info!("Listening on {}", server.url());
        Ok(server)
    }

    /// Takes no request before `prepare` has given it its jobs.
    pub(crate) fn open<T>(
        settings: &Settings,
        read_only: bool,
        prepare: impl FnOnce(&Jobs) -> Result<T, Failure>,
    ) -> Result<(Self, T), RunError> {
        let folder = DataFolder::open(&settings.data)?;
        let policy = Policy::new(settings, folder.root())?;
        let token = settings.token.clone().map_or_else(|| folder.token(), Ok)?;
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let error = JobError::new("a token has one or more ASCII letters, digits or signs");
            return Err(error.help("mend RILLGATE_TOKEN, or delete the file `token`").into());
        }
        let listener = TcpListener::bind(settings.listen).map_err(|error| {
            let address = settings.listen;
            Failure::permanent(format!(
                "cannot listen on {address}: {error}; --listen names another"
            ))
        })?;
        let store = Arc::new(Store::open(&folder)?);
        let compiler = Compiler::new(Some(&folder.compiled()))?;
        let operators = Operators::new(compiler, store.clone(), folder.components());
        let host = Host { folder, store, policy, operators, closing: false.into() };
        let jobs = Arc::new(Jobs::open(Arc::new(host)).map_err(Failure::from)?);
        keep_time(&jobs)?;
        let app = App::new(jobs.clone(), token.clone(), read_only);
        let prepared = prepare(&jobs)?;
        let listening = Listening::start(listener, settings.tls.as_ref(), app);
        let listening = listening.inspect_err(|_| drop(jobs.suspend(STOP_PATIENCE)))?;
        Ok((Self { jobs, listening, token }, prepared))
    }

    /// Such as `http://127.0.0.1:7420`.
    pub(crate) fn url(&self) -> &str {
        &self.listening.url
    }

    /// A link that opens the dashboard and signs in.
    pub fn dashboard_link(&self) -> String {
        let token =
            percent_encoding::utf8_percent_encode(&self.token, percent_encoding::NON_ALPHANUMERIC);
        format!("{}/#token={token}", self.url())
    }

    /// Stops every job with a checkpoint, such that it resumes at the next start.
    pub fn shut_down(self) {
        tracing::info!("Stopping all jobs with a checkpoint");
        for job in self.jobs.suspend(STOP_PATIENCE) {
            tracing::warn!(
                job,
                "It did not stop in time, and will resume from its last checkpoint"
            );
        }
        self.listening.close();
    }
}

/// Ticks until the jobs are dropped.
fn keep_time(jobs: &Arc<Jobs>) -> Result<(), Failure> {
    let jobs = Arc::downgrade(jobs);
    let tick = move || {
        while jobs.upgrade().inspect(|jobs| jobs.tick()).is_some() {
            thread::sleep(TICK);
        }
    };
    let spawned = thread::Builder::new().name("tick".to_owned()).spawn(tick);
    spawned.map(drop).map_err(|error| Failure::io("cannot start a thread", &error))
}
