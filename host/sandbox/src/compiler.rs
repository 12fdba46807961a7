//! Compiles each component once, however many nodes and jobs use it.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rillgate_model::job::Limits;
use rillgate_model::{Description, Failure, Setup};

use crate::{Component, LoadError, OpenError, Sandbox};

/// So many components stay in memory while no job uses them. The others are in the cache on disk.
const KEPT_UNUSED: usize = 8;

/// One serves a whole process.
pub struct Compiler {
    sandbox: Sandbox,
    /// By checksum. Who compiles holds the inner lock, so that others wait for the result.
    known: Mutex<HashMap<u128, Arc<Mutex<Weak<Code>>>>>,
    latest: Mutex<VecDeque<Arc<Code>>>,
}

/// A compiled component with the bytes that it came from.
pub struct Code {
    /// What operators start from.
    pub component: Component,
    bytes: Cow<'static, [u8]>,
}

impl Compiler {
    /// Keeps compiled code in `cache_dir`, if that is given and usable.
    pub fn new(cache_dir: Option<&Path>) -> Result<Self, Failure> {
        Sandbox::new(cache_dir).map(Self::of)
    }

    /// Compiles with `sandbox`.
    pub fn of(sandbox: Sandbox) -> Self {
        let (known, latest) = Default::default();
        Self { sandbox, known, latest }
    }

    /// Compiles a component, and checks its imports and exports.
    pub fn compile(&self, bytes: Cow<'static, [u8]>) -> Result<Arc<Code>, LoadError> {
        let slot = {
            let mut known = self.known.lock();
            known.retain(|_, slot| Arc::strong_count(slot) > 1 || slot.lock().strong_count() > 0);
            known.entry(xxhash_rust::xxh3::xxh3_128(&bytes)).or_default().clone()
        };
        let mut slot = slot.lock();
        if let Some(code) = slot.upgrade().filter(|code| code.bytes == bytes) {
            return Ok(code);
        }
        let code = Arc::new(Code { component: self.sandbox.compile(&bytes)?, bytes });
        *slot = Arc::downgrade(&code);
        let mut latest = self.latest.lock();
        latest.push_front(code.clone());
        latest.truncate(KEPT_UNUSED);
        Ok(code)
    }
}

impl Code {
    /// The component as it was given.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What the operator says of itself outside a job: with no inputs and no configuration.
    pub fn describe(&self, name: &str) -> Result<Description, OpenError> {
        let setup = Setup { node: name.to_owned(), config: "{}".to_owned(), inputs: Vec::new() };
        self.component.describe(&setup, Limits::default())
    }
}
