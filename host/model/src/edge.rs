//! What connects two nodes, once their components have said what they read and emit.

use serde::{Deserialize, Serialize};

use crate::InputDescription;
use crate::job::Spread;

/// One output of a node, feeding one input of a later node.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edge {
    /// The sender, as an index into the job's nodes.
    pub from: usize,
    /// An index into the sender's outputs, of which `errors` is last.
    pub output: usize,
    /// The receiver.
    pub to: usize,
    /// An index into the receiver's declared inputs.
    pub input: usize,
    /// That input as the receiver declares it.
    pub declared: InputDescription,
    /// How its records reach the receiver's subtasks.
    pub spread: Spread,
    /// Whether the sender's watermark follows event time.
    pub timed: bool,
    /// Whether it is read to its end before the receiver's other inputs.
    pub preload: bool,
}

impl Edge {
    /// The fields of its key, if it is keyed.
    pub fn key(&self) -> Option<&[String]> {
        match &self.spread {
            Spread::Keyed(fields) => Some(fields),
            _ => None,
        }
    }

    /// The fields of the key, and then the declared ones.
    pub fn fields_read(&self) -> impl Iterator<Item = &String> {
        self.key().unwrap_or_default().iter().chain(&self.declared.fields)
    }
}
