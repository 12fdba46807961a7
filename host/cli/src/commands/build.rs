//! `rillgate build`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use bytesize::ByteSize;
use rillgate_builder::{BuildError, build_rust};
use rillgate_model::Failure;
use rillgate_model::settings::JobError;
use rillgate_runtime::RunError;

/// Builds a Rust operator into a component, NAME.wasm in its folder
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder with the operator's Cargo.toml
    #[arg(default_value = ".")]
    dir: PathBuf,
}

pub(crate) fn execute(Arguments { dir }: &Arguments) -> Result<ExitCode, RunError> {
    let built = build_rust(dir, None).map_err(|error| match error {
        BuildError::NoPackage(_) => RunError::from(JobError::new(error.to_string())),
        BuildError::Read { .. } if !dir.is_dir() => JobError::new(error.to_string()).into(),
        _ => Failure::permanent(error.to_string()).into(),
    })?;
    let path = dir.join(format!("{}.wasm", built.name.replace('-', "_")));
    fs::write(&path, &built.component)
        .map_err(|error| Failure::io(format!("cannot write {}", path.display()), &error))?;
    super::print(format!("Built {} ({})", path.display(), ByteSize(built.component.len() as u64)))
}
