//! Runs Cargo for a guest, unaffected by any Cargo that is running us.

use std::env;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::BuildError;

const TARGET: &str = "wasm32-unknown-unknown";

/// Stripping only the debug information keeps the function names, which backtraces show.
const SETTINGS: [&str; 5] = [
    "profile.release.lto=true",
    "profile.release.codegen-units=1",
    "profile.release.panic='abort'",
    "profile.release.debug=false",
    "profile.release.strip='debuginfo'",
];

/// The starts of variables that describe an outer build for the host, or turn it into Clippy.
const OUTER_VARIABLES: [&str; 7] = [
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "CLIPPY_",
    "OUT_DIR",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTFLAGS",
];

/// A Rust package on disk.
pub(crate) struct Package {
    pub(crate) name: String,
    /// Where Cargo puts this project's ordinary builds.
    pub(crate) target_dir: PathBuf,
    folder: PathBuf,
}

impl Package {
    /// The package whose manifest is in `folder`.
    pub(crate) fn find(folder: &Path) -> Result<Self, BuildError> {
        let folder = folder.canonicalize().map_err(BuildError::reading(folder))?;
        let manifest = folder.join("Cargo.toml");
        if !manifest.is_file() {
            return Err(BuildError::NoPackage(folder));
        }
        let mut command = cargo(&folder);
        command.args(["metadata", "--no-deps", "--format-version=1"]);
        let metadata = json_lines(command, &folder)?.pop().unwrap_or_default();

        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let package = packages.find(|package| path(&package["manifest_path"]) == Some(&manifest));
        let name = package.and_then(|package| package["name"].as_str());
        // A relative variable was meant for the folder where the outer Cargo started, not for ours.
        let target_dir = match env::var_os("CARGO_TARGET_DIR") {
            Some(given) => path(&metadata["workspace_root"]).map(|root| root.join(given)),
            None => path(&metadata["target_directory"]).map(Path::to_owned),
        };
        match name.zip(target_dir) {
            Some((name, target_dir)) => Ok(Self { name: name.to_owned(), target_dir, folder }),
            None => Err(BuildError::NoPackage(folder)),
        }
    }

    /// Compiles the package's library, and returns the path of the core module.
    pub(crate) fn compile(&self, target_dir: &Path) -> Result<PathBuf, BuildError> {
        if self.lacks_wasm_target() {
            return Err(BuildError::NoWasmTarget);
        }
        let mut command = cargo(&self.folder);
        command
            .args(["rustc", "--lib", "--crate-type=cdylib", "--release", "--target", TARGET])
            .args(["--package", &self.name, "--message-format=json-render-diagnostics"])
            .args(SETTINGS.iter().flat_map(|setting| ["--config", setting]))
            .args(["--config", &format!("target.{TARGET}.rustflags={}", compiler_flags())])
            .env("CARGO_TARGET_DIR", target_dir)
            .env("CARGO_BUILD_BUILD_DIR", target_dir);
        let messages = json_lines(command, &self.folder)?;

        // The package is built after all that it depends on.
        let files = messages.iter().filter_map(|message| message["filenames"].as_array()).flatten();
        let module = files.filter_map(path).rfind(|file| file.extension() == Some("wasm".as_ref()));
        module.map(Path::to_owned).ok_or_else(|| BuildError::Compile(self.folder.clone()))
    }

    /// A compiler that does not run at all is left for Cargo to report.
    fn lacks_wasm_target(&self) -> bool {
        let answer = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
            .args(["--print=target-libdir", "--target", TARGET])
            .current_dir(&self.folder)
            .output();
        answer.is_ok_and(|answer| {
            let libraries = String::from_utf8_lossy(&answer.stdout);
            answer.status.success() && !Path::new(libraries.trim_end()).is_dir()
        })
    }
}

/// Panics name their files, and a component that is passed on should not tell its builder's home.
fn compiler_flags() -> Value {
    let given = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = given.or_else(|| Some(env::home_dir()?.join(".cargo"))).unwrap_or_default();
    let registries = home.join("registry/src").read_dir().into_iter().flatten().flatten();
    let remap = |registry: DirEntry| format!("--remap-path-prefix={}=", registry.path().display());
    registries.map(remap).chain(["-Ctarget-feature=+simd128".to_owned()]).collect()
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(folder).stderr(Stdio::inherit());
    for (name, _) in env::vars_os() {
        if OUTER_VARIABLES.iter().any(|start| name.to_string_lossy().starts_with(start)) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs Cargo and reads its messages. A macro may print other lines among them.
fn json_lines(mut command: Command, folder: &Path) -> Result<Vec<Value>, BuildError> {
    let output = command.output().map_err(BuildError::NoCargo)?;
    if !output.status.success() {
        return Err(BuildError::Compile(folder.to_owned()));
    }
    let lines = output.stdout.split(|&byte| byte == b'\n');
    Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

fn path(value: &Value) -> Option<&Path> {
    value.as_str().map(Path::new)
}
