//! Merging the panes of a window.
//!
//! A branch remembers the merge of each child that lay wholly inside a window. So the next window
//! merges a few dozen accumulators, even where thousands of windows overlap. A merge that
//! outgrows `INLINE_BYTES` is not remembered, and each window then reads all its panes.

use std::ops::Range;

use super::Aggregate;
use super::fragments::INLINE_BYTES;
use super::node::NodeId;
use super::store::{Place, Store};
use crate::{Context, Result};

const ALL_TIME: Range<i64> = i64::MIN..i64::MAX;

impl<A: Aggregate> Store<A> {
    /// The merge of the panes that start within `window`, if there are any.
    pub(super) fn fold(
        &mut self,
        cx: &Context,
        root: NodeId,
        window: Range<i64>,
    ) -> Result<Option<A::Accumulator>> {
        let mut merged = None;
        self.fold_under(cx, root, ALL_TIME, &window, &mut merged)?;
        Ok(merged)
    }

    /// `bounds` holds the starts of all the panes under `id`.
    fn fold_under(
        &mut self,
        cx: &Context,
        id: NodeId,
        bounds: Range<i64>,
        window: &Range<i64>,
        merged: &mut Option<A::Accumulator>,
    ) -> Result<()> {
        let node = &self.nodes[id];
        if node.is_leaf() {
            let mut positions = node.panes_before(window.start)..node.panes_before(window.end);
            return positions
                .try_for_each(|position| self.fold_pane(cx, Place { leaf: id, position }, merged));
        }
        for position in node.child_for(window.start)..=node.child_for(window.end - 1) {
            let children = &self.nodes[id].children;
            let from = if position == 0 { bounds.start } else { children[position].from };
            let until = children.get(position + 1).map_or(bounds.end, |next| next.from);
            if window.start <= from && until <= window.end {
                if let Some(summary) = self.summary(cx, id, position)? {
                    self.merge_into(merged, summary);
                }
            } else {
                let child = self.child(cx, id, position)?;
                self.fold_under(cx, child, from..until, window, merged)?;
            }
        }
        Ok(())
    }

    /// The merge of everything under a child.
    fn summary(
        &mut self,
        cx: &Context,
        branch: NodeId,
        position: usize,
    ) -> Result<Option<A::Accumulator>> {
        if let Some(span) = self.nodes[branch].children[position].summary.clone() {
            return self.codec.decode(&self.bytes[span]).map(Some);
        }
        let child = self.child(cx, branch, position)?;
        let summary = self.fold(cx, child, ALL_TIME)?;
        if let Some(summary) = &summary {
            let start = self.bytes.len();
            self.codec.encode(summary, &mut self.bytes)?;
            if self.bytes.len() - start <= INLINE_BYTES {
                self.nodes[branch].children[position].summary = Some(start..self.bytes.len());
                self.nodes[branch].changed = true;
            } else {
                self.bytes.truncate(start);
            }
        }
        Ok(summary)
    }

    fn fold_pane(
        &mut self,
        cx: &Context,
        place: Place,
        merged: &mut Option<A::Accumulator>,
    ) -> Result<()> {
        let leaf = &self.nodes[place.leaf];
        for &fragment in &leaf.panes[place.position].fragments {
            self.merge_into(merged, self.read_fragment(cx, leaf.key, fragment)?);
        }
        // Decoding is how the pane is copied: later windows may need it too.
        if let Some(span) = self.encoded(place)? {
            self.merge_into(merged, self.codec.decode(&self.bytes[span])?);
        }
        Ok(())
    }

    fn merge_into(&self, merged: &mut Option<A::Accumulator>, part: A::Accumulator) {
        match merged {
            Some(merged) => self.aggregate.merge(merged, part),
            None => *merged = Some(part),
        }
    }
}
