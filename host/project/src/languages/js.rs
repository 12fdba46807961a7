//! TypeScript and JavaScript, which the SDK's own script bundles and joins with an engine.

use std::fs;

use crate::tool::Tool;
use crate::{Project, ProjectError};

const GET_NODE: &str = "Install Node.js 20 or later with npm, as https://nodejs.org explains";

pub(crate) fn build(project: &Project) -> Result<Vec<u8>, ProjectError> {
    let tool = |program| Tool::new(program, &project.dir, GET_NODE);
    let component = project.scratch().join("component.wasm");
    tool("npm").args(["install", "--no-audit", "--no-fund", "--loglevel=error"]).run()?;
    tool("node")
        .arg(project.sdk().join("tools/build.js"))
        .args([&project.wit(), &project.cache, &component])
        .run()?;
    fs::read(&component).map_err(ProjectError::cannot("read", &component))
}
