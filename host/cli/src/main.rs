//! The `rillgate` program: it reads the command line, and words what the runtime reports.

mod client;
mod commands;
mod error;
mod job_file;
mod listen_flags;
mod signals;
mod start_flags;
mod summary;
mod terminal;
mod tls_flags;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{build, check, completions, flink, inspect, new, run, serve, test};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A stream processor for WebAssembly operators, with exactly-once results.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Check(check::Arguments),
    New(new::Arguments),
    Build(build::Arguments),
    Test(test::Arguments),
    Inspect(inspect::Arguments),
    Serve(serve::Arguments),
    #[command(subcommand)]
    Flink(flink::Command),
    #[command(flatten)]
    Client(client::Command),
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let Arguments { command } = Arguments::parse();
    if !matches!(command, Command::Serve(_)) {
        terminal::show_library_warnings();
    }
    allow_more_open_files();
    let outcome = match command {
        Command::Run(arguments) => run::execute(&arguments),
        Command::Check(arguments) => check::execute(&arguments),
        Command::New(arguments) => new::execute(&arguments),
        Command::Build(arguments) => build::execute(&arguments),
        Command::Test(arguments) => test::execute(&arguments),
        Command::Inspect(arguments) => inspect::execute(&arguments),
        Command::Serve(arguments) => serve::execute(arguments),
        Command::Flink(command) => flink::execute(&command),
        Command::Client(command) => client::execute(command),
        Command::Completions(arguments) => completions::execute(&arguments, Arguments::command()),
    };
    outcome.unwrap_or_else(|error| {
        terminal::say(error::render(&error));
        error::exit_code(&error)
    })
}

/// Each stateful subtask holds a database open, and the usual soft limit is as low as 256 files.
fn allow_more_open_files() {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    // If this is refused, a job that runs out of files says so.
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
}
