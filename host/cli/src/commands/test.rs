//! `rillgate test`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rillgate_model::settings::{Document, JobError};
use rillgate_project::cases::{self, Case};
use rillgate_runtime::{Compiler, RunError};

use super::build;
use crate::error;
use crate::summary::count;

/// Builds an operator, and runs its test cases in the real host
///
/// Each case runs twice: as it is written, and with a checkpoint restored between any two steps.
///
/// Exit status: 0 all passed; 1 a case or the build failed; 2 there is no case, or a bad one.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The operator's folder
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// A case file, or a folder of them; may be repeated [default: DIR/tests]
    #[arg(long, value_name = "PATH")]
    cases: Vec<PathBuf>,

    /// Tests this component or stock operator, and builds nothing
    #[arg(long, value_name = "FILE")]
    component: Option<PathBuf>,
}

pub(crate) fn execute(arguments: &Arguments) -> Result<ExitCode, RunError> {
    if arguments.dir.is_file() && arguments.dir.parent().is_some_and(|it| it.ends_with("tests")) {
        let error = JobError::new(format!("{} is no operator's folder", arguments.dir.display()));
        return Err(error
            .help("to run one case, name the folder, and the case with --cases")
            .into());
    }
    let project = arguments.component.is_none().then(|| build::open(&arguments.dir)).transpose()?;
    let usual = [arguments.dir.join("tests")];
    let places = if arguments.cases.is_empty() { &usual[..] } else { &arguments.cases };
    let mut all = Vec::new();
    for place in places {
        let files = cases::find(place).map_err(|error| unreadable(place, &error))?;
        if files.is_empty() {
            let error = JobError::new(format!("{} holds no case", place.display()));
            return Err(error.help("a case is a .toml or .json file of steps").into());
        }
        for file in files {
            all.push((read(&file)?, file));
        }
    }
    let built = project.map(|project| build::build(&project, &arguments.dir)).transpose()?;
    let component = built.or(arguments.component.clone()).unwrap_or_default();
    let component = component.to_string_lossy();
    let compiler = Compiler::new(super::cache_folder("components").as_deref())?;
    let mut failed = 0;
    for (case, file) in &all {
        let file = file.display();
        super::print(match case.run(&component, &compiler) {
            Ok(()) => format!("ok      {file}"),
            Err(difference) => {
                failed += 1;
                format!("FAILED  {file}\n{}", error::render(&difference.into()))
            }
        })?;
    }
    super::print(format!("{} passed, {failed} failed", count(all.len() as u64 - failed, "case")))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The case has no folder of its own, so that the component's path is relative to the current one.
fn read(file: &Path) -> Result<Case, JobError> {
    let bytes = fs::read(file).map_err(|error| unreadable(file, &error))?;
    Case::read(Document::decode(&file.to_string_lossy(), &bytes, PathBuf::new())?)
}

fn unreadable(path: &Path, error: &std::io::Error) -> JobError {
    JobError::new(format!("cannot read {}: {error}", path.display()))
}
