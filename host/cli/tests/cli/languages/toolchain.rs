//! `rillgate` with the compilers of all languages at hand.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use crate::recovery::rig::between;
use crate::support::{COMPILER, Ended, Process, repository};

/// Runs a command in `folder`, in the environment of the tests.
pub(super) fn with_compilers(folder: &Path, arguments: &[&str]) -> Ended {
    let mut command = Command::new(repository("scripts/with-zig"));
    command.arg(env!("CARGO_BIN_EXE_rillgate")).args(arguments).current_dir(folder);
    Process::spawn(command).wait()
}

/// The component of the operator in a folder of the repository. It is built once per test run.
pub(crate) fn built(folder: &str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<String, Arc<OnceLock<PathBuf>>>> = Mutex::new(BTreeMap::new());
    let slot = BUILT.lock().unwrap().entry(folder.to_owned()).or_default().clone();
    let build = || {
        let folder = repository(folder);
        let ended = with_compilers(&folder, &["build"]);
        let component = folder.join(between(&ended.exits(0).stdout, "Built ", " (").unwrap());
        // The tests that wait for it would otherwise each compile it, side by side.
        COMPILER.compile(fs::read(&component).unwrap().into()).unwrap();
        component
    };
    slot.get_or_init(build).clone()
}
