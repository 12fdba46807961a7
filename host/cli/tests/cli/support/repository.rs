//! The parts of the repository that tests build or run.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The component of the operator in a folder of the repository. It is built once per test run.
pub(crate) fn component(folder: &str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    let build = || {
        let built = rillgate_builder::build_rust(&repository(folder), None).expect("a component");
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.wasm", built.name));
        // Another test run may be reading the file.
        let draft = path.with_extension(std::process::id().to_string());
        fs::write(&draft, built.component).and_then(|()| fs::rename(draft, &path)).expect("a file");
        path
    };
    built.entry(folder.to_owned()).or_insert_with(build).clone()
}

/// Runs a Python script of the repository, which must succeed, and returns what it printed.
pub(crate) fn python(script: &str, arguments: &[&dyn AsRef<OsStr>]) -> String {
    let mut command = Command::new(repository("scripts/with-python"));
    let output = command.arg("python").arg(repository(script)).args(arguments).output();
    let output = output.expect("the script starts");
    let [out, error] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{script} failed:\n{out}{error}");
    out.into_owned()
}
