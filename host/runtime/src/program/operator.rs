//! Finds an operator's component, and asks it what it is.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rillgate_model::job::{Limits, Node, OperatorSettings, Spread, Upstream};
use rillgate_model::settings::{JobError, Setting};
use rillgate_model::{Description, Setup, Wiring};
use rillgate_sandbox::{Code, MAX_COMPONENT_BYTES};

use super::Surroundings;

pub(crate) struct LoadedOperator {
    pub(crate) code: Arc<Code>,
    pub(crate) is_stock: bool,
    pub(crate) setup: Setup,
    pub(crate) limits: Limits,
    pub(crate) description: Description,
}

impl LoadedOperator {
    pub(super) fn load(
        node: &Node,
        settings: &OperatorSettings,
        surroundings: &Surroundings,
        is_timed: impl Fn(&Upstream) -> bool,
    ) -> Result<Self, JobError> {
        let (code, is_stock) = find(node, &settings.component, surroundings)?;
        if is_stock {
            check_telling_setting(node, settings)?;
        }
        let inputs = node.inputs.iter().map(|input| Wiring {
            name: input.name.clone(),
            key: match &input.spread {
                Spread::Keyed(fields) => Some(fields.clone()),
                _ => None,
            },
            broadcast: input.spread == Spread::Broadcast,
            timed: input.from.iter().all(&is_timed),
        });
        let setup = settings.setup(&node.name, inputs.collect());
        let description = code.component.describe(&setup, settings.limits).map_err(|error| {
            let mut guilty = settings.config.as_ref().filter(|_| !error.setting.is_empty());
            for step in &error.setting {
                guilty = guilty.and_then(|setting| setting.member(step)).or(guilty);
            }
            guilty.map_or(&node.spot, Setting::spot).error(format!("{}: {error}", node.title()))
        })?;
        Ok(Self { code, is_stock, setup, limits: settings.limits, description })
    }
}

fn check_telling_setting(node: &Node, settings: &OperatorSettings) -> Result<(), JobError> {
    let (name, config) = (settings.component.text()?, settings.config.as_ref());
    match rillgate_stock::telling_setting(name) {
        Some(key) if config.and_then(|config| config.member(key)).is_none() => {
            let why = format!("{}: `{key}` is missing from its `config`", node.title());
            let error = config.map_or(&node.spot, Setting::spot).error(why);
            Err(error.help(format!("`{name}` takes its jq as config.{key}")))
        }
        _ => Ok(()),
    }
}

/// The component that a node's `use` stands for, and whether it is a stock operator's.
fn find(
    node: &Node,
    used: &Setting,
    surroundings: &Surroundings,
) -> Result<(Arc<Code>, bool), JobError> {
    let name = used.text()?;
    let bytes = match (surroundings.components.get(&node.name), rillgate_stock::component(name)) {
        (Some(pinned), _) => Cow::Owned(read_component(pinned, used)?),
        (None, Some(stock)) => Cow::Borrowed(stock),
        (None, None) if OperatorSettings::is_file(name) => {
            Cow::Owned(read_component(&used.path()?, used)?)
        }
        (None, None) => {
            let error = format!("there is no stock operator `{name}`; a file is ./NAME.wasm");
            return Err(used.error(error).suggest(name, rillgate_stock::names()));
        }
    };
    let is_stock = matches!(bytes, Cow::Borrowed(_));
    let code = surroundings.compiler.compile(bytes);
    Ok((code.map_err(|error| used.error(format!("{name}: {error}")))?, is_stock))
}

/// Reads the component at `path`, for which the setting `used` stands.
pub fn read_component(path: &Path, used: &Setting) -> Result<Vec<u8>, JobError> {
    let read = || {
        let mut bytes = Vec::new();
        // One byte more than the limit lets the sandbox see that it is passed.
        let most = MAX_COMPONENT_BYTES as u64 + 1;
        std::fs::File::open(path)?.take(most).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|error| {
        let folder = path.parent().unwrap_or(path).display();
        used.error(format!("cannot read the component {}: {error}", path.display()))
            .help(format!("`rillgate build {folder}` makes it, if its source is there"))
    })
}
