//! Builds an operator's source into a WebAssembly component.
//!
//! `rillgate build`, the build script of the stock operators and the tests all come through here,
//! so every component is compiled with the same settings.

mod cargo;
mod error;

use std::path::Path;

use wit_component::ComponentEncoder;

use crate::cargo::Package;
pub use crate::error::BuildError;

/// A finished component.
#[derive(Debug, Clone)]
pub struct Built {
    /// The name of its package.
    pub name: String,
    /// What its `.wasm` file holds.
    pub component: Vec<u8>,
}

/// Builds the library of the Rust package in `crate_dir`. Cargo's progress and the compiler's
/// messages go to standard error.
///
/// `target_dir` defaults to `guests` within the project's own target folder. That folder has its
/// own lock, so a build script may call this while the outer Cargo waits.
pub fn build_rust(crate_dir: &Path, target_dir: Option<&Path>) -> Result<Built, BuildError> {
    let package = Package::find(crate_dir)?;
    let target_dir = match target_dir {
        Some(given) => std::path::absolute(given).map_err(BuildError::reading(given))?,
        None => package.target_dir.join("guests"),
    };
    let module_path = package.compile(&target_dir)?;
    let module = std::fs::read(&module_path).map_err(BuildError::reading(&module_path))?;
    let component = ComponentEncoder::default()
        .validate(true)
        .module(&module)
        .and_then(|encoder| encoder.encode())
        .map_err(|error| BuildError::Wrap {
            package: package.name.clone(),
            cause: format!("{error:#}"),
        })?;
    Ok(Built { name: package.name, component })
}
