//! Finding, inserting and removing panes by their start.
//!
//! Nodes split when they are full and go when they are empty. They are never joined: panes leave in
//! order of time, so a thin node does not last.

use std::mem;

use super::Aggregate;
use super::node::{Child, Extent, NodeId, Pane};
use super::store::{Place, Store};
use crate::{Context, Result};

/// The most panes or children in a node.
const FANOUT: usize = 32;

impl<A: Aggregate> Store<A> {
    /// The pane with this start, in order to change it.
    pub(super) fn find(&mut self, cx: &Context, root: NodeId, start: i64) -> Result<Option<Place>> {
        let mut node = root;
        while !self.nodes[node].is_leaf() {
            (_, node) = self.enter(cx, node, start)?;
        }
        let leaf = &mut self.nodes[node];
        let position = leaf.position(start);
        leaf.changed |= position.is_some();
        Ok(position.map(|position| Place { leaf: node, position }))
    }

    /// The last pane that starts at or before `time`.
    pub(super) fn floor(
        &mut self,
        cx: &Context,
        node: NodeId,
        time: i64,
    ) -> Result<Option<Extent>> {
        if self.nodes[node].is_leaf() {
            let panes = &self.nodes[node].panes;
            let count = panes.partition_point(|pane| pane.extent.start <= time);
            return Ok(panes[..count].last().map(|pane| pane.extent));
        }
        for position in (0..=self.nodes[node].child_for(time)).rev() {
            let child = self.child(cx, node, position)?;
            if let Some(extent) = self.floor(cx, child, time)? {
                return Ok(Some(extent));
            }
        }
        Ok(None)
    }

    /// Adds a pane whose start no other has.
    pub(super) fn insert(
        &mut self,
        cx: &Context,
        root: NodeId,
        pane: Pane<A::Accumulator>,
    ) -> Result<()> {
        self.insert_under(cx, root, pane)?;
        if self.nodes[root].len() > FANOUT {
            let below = self.new_node(self.nodes[root].key);
            self.move_content(root, below);
            let child = self.as_child(below, 0);
            self.nodes[root].children.push(child);
            self.split(root, 0, below);
        }
        Ok(())
    }

    /// Takes out the pane with this start. Its fragments stay in state.
    pub(super) fn take(
        &mut self,
        cx: &Context,
        root: NodeId,
        start: i64,
    ) -> Result<Option<Pane<A::Accumulator>>> {
        let pane = self.take_under(cx, root, start)?;
        while self.nodes[root].children.len() == 1 {
            let only = self.child(cx, root, 0)?;
            self.move_content(only, root);
        }
        Ok(pane)
    }

    /// Removes the panes that start before `time`, and returns the start of the first that stays.
    pub(super) fn remove_before(
        &mut self,
        cx: &Context,
        root: NodeId,
        time: i64,
    ) -> Result<Option<i64>> {
        loop {
            let mut node = root;
            while !self.nodes[node].is_leaf() {
                node = self.child(cx, node, 0)?;
            }
            let start = match self.nodes[node].panes.first().map(|pane| pane.extent.start) {
                Some(start) if start < time => start,
                first => return Ok(first),
            };
            if let Some(pane) = self.take(cx, root, start)? {
                for fragment in pane.fragments {
                    self.remove_page(self.nodes[root].key, fragment.page);
                }
            }
        }
    }

    /// Steps down towards a pane that is about to change, and gives the child's position and node.
    fn enter(&mut self, cx: &Context, branch: NodeId, start: i64) -> Result<(usize, NodeId)> {
        let node = &mut self.nodes[branch];
        let position = node.child_for(start);
        node.changed |= node.children[position].summary.take().is_some();
        Ok((position, self.child(cx, branch, position)?))
    }

    fn insert_under(&mut self, cx: &Context, id: NodeId, pane: Pane<A::Accumulator>) -> Result<()> {
        let node = &mut self.nodes[id];
        if node.is_leaf() {
            node.panes.insert(node.panes_before(pane.extent.start), pane);
            node.changed = true;
            return Ok(());
        }
        let (position, child) = self.enter(cx, id, pane.extent.start)?;
        self.insert_under(cx, child, pane)?;
        if self.nodes[child].len() > FANOUT {
            self.split(id, position, child);
        }
        Ok(())
    }

    fn take_under(
        &mut self,
        cx: &Context,
        id: NodeId,
        start: i64,
    ) -> Result<Option<Pane<A::Accumulator>>> {
        let node = &mut self.nodes[id];
        if node.is_leaf() {
            node.changed = true;
            return Ok(node.position(start).map(|position| node.panes.remove(position)));
        }
        let (position, child) = self.enter(cx, id, start)?;
        let pane = self.take_under(cx, child, start)?;
        if self.nodes[child].len() == 0 {
            self.nodes[id].children.remove(position);
            self.nodes[id].changed = true;
        }
        Ok(pane)
    }

    /// Moves the later half of `full`, the child at `position`, into a new child after it.
    fn split(&mut self, branch: NodeId, position: usize, full: NodeId) {
        let sibling = self.new_node(self.nodes[full].key);
        let from = if self.nodes[full].is_leaf() {
            self.nodes[sibling].panes = self.nodes[full].panes.split_off(FANOUT / 2);
            self.nodes[sibling].panes[0].extent.start
        } else {
            self.nodes[sibling].children = self.nodes[full].children.split_off(FANOUT / 2);
            self.nodes[sibling].children[0].from
        };
        let child = self.as_child(sibling, from);
        self.nodes[branch].children.insert(position + 1, child);
        self.nodes[branch].changed = true;
    }

    /// Replaces what `to` holds with what `from` holds, which is left empty.
    fn move_content(&mut self, from: NodeId, to: NodeId) {
        self.nodes[to].panes = mem::take(&mut self.nodes[from].panes);
        self.nodes[to].children = mem::take(&mut self.nodes[from].children);
        self.nodes[from].changed = true;
        self.nodes[to].changed = true;
    }

    fn as_child(&self, node: NodeId, from: i64) -> Child {
        Child { from, page: self.nodes[node].page, summary: None, loaded: Some(node) }
    }
}
