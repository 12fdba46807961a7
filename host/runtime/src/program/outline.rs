//! What loading has found out about a program, for another engine that is to run it.

use rillgate_connectors::Needs;
use rillgate_model::{Edge, Wiring};
use rillgate_sandbox::Code;

use super::{Behavior, Program};

/// What one node needs besides its settings.
pub enum Outline<'a> {
    /// What the job needs from this source, at any parallelism.
    Source(Needs),
    /// An operator.
    Operator {
        /// Its component.
        code: &'a Code,
        /// How its inputs are connected.
        inputs: &'a [Wiring],
    },
    /// A sink.
    Sink {
        /// Whether all its inputs come straight from sources of plain lines.
        text_input: bool,
    },
}

impl Program {
    /// Its edges, in the order of their receivers.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// One of the job's nodes.
    pub fn outline(&self, node: usize) -> Outline<'_> {
        match &self.behaviors[node] {
            Behavior::Source(_) => Outline::Source(self.needs(node, 1)),
            Behavior::Operator(operator) => {
                Outline::Operator { code: &operator.code, inputs: &operator.setup.inputs }
            }
            Behavior::Sink(_) => Outline::Sink { text_input: self.has_text_input(self.node(node)) },
        }
    }
}
