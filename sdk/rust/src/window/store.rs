//! The panes of each key, as a B+ tree in state.
//!
//! The root is the key's value, and the other nodes are entries of its map. So a key with few open
//! panes is one small value in the batch's one read and write, and a key with a million is a few
//! small pages per record. This file loads and stores nodes; `tree`, `fold` and `fragments` work on
//! them.

use std::rc::Rc;

use super::Aggregate;
use super::node::{Node, NodeId, Pane, ROOT, Recent, Span};
use crate::state::Buffer;
use crate::wit::{Blobs, Lookup};
use crate::{Codec, Context, Error, Result};

/// A pane's leaf and its position there. Valid until the tree changes.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) leaf: NodeId,
    pub(super) position: usize,
}

pub(super) struct Store<A: Aggregate> {
    pub(super) aggregate: A,
    pub(super) codec: Rc<dyn Codec<A::Accumulator>>,
    roots_state: u32,
    pub(super) pages_state: u32,
    /// The roots as the call found them, with their bytes moved to the start of `bytes`.
    stored_roots: Option<Lookup>,
    /// The pages that the call has loaded, and the accumulators that it has encoded.
    pub(super) bytes: Vec<u8>,
    /// The root of each key that has been used.
    roots: Vec<Option<NodeId>>,
    /// A root comes before the other nodes of its tree.
    pub(super) nodes: Vec<Node<A::Accumulator>>,
    /// Emptied lists of panes, kept for their capacity.
    spare: Vec<Vec<Pane<A::Accumulator>>>,
    root_changes: Changes,
    page_changes: Changes,
}

/// What to tell the host about one state. Roots have no names.
#[derive(Default)]
struct Changes {
    keys: Vec<u32>,
    names: Blobs,
    values: Blobs,
    removed_keys: Vec<u32>,
    removed_names: Blobs,
}

impl Changes {
    fn clear(&mut self) {
        self.keys.clear();
        self.names.clear();
        self.values.clear();
        self.removed_keys.clear();
        self.removed_names.clear();
    }
}

/// The name of a page's map entry.
pub(super) fn page_name(page: u64) -> [u8; 8] {
    page.to_be_bytes()
}

impl<A: Aggregate> Store<A> {
    pub(super) fn new(
        aggregate: A,
        codec: Rc<dyn Codec<A::Accumulator>>,
        roots_state: u32,
        pages_state: u32,
    ) -> Self {
        Self {
            aggregate,
            codec,
            roots_state,
            pages_state,
            stored_roots: None,
            bytes: Vec::new(),
            roots: Vec::new(),
            nodes: Vec::new(),
            spare: Vec::new(),
            root_changes: Changes::default(),
            page_changes: Changes::default(),
        }
    }

    /// The root of the key at hand.
    pub(super) fn root(&mut self, cx: &Context) -> Result<NodeId> {
        let key = cx.key_index()?;
        if let Some(&Some(root)) = self.roots.get(key as usize) {
            return Ok(root);
        }
        let stored = self.stored_roots.get_or_insert_with(|| {
            let mut stored = cx.get_all_values(self.roots_state);
            self.bytes.append(&mut stored.values.data);
            self.roots.resize(stored.found.len(), None);
            stored
        });
        let page = (stored.found[key as usize] != 0).then(|| stored.values.range(key as usize));
        let root = self.push_node(key, ROOT);
        if let Some(page) = page {
            self.nodes[root].decode(&self.bytes, page)?;
        }
        self.roots[key as usize] = Some(root);
        Ok(root)
    }

    /// The child at this position of a branch.
    pub(super) fn child(
        &mut self,
        cx: &Context,
        branch: NodeId,
        position: usize,
    ) -> Result<NodeId> {
        let (key, child) = (self.nodes[branch].key, &self.nodes[branch].children[position]);
        if let Some(loaded) = child.loaded {
            return Ok(loaded);
        }
        let (page, start) = (child.page, self.bytes.len());
        self.bytes.extend_from_slice(&self.read_page(cx, key, page)?);
        let node = self.push_node(key, page);
        self.nodes[node].decode(&self.bytes, start..self.bytes.len())?;
        self.nodes[branch].children[position].loaded = Some(node);
        Ok(node)
    }

    /// An empty node on a new page of this key.
    pub(super) fn new_node(&mut self, key: u32) -> NodeId {
        let page = self.new_page(key);
        let node = self.push_node(key, page);
        self.nodes[node].changed = true;
        node
    }

    pub(super) fn new_page(&mut self, key: u32) -> u64 {
        let Some(root) = self.roots[key as usize] else {
            unreachable!("a tree is entered through its root");
        };
        let root = &mut self.nodes[root];
        root.changed = true;
        root.last_page += 1;
        root.last_page
    }

    pub(super) fn read_page(&self, cx: &Context, key: u32, page: u64) -> Result<Vec<u8>> {
        let stored =
            cx.imports.get_entries(self.pages_state, &[key], &Blobs::single(&page_name(page)));
        match stored.get(0) {
            Some(_) => Ok(stored.values.data),
            None => {
                Err(Error::new(format!("page {page} of the key's windows is not in its state")))
            }
        }
    }

    pub(super) fn remove_page(&mut self, key: u32, page: u64) {
        self.page_changes.removed_keys.push(key);
        self.page_changes.removed_names.push(&page_name(page));
    }

    pub(super) fn pane(&mut self, place: Place) -> &mut Pane<A::Accumulator> {
        &mut self.nodes[place.leaf].panes[place.position]
    }

    /// The accumulator of one record.
    pub(super) fn accumulator_of(&self, cx: &Context, input: A::Input) -> Result<A::Accumulator> {
        let mut accumulator = self.aggregate.create();
        self.aggregate.add(cx, &mut accumulator, input)?;
        Ok(accumulator)
    }

    /// Adds a record to a pane.
    pub(super) fn add(&mut self, cx: &Context, place: Place, input: A::Input) -> Result<()> {
        let span = match &mut self.nodes[place.leaf].panes[place.position].recent {
            Recent::Decoded(accumulator) => return self.aggregate.add(cx, accumulator, input),
            Recent::Encoded(span) => span.clone(),
        };
        let mut accumulator = self.decoded(Recent::Encoded(span))?;
        self.aggregate.add(cx, &mut accumulator, input)?;
        self.pane(place).recent = Recent::Decoded(accumulator);
        Ok(())
    }

    pub(super) fn decoded(&self, recent: Recent<A::Accumulator>) -> Result<A::Accumulator> {
        match recent {
            Recent::Decoded(accumulator) => Ok(accumulator),
            Recent::Encoded(Some(span)) => self.codec.decode(&self.bytes[span]),
            Recent::Encoded(None) => Ok(self.aggregate.create()),
        }
    }

    /// Encodes a pane's own accumulator, unless it is encoded already.
    pub(super) fn encoded(&mut self, place: Place) -> Result<Option<Span>> {
        let recent = &mut self.nodes[place.leaf].panes[place.position].recent;
        let span = match recent {
            Recent::Encoded(span) => return Ok(span.clone()),
            Recent::Decoded(accumulator) => {
                let start = self.bytes.len();
                self.codec.encode(accumulator, &mut self.bytes)?;
                Some(start..self.bytes.len())
            }
        };
        *recent = Recent::Encoded(span.clone());
        Ok(span)
    }

    fn push_node(&mut self, key: u32, page: u64) -> NodeId {
        self.nodes.push(Node::new(key, page, self.spare.pop().unwrap_or_default()));
        self.nodes.len() - 1
    }

    fn note_change(&mut self, node: NodeId) {
        let node = &self.nodes[node];
        let changes =
            if node.page == ROOT { &mut self.root_changes } else { &mut self.page_changes };
        let (keys, names) = if node.len() == 0 {
            (&mut changes.removed_keys, &mut changes.removed_names)
        } else {
            node.encode(&self.bytes, &mut changes.values.data);
            changes.values.end_item();
            (&mut changes.keys, &mut changes.names)
        };
        keys.push(node.key);
        if node.page != ROOT {
            names.push(&page_name(node.page));
        }
    }
}

impl<A: Aggregate> Buffer for Store<A> {
    fn flush(&mut self, cx: &Context) -> Result<()> {
        // Backwards, because settling a pane may take a page number from its root.
        for node in (0..self.nodes.len()).rev() {
            if self.nodes[node].changed {
                for position in 0..self.nodes[node].panes.len() {
                    self.settle(cx, Place { leaf: node, position })?;
                }
                self.note_change(node);
            }
        }
        let (roots, pages) = (&self.root_changes, &self.page_changes);
        if !roots.keys.is_empty() {
            cx.imports.put_values(self.roots_state, &roots.keys, &roots.values);
        }
        if !roots.removed_keys.is_empty() {
            cx.imports.clear(self.roots_state, &roots.removed_keys);
        }
        if !pages.keys.is_empty() {
            cx.imports.put_entries(self.pages_state, &pages.keys, &pages.names, &pages.values);
        }
        if !pages.removed_keys.is_empty() {
            cx.imports.remove_entries(self.pages_state, &pages.removed_keys, &pages.removed_names);
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.stored_roots = None;
        self.bytes.clear();
        self.roots.clear();
        for mut node in self.nodes.drain(..) {
            node.panes.clear();
            self.spare.push(node.panes);
        }
        self.root_changes.clear();
        self.page_changes.clear();
    }
}
