//! Finds an operator's component, and asks it what it is.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rillgate_model::job::{Limits, Node, OperatorSettings, Spread, Upstream};
use rillgate_model::settings::{JobError, Setting};
use rillgate_model::{Description, Setup, Wiring};
use rillgate_sandbox::{Component, MAX_COMPONENT_BYTES, Sandbox};

/// A compiled component with the bytes that it came from.
pub(crate) struct Code {
    pub(crate) component: Component,
    pub(crate) bytes: Cow<'static, [u8]>,
    pub(crate) is_stock: bool,
}

pub(crate) struct LoadedOperator {
    pub(crate) code: Arc<Code>,
    pub(crate) setup: Setup,
    pub(crate) limits: Limits,
    pub(crate) description: Description,
}

impl LoadedOperator {
    pub(super) fn load(
        node: &Node,
        settings: &OperatorSettings,
        components: &mut Components,
        is_timed: impl Fn(&Upstream) -> bool,
    ) -> Result<Self, JobError> {
        let code = components.get(&settings.component)?;
        let inputs = node.inputs.iter().map(|input| Wiring {
            name: input.name.clone(),
            key: match &input.spread {
                Spread::Keyed(fields) => Some(fields.clone()),
                _ => None,
            },
            broadcast: input.spread == Spread::Broadcast,
            timed: input.from.iter().all(&is_timed),
        });
        let config = settings.config.as_ref();
        let setup = Setup {
            node: node.name.clone(),
            config: config.map_or_else(|| "{}".to_owned(), |config| config.to_json().to_string()),
            inputs: inputs.collect(),
        };
        let description = code.component.describe(&setup, settings.limits).map_err(|error| {
            let mut guilty = config.filter(|_| !error.setting.is_empty());
            for step in &error.setting {
                guilty = guilty.and_then(|setting| setting.member(step)).or(guilty);
            }
            guilty.map_or(&node.spot, Setting::spot).error(format!("{}: {error}", node.title()))
        })?;
        Ok(Self { code, setup, limits: settings.limits, description })
    }
}

/// Compiles each component of a job once.
pub(crate) struct Components<'a> {
    sandbox: &'a Sandbox,
    by_checksum: HashMap<u128, Arc<Code>>,
}

impl<'a> Components<'a> {
    pub(super) fn new(sandbox: &'a Sandbox) -> Self {
        Self { sandbox, by_checksum: HashMap::new() }
    }

    fn get(&mut self, setting: &Setting) -> Result<Arc<Code>, JobError> {
        let name = setting.text()?;
        let bytes = match rillgate_stock::component(name) {
            Some(bytes) => Cow::Borrowed(bytes),
            None if name.contains(['/', '.']) => Cow::Owned(read_component(setting)?),
            None => {
                let error = format!("there is no stock operator `{name}`; a file is ./NAME.wasm");
                return Err(setting.error(error).suggest(name, rillgate_stock::names()));
            }
        };
        let checksum = xxhash_rust::xxh3::xxh3_128(&bytes);
        if let Some(code) = self.by_checksum.get(&checksum) {
            return Ok(code.clone());
        }
        let component = self.sandbox.compile(&bytes);
        let component = component.map_err(|error| setting.error(format!("{name}: {error}")))?;
        let code = Arc::new(Code { component, is_stock: matches!(bytes, Cow::Borrowed(_)), bytes });
        self.by_checksum.insert(checksum, code.clone());
        Ok(code)
    }
}

fn read_component(setting: &Setting) -> Result<Vec<u8>, JobError> {
    let read = |path: &Path| {
        let mut bytes = Vec::new();
        // One byte more than the limit lets the sandbox see that it is passed.
        let most = MAX_COMPONENT_BYTES as u64 + 1;
        std::fs::File::open(path)?.take(most).read_to_end(&mut bytes).map(|_| bytes)
    };
    let path = setting.path()?;
    read(&path).map_err(|error| {
        setting
            .error(format!("cannot read the component {}: {error}", path.display()))
            .help("`rillgate build DIR` makes a component from an operator's source")
    })
}
