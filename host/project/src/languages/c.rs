//! C, compiled by Zig.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::tool::Tool;
use crate::wrap::wrap_module;
use crate::{Project, ProjectError};

const GET_ZIG: &str = "Install Zig 0.15, as https://ziglang.org/download explains";

/// Zig turns `assert` off when it optimizes, unless told otherwise.
const FLAGS: [&str; 5] = [
    "--target=wasm32-wasi",
    "-mexec-model=reactor",
    "-O2",
    "-UNDEBUG",
    "-Wl,-z,stack-size=1048576",
];

/// The project's own flags, one a line. Editors read this file too.
const FLAGS_FILE: &str = "compile_flags.txt";

pub(crate) fn build(project: &Project) -> Result<Vec<u8>, ProjectError> {
    let (sdk, module) = (project.sdk(), project.scratch().join("module.wasm"));
    let (include, bindings) = (sdk.join("include"), sdk.join("bindings"));
    let mut zig = Tool::new("zig", &project.dir, GET_ZIG).arg("cc").args(FLAGS);
    zig = zig.args(own_flags(&project.dir)?).arg("-I").arg(include).arg("-I").arg(&bindings);
    for folder in [project.dir.clone(), project.dir.join("src"), sdk.join("src"), bindings] {
        let sources = sources_in(&folder).map_err(ProjectError::cannot("read", &folder))?;
        // Short paths keep the messages of the compiler and of `assert` short.
        zig = zig.args(sources.iter().map(|path| path.strip_prefix(&project.dir).unwrap_or(path)));
    }
    zig.arg("-o").arg(&module).run()?;
    wrap_module(&module)
}

fn own_flags(dir: &Path) -> Result<Vec<String>, ProjectError> {
    let path = dir.join(FLAGS_FILE);
    let text = or_empty(fs::read_to_string(&path)).map_err(ProjectError::cannot("read", &path))?;
    Ok(text.lines().map(str::trim).filter(|flag| !flag.is_empty()).map(str::to_owned).collect())
}

/// Sorted, so that the same sources give the same module.
fn sources_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = or_empty(paths)?;
    paths.retain(|path| path.extension() == Some("c".as_ref()) && path.is_file());
    paths.sort();
    Ok(paths)
}

fn or_empty<T: Default>(read: io::Result<T>) -> io::Result<T> {
    match read {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        read => read,
    }
}
