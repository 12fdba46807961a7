//! Opens a subtask's state, and brings what was stored up to the operator's version.

use rillgate_model::Failure;
use rillgate_state::{Backend, Layout, Memory, Restore};

use super::Restored;
use crate::Program;
use crate::journal::Journal;
use crate::program::LoadedOperator;
use crate::topology::Topology;
use crate::work_folder::WorkFolder;

/// How many stored values of each state the operator must show that it can read.
const SAMPLED_VALUES: usize = 100;

pub(crate) struct StateOpener<'a> {
    pub(crate) program: &'a Program,
    pub(crate) topology: &'a Topology,
    pub(crate) restored: &'a Restored,
    pub(crate) folder: &'a WorkFolder,
    pub(crate) memory: &'a Memory,
    pub(crate) journal: &'a Journal,
    pub(crate) reuse_files: bool,
}

impl StateOpener<'_> {
    pub(crate) fn open(&self, node: usize, subtask: usize) -> Result<Backend, Failure> {
        let operator = self.program.operator(node);
        let layout = Layout {
            key_groups: self.topology.key_groups,
            subtask,
            parallelism: self.topology.parallelism[node],
            states: operator
                .map(|operator| operator.description.states.clone())
                .unwrap_or_default(),
        };
        let dropped =
            self.restored.matched(node).map(|m| &m.dropped_states[..]).unwrap_or_default();
        let stored = self.restored.node(node).map(|stored| &stored.state[..]).unwrap_or_default();
        let handles: Vec<_> = stored.iter().map(|handle| handle.without(dropped)).collect();
        let restore = self
            .restored
            .snapshot()
            .filter(|_| !handles.is_empty())
            .map(|snapshot| Restore { snapshot, handles: &handles, reuse_files: self.reuse_files });
        let folder = self.folder.for_subtask(node, subtask);
        let mut backend = Backend::open(&folder, layout, self.memory, restore)?;
        if let (Some(operator), Some(handle)) = (operator, handles.first()) {
            let versions = handle.states().map(|state| (state.name.as_str(), state.version));
            self.upgrade(node, operator, &mut backend, versions)?;
        }
        Ok(backend)
    }

    fn upgrade<'a>(
        &self,
        node: usize,
        operator: &LoadedOperator,
        backend: &mut Backend,
        stored_versions: impl Iterator<Item = (&'a str, u32)>,
    ) -> Result<(), Failure> {
        // The back end is busy being read, so an instance without state does the converting.
        let (setup, log) = (operator.setup.clone(), self.journal.of_node(node));
        let converter = operator.code.component.start::<Backend>(setup, operator.limits, None, log);
        let mut converter = converter.map_err(|error| Failure::permanent(error.message))?;
        let declared = &operator.description.states;
        for (name, version) in stored_versions {
            let Some(state) = declared.iter().position(|state| state.name == name) else {
                continue;
            };
            let mut convert = |values: &_| {
                converter.migrate(state, version, values).map_err(|failure| {
                    let stored_as = self.restored.node(node).map_or("", |stored| &stored.name);
                    Failure::permanent(format!(
                        "it cannot read the stored state `{name}` of version {version}: {failure}\n\
                         Give the state a higher version and a migration from {version}, or \
                         discard it with --drop-state {stored_as}.{name}."
                    ))
                })
            };
            if version < declared[state].version {
                backend.rewrite(state, convert)?;
            } else {
                convert(&backend.sample(state, SAMPLED_VALUES)?)?;
            }
        }
        Ok(())
    }
}
