//! Makes a component of a core module that was compiled for WASI preview 1.

use std::path::Path;

use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use crate::ProjectError;
use crate::embedded::WIT;

/// Embeds the operator world and the adapter that turns preview 1 into WASI 0.2.
pub(crate) fn wrap_module(path: &Path) -> Result<Vec<u8>, ProjectError> {
    let mut module = std::fs::read(path).map_err(ProjectError::cannot("read", path))?;
    let mut resolve = Resolve::default();
    let package = resolve.push_str("operator.wit", WIT);
    let wrapped = package
        .and_then(|package| resolve.select_world(&[package], Some("operator")))
        .and_then(|world| {
            embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8, false)
        })
        .and_then(|()| {
            let mut encoder = ComponentEncoder::default();
            encoder.validate(true).module(&module)?;
            let adapter = WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER;
            encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, adapter)?.encode()
        });
    wrapped.map_err(|error| {
        ProjectError::Failed(format!(
            "cannot make a component of {}: {error:#}. It may import only the operator world and \
             WASI, so look for a function that is declared and never defined",
            path.display()
        ))
    })
}
