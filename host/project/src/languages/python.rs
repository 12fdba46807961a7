//! Python, joined with an interpreter by componentize-py.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::tool::Tool;
use crate::{Project, ProjectError, embedded};

const GET_PYTHON: &str = "Install Python 3.11 or later, as https://www.python.org explains";
const COMPONENTIZE: &str = "componentize-py==0.25.1";
const CHECK_VERSION: &str = "import sys; sys.version_info >= (3, 11) or \
    sys.exit('error: python3 is too old. Install Python 3.11 or later')";

pub(crate) fn build(project: &Project) -> Result<Vec<u8>, ProjectError> {
    if !["app.py", "app/__init__.py"].iter().any(|name| project.dir.join(name).is_file()) {
        let dir = project.dir.display();
        return Err(ProjectError::Refused(format!(
            "{dir} has no app.py, where the operator belongs"
        )));
    }
    let environment = install_tools(project)?;
    let (packages, component) =
        (project.scratch().join("packages"), project.scratch().join("component.wasm"));
    tool(project, &environment.join("bin/python"))
        .arg(project.sdk().join("install_dependencies.py"))
        .arg(&packages)
        .run()?;
    tool(project, &environment.join("bin/componentize-py"))
        // Or else it would also find whatever packages the user has installed.
        .env("VIRTUAL_ENV", &environment)
        // Its own frames would bury the user's error.
        .env("RUST_BACKTRACE", "0")
        .args(["--quiet", "--world", "operator", "--wit-path"])
        .arg(project.wit())
        .args(["componentize", "rillgate._component", "--python-path", ".", "--python-path"])
        .arg(project.sdk().join("src"))
        .arg("--python-path")
        .arg(packages)
        .arg("--output")
        .arg(&component)
        .run_briefly(own_mistake)?;
    fs::read(&component).map_err(ProjectError::cannot("read", &component))
}

/// What the SDK says of the user's code, without the frames of the tools around it.
fn own_mistake(messages: &str) -> Option<&str> {
    messages.rsplit_once("BuildError: ")?.1.split("\n\n").next().map(str::trim_end)
}

/// Returns the virtual environment with componentize-py.
fn install_tools(project: &Project) -> Result<PathBuf, ProjectError> {
    let name = COMPONENTIZE.replace("==", "-");
    let (environment, lock) = (project.cache.join(&name), project.cache.join(name + ".lock"));
    // Builds may run side by side.
    let _held = fs::create_dir_all(&project.cache)
        .and_then(|()| File::create(&lock))
        .and_then(|file| file.lock().map(|()| file))
        .map_err(ProjectError::cannot("lock", &lock))?;
    let (python, finished) = (environment.join("bin/python"), environment.join(".finished"));
    if !(finished.exists() && python.exists()) {
        tool(project, "python3".as_ref()).args(["-c", CHECK_VERSION]).run()?;
        tool(project, "python3".as_ref())
            .args(["-m", "venv", "--clear"])
            .arg(&environment)
            .run()?;
        tool(project, &python)
            .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", COMPONENTIZE])
            .run()?;
        embedded::write(&finished, b"")?;
    }
    Ok(environment)
}

fn tool(project: &Project, program: &Path) -> Tool {
    Tool::new(program, &project.dir, GET_PYTHON)
}
