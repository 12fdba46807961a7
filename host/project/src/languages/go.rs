//! Go, compiled by its own toolchain.

use crate::tool::Tool;
use crate::wrap::wrap_module;
use crate::{Project, ProjectError};

const GET_GO: &str = "Install Go 1.26 or later, as https://go.dev/doc/install explains";

pub(crate) fn build(project: &Project) -> Result<Vec<u8>, ProjectError> {
    let module = project.scratch().join("module.wasm");
    Tool::new("go", &project.dir, GET_GO)
        .env("GOOS", "wasip1")
        .env("GOARCH", "wasm")
        // `-mod=mod` adds what the source imports to go.mod, which a workspace forbids.
        .env("GOWORK", "off")
        .args(["build", "-mod=mod", "-buildmode=c-shared", "-buildvcs=false", "-trimpath"])
        // The bindings' allocator uses a private function of the runtime.
        .args(["-ldflags=-checklinkname=0", "-o"])
        .arg(&module)
        .run()?;
    wrap_module(&module)
}
