//! Why a build gave no component.

use std::io;
use std::path::{Path, PathBuf};

/// Why a build gave no component.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// Cargo is not installed.
    #[error("cannot run `cargo`: {0}. Install Rust, as https://rustup.rs explains")]
    NoCargo(io::Error),
    /// Rust's standard library for WebAssembly is not installed.
    #[error(
        "Rust cannot compile to WebAssembly yet. Run `rustup target add wasm32-unknown-unknown`"
    )]
    NoWasmTarget,
    /// The folder holds no package.
    #[error("{0} holds no Rust package. Name the folder with the operator's Cargo.toml")]
    NoPackage(PathBuf),
    /// Cargo failed, and has said why on standard error.
    #[error("Cargo could not build {0}; its messages are above")]
    Compile(PathBuf),
    /// The compiled module cannot become a component.
    #[error(
        "cannot make a component of `{package}`: {cause}. It may import only what its WIT world \
         declares, so look for a dependency that expects JavaScript or a C library"
    )]
    Wrap {
        /// The package's name.
        package: String,
        /// What the encoder said.
        cause: String,
    },
    /// A file or folder cannot be read.
    #[error("cannot read {path}: {error}")]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
}

impl BuildError {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Read { path: path.to_owned(), error }
    }
}
