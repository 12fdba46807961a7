//! `rillgate build`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bytesize::ByteSize;
use rillgate_model::Failure;
use rillgate_model::settings::JobError;
use rillgate_project::{Project, ProjectError};
use rillgate_runtime::RunError;

use crate::terminal;

/// Builds an operator in any language into a component, NAME.wasm in its folder
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The operator's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub(crate) fn execute(Arguments { dir }: &Arguments) -> Result<ExitCode, RunError> {
    let path = build(&open(dir)?, dir)?;
    let size = ByteSize(path.metadata().map_or(0, |file| file.len()));
    super::print(format!("Built {} ({size})", path.display()))
}

pub(super) fn open(dir: &Path) -> Result<Project, RunError> {
    Project::open(dir, super::cache_folder("tools")).map_err(explain)
}

/// Returns the component's path within `dir`, which names the project's folder.
pub(super) fn build(project: &Project, dir: &Path) -> Result<PathBuf, RunError> {
    terminal::say(format!("Building {}", project.name()));
    project.build().map(|name| dir.join(name)).map_err(explain)
}

pub(super) fn explain(error: ProjectError) -> RunError {
    match error {
        ProjectError::Refused(why) => JobError::new(why).into(),
        ProjectError::Failed(why) => Failure::permanent(why).into(),
    }
}
