//! The commands that are clients of a server's API.

mod connection;
mod deploy;
mod logs;
mod news;
mod tables;

use std::path::PathBuf;
use std::process::ExitCode;

use reqwest::Method;
use rillgate_model::settings::JobError;
use rillgate_runtime::{Address, RunError};
use serde_json::{Value, json};

use self::connection::{Connection, Flags};
use crate::commands::address;
use crate::start_flags::StartFlags;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Deploy(With<deploy::Arguments>),
    /// Lists a server's jobs, or shows the nodes of one
    Jobs(With<AnyJob>),
    /// Stops a job on a server with a checkpoint
    Stop(With<Stop>),
    /// Stops a job on a server at once, without a checkpoint
    Cancel(With<Job>),
    /// Starts a job that is at rest on a server
    Start(With<Start>),
    /// Changes the parallelism of a job on a server, with its state kept
    Rescale(With<Rescale>),
    /// Returns a job to its previous revision, and the savepoint taken when that ended
    ///
    /// No output is deleted, so what the job has written since then is written again. To return to
    /// old code with today's state, deploy that code.
    Rollback(With<Job>),
    /// Takes a savepoint of a job on a server, and prints its path
    Savepoint(With<Savepoint>),
    /// Shows a job's checkpoint history, or one checkpoint per subtask
    Checkpoints(With<Checkpoints>),
    Logs(With<logs::Arguments>),
    /// Deletes a job that is at rest on a server; its output and its savepoints stay
    Delete(With<Delete>),
    /// Lists a server's uploaded operators, or uploads one
    Operators(With<Operators>),
}

#[derive(clap::Args)]
pub(crate) struct With<T: clap::Args> {
    #[command(flatten)]
    own: T,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
pub(crate) struct Job {
    /// The job's name
    name: String,
}

#[derive(clap::Args)]
pub(crate) struct AnyJob {
    /// One job's name
    name: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Stop {
    /// The job's name
    name: String,
    /// Acts as the end of input first: all windows close, and nothing is left to resume
    #[arg(long)]
    drain: bool,
}

#[derive(clap::Args)]
pub(crate) struct Start {
    /// The job's name
    name: String,
    #[command(flatten)]
    start: StartFlags,
}

#[derive(clap::Args)]
pub(crate) struct Rescale {
    /// The job's name
    name: String,
    /// The subtasks of each node that does not give its own number
    parallelism: u32,
}

#[derive(clap::Args)]
pub(crate) struct Savepoint {
    /// The job's name
    name: String,
    /// A new folder or s3://bucket/prefix, if the server is not to choose
    #[arg(value_parser = address)]
    path: Option<Address>,
}

#[derive(clap::Args)]
pub(crate) struct Checkpoints {
    /// The job's name
    name: String,
    /// One checkpoint's id
    id: Option<u64>,
    /// The most entries of the history
    #[arg(long, default_value_t = 20)]
    limit: u32,
}

#[derive(clap::Args)]
pub(crate) struct Delete {
    /// The job's name
    name: String,
    /// Deletes it even if its http sources have accepted records that it has not read
    #[arg(long)]
    discard_requests: bool,
}

#[derive(clap::Args)]
pub(crate) struct Operators {
    /// The name to upload a component under
    #[arg(requires = "component")]
    name: Option<String>,
    /// The component's file
    component: Option<PathBuf>,
}

type Outcome = Result<ExitCode, RunError>;

impl<T: clap::Args> With<T> {
    fn run(self, command: impl FnOnce(T, &Connection) -> Outcome) -> Outcome {
        command(self.own, &Connection::open(self.flags)?)
    }
}

pub(crate) fn execute(command: Command) -> Outcome {
    match command {
        Command::Deploy(with) => with.run(deploy::execute),
        Command::Jobs(with) => with.run(|AnyJob { name }, server| match name {
            Some(name) => server.show(server.get(&["jobs", &name]), tables::job),
            None => server.show(server.get(&["jobs"]), tables::jobs),
        }),
        Command::Stop(with) => with.run(|Stop { name, drain }, server| {
            change(server, &name, "stop", json!({ "drain": drain }))
        }),
        Command::Cancel(with) => {
            with.run(|job, server| change(server, &job.name, "cancel", json!({})))
        }
        Command::Start(with) => with.run(|Start { name, start }, server| {
            let request = server.request(Method::POST, &["jobs", &name, "start"]);
            news::start(server, &name, request.json(&start.for_server()), None)
        }),
        Command::Rescale(with) => with.run(|Rescale { name, parallelism }, server| {
            let request = server.request(Method::PUT, &["jobs", &name]);
            news::start(server, &name, request.query(&[("parallelism", parallelism)]), None)
        }),
        Command::Rollback(with) => with.run(|Job { name }, server| {
            let request = server.request(Method::POST, &["jobs", &name, "rollback"]);
            news::start(server, &name, request, None)
        }),
        Command::Savepoint(with) => with.run(|Savepoint { name, path }, server| {
            let options = json!({ "path": path.map(|path| path.canonical().to_string()) });
            let request = server.request(Method::POST, &["jobs", &name, "savepoints"]);
            server.show(request.json(&options), |saved| tables::text(&saved["path"]))
        }),
        Command::Checkpoints(with) => with.run(checkpoints),
        Command::Logs(with) => with.run(logs::execute),
        Command::Delete(with) => with.run(|Delete { name, discard_requests }, server| {
            let request = server.request(Method::DELETE, &["jobs", &name]);
            let request = request.query(&[("discard_requests", discard_requests)]);
            server.show(request, |_| format!("Deleted `{name}`"))
        }),
        Command::Operators(with) => with.run(operators),
    }
}

fn change(server: &Connection, name: &str, verb: &str, options: Value) -> Outcome {
    server.show(server.request(Method::POST, &["jobs", name, verb]).json(&options), tables::status)
}

fn checkpoints(Checkpoints { name, id, limit }: Checkpoints, server: &Connection) -> Outcome {
    let Some(id) = id else {
        let request = server.get(&["jobs", &name, "checkpoints"]).query(&[("limit", limit)]);
        return server.show(request, tables::history);
    };
    server.show(server.get(&["jobs", &name, "checkpoints", &id.to_string()]), tables::checkpoint)
}

fn operators(Operators { name, component }: Operators, server: &Connection) -> Outcome {
    let Some((name, path)) = name.zip(component) else {
        return server.show(server.get(&["operators"]), tables::operators);
    };
    let bytes = std::fs::read(&path)
        .map_err(|error| JobError::new(format!("cannot read {}: {error}", path.display())))?;
    server.show(server.upload(&name, bytes), |version| format!("{name}@{}", version["version"]))
}
