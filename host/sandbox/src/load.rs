//! From bytes to a compiled component that is known to fit the operator world.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use rillgate_model::Failure;
use wasmtime::component::Linker;
use wasmtime::{Cache, CacheConfig, Config, Engine, ProfilingStrategy, WasmBacktraceDetails};

use crate::Component;
use crate::fault::size;
use crate::guest::{self, Host, KEPT_FRAMES, Linked};
use crate::log::printable;
use crate::ticker::Ticker;

/// The size of the largest component.
pub const MAX_COMPONENT_BYTES: usize = 256 << 20;

/// How much of its thread's stack a guest may use.
const STACK_BYTES: usize = 512 << 10;

const WORLD_PACKAGE: &str = "rillgate:operator/";
const HANDLER: &str = "rillgate:operator/handler@1.0.0";
const WASI_PACKAGES: [&str; 6] =
    ["wasi:cli/", "wasi:clocks/", "wasi:filesystem/", "wasi:io/", "wasi:random/", "wasi:sockets/"];

/// Compiles components. One serves a whole process, and its clones share everything.
#[derive(Clone)]
pub struct Sandbox {
    linker: Arc<Linker<Host>>,
    ticker: Arc<Ticker>,
}

/// Why some bytes cannot be an operator. A message reads on from the file's name and a colon.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// There are no bytes.
    #[error("it is empty. Build the operator again with `rillgate build`")]
    Empty,
    /// There are this many bytes, more than [`MAX_COMPONENT_BYTES`].
    #[error("it has {}, and a component may have {}", size(*.0), size(MAX_COMPONENT_BYTES))]
    TooLarge(usize),
    /// The bytes do not start as WebAssembly does.
    #[error("it is not WebAssembly. Name the .wasm file that `rillgate build` writes")]
    NotWasm,
    /// It is WebAssembly, but no component.
    #[error(
        "it is a core WebAssembly module, not a component. Build the operator with `rillgate build`"
    )]
    CoreModule,
    /// It is damaged, or uses a feature of WebAssembly that is not enabled.
    #[error("it is not a valid component: {0}")]
    Invalid(String),
    /// It was built against this other major version of the world.
    #[error(
        "it was built for version {0} of the operator world, and this Rillgate runs version 1. \
         Build it again with this Rillgate's SDK"
    )]
    WorldVersion(String),
    /// It lacks this export.
    #[error("it is not a Rillgate operator: it does not export `{0}`")]
    MissingExport(String),
    /// It has this import, which no operator gets.
    #[error(
        "it imports `{0}`, which the sandbox does not offer. An operator may import only the \
         operator world and the basic interfaces of WASI 0.2"
    )]
    ForbiddenImport(String),
    /// An import of an offered package is unknown, or has another type.
    #[error("its imports do not match this Rillgate's, so it may need a newer one: {0}")]
    Mismatch(String),
}

impl Sandbox {
    /// Keeps compiled code in `cache_dir`, if that is given and usable.
    pub fn new(cache_dir: Option<&Path>) -> Result<Self, Failure> {
        Self::with_stack(cache_dir, STACK_BYTES)
    }

    /// As [`Self::new`], for threads that can spare a guest only `stack_bytes`.
    pub fn with_stack(cache_dir: Option<&Path>, stack_bytes: usize) -> Result<Self, Failure> {
        Self::start(cache_dir.and_then(open_cache), stack_bytes)
            .map_err(|error| Failure::permanent(format!("cannot start Wasmtime: {error:#}")))
    }

    fn start(cache: Option<Cache>, stack_bytes: usize) -> wasmtime::Result<Self> {
        let mut config = Config::new();
        config
            .cache(cache)
            .epoch_interruption(true)
            .max_wasm_stack(stack_bytes)
            .wasm_backtrace_details(WasmBacktraceDetails::Disable)
            .wasm_backtrace_max_frames(NonZeroUsize::new(KEPT_FRAMES));
        if std::env::var_os("RILLGATE_PERF_MAP").is_some() {
            config.profiler(ProfilingStrategy::PerfMap);
        }
        let engine = Engine::new(&config)?;
        let linker = Arc::new(guest::linker(&engine)?);
        Ok(Self { linker, ticker: Arc::new(Ticker::start(engine)?) })
    }

    /// Compiles a component, and checks its imports and exports. None of its code runs.
    pub fn compile(&self, bytes: &[u8]) -> Result<Component, LoadError> {
        check_header(bytes)?;
        let explain = |error: wasmtime::Error| printable(&format!("{error:#}"));
        let compiled = wasmtime::component::Component::from_binary(self.linker.engine(), bytes)
            .map_err(|error| LoadError::Invalid(explain(error)))?;

        let shape = compiled.component_type();
        let imports = || shape.imports(compiled.engine()).map(|(name, _)| name);
        let exports = shape.exports(compiled.engine()).map(|(name, _)| name);
        if let Some(version) = imports().chain(exports).find_map(foreign_version) {
            return Err(LoadError::WorldVersion(printable(version)));
        }
        let handler = compiled
            .get_export_index(None, HANDLER)
            .ok_or_else(|| LoadError::MissingExport(HANDLER.to_owned()))?;
        let function = |name| {
            let index = compiled.get_export_index(Some(&handler), name);
            index.ok_or_else(|| LoadError::MissingExport(format!("{HANDLER}#{name}")))
        };
        let (open, process) = (function("open")?, function("process")?);
        let (fire, migrate) = (function("fire")?, function("migrate")?);

        // Linking decides, because an import of nothing but types needs no offer.
        let instances = self.linker.instantiate_pre(&compiled).map_err(|error| {
            match imports().find(|name| !is_offered(name)) {
                Some(name) => LoadError::ForbiddenImport(printable(name)),
                None => LoadError::Mismatch(explain(error)),
            }
        })?;
        let ticker = self.ticker.clone();
        Ok(Component::new(Linked { instances, open, process, fire, migrate, ticker }))
    }
}

fn open_cache(folder: &Path) -> Option<Cache> {
    let mut config = CacheConfig::new();
    config.with_directory(std::path::absolute(folder).ok()?);
    Cache::new(config).ok()
}

fn check_header(bytes: &[u8]) -> Result<(), LoadError> {
    match bytes {
        [] => Err(LoadError::Empty),
        _ if bytes.len() > MAX_COMPONENT_BYTES => Err(LoadError::TooLarge(bytes.len())),
        _ if bytes.starts_with(b"\0asm\x01\0\0\0") => Err(LoadError::CoreModule),
        _ if bytes.starts_with(b"\0asm") => Ok(()),
        _ => Err(LoadError::NotWasm),
    }
}

/// The version of an interface of the operator world, unless it is version 1.
fn foreign_version(interface: &str) -> Option<&str> {
    let (_, version) = interface.strip_prefix(WORLD_PACKAGE)?.split_once('@')?;
    (!version.starts_with("1.")).then_some(version)
}

fn is_offered(import: &str) -> bool {
    let wasi = WASI_PACKAGES.iter().any(|package| import.starts_with(package));
    import.starts_with(WORLD_PACKAGE) || (wasi && import.contains("@0.2."))
}
