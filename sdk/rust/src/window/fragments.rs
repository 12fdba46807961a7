//! Accumulators that grow, such as sets and lists.
//!
//! Reading and writing a large accumulator for every batch would take quadratic time. So one that
//! outgrows its pane moves to a page of its own, and the pane starts afresh. Fragments of like size
//! are merged, as in a binary counter, so a record is rewritten a logarithmic number of times.

use std::cmp::Reverse;

use super::Aggregate;
use super::node::{Extent, Fragment, Pane, Recent, Tag};
use super::store::{Place, Store, page_name};
use crate::wit::Blobs;
use crate::{Context, Result};

/// The largest accumulator that is stored inside a node.
pub(super) const INLINE_BYTES: usize = 512;

impl<A: Aggregate> Store<A> {
    /// Makes a pane ready to be stored: encoded, small, and with each of its fragments more than
    /// twice the size of the next.
    pub(super) fn settle(&mut self, cx: &Context, place: Place) -> Result<()> {
        let key = self.nodes[place.leaf].key;
        if let Some(span) = self.encoded(place)?.filter(|span| span.len() > INLINE_BYTES) {
            let mut page = vec![Tag::Fragment as u8];
            page.extend_from_slice(&self.bytes[span]);
            let fragment = self.write_fragment(cx, key, page);
            let pane = self.pane(place);
            pane.fragments.push(fragment);
            pane.recent = Recent::Encoded(None);
        }
        let are_alike = |pair: &[Fragment]| pair[0].len <= 2 * pair[1].len;
        while let Some(position) = self.pane(place).fragments.windows(2).rposition(are_alike) {
            let fragments = &mut self.pane(place).fragments;
            let (older, newer) = (fragments[position], fragments.remove(position + 1));
            let merged = self.merge_fragments(cx, key, older, newer)?;
            self.pane(place).fragments[position] = merged;
        }
        Ok(())
    }

    /// Makes one pane of two sessions, without reading their fragments.
    pub(super) fn join(
        &self,
        earlier: Pane<A::Accumulator>,
        later: Pane<A::Accumulator>,
    ) -> Result<Pane<A::Accumulator>> {
        let mut recent = self.decoded(earlier.recent)?;
        self.aggregate.merge(&mut recent, self.decoded(later.recent)?);
        // Records of one time are all in one of the two, whose fragments keep their order.
        let mut fragments = [earlier.fragments, later.fragments].concat();
        fragments.sort_by_key(|fragment| Reverse(fragment.len));
        let extent = Extent { start: earlier.extent.start, last: later.extent.last };
        Ok(Pane { extent, fragments, recent: Recent::Decoded(recent) })
    }

    pub(super) fn read_fragment(
        &self,
        cx: &Context,
        key: u32,
        fragment: Fragment,
    ) -> Result<A::Accumulator> {
        let page = self.read_page(cx, key, fragment.page)?;
        self.codec.decode(page.get(size_of::<Tag>()..).unwrap_or_default())
    }

    fn merge_fragments(
        &mut self,
        cx: &Context,
        key: u32,
        older: Fragment,
        newer: Fragment,
    ) -> Result<Fragment> {
        let mut merged = self.read_fragment(cx, key, older)?;
        self.aggregate.merge(&mut merged, self.read_fragment(cx, key, newer)?);
        self.remove_page(key, older.page);
        self.remove_page(key, newer.page);
        let mut page = vec![Tag::Fragment as u8];
        self.codec.encode(&merged, &mut page)?;
        Ok(self.write_fragment(cx, key, page))
    }

    fn write_fragment(&mut self, cx: &Context, key: u32, data: Vec<u8>) -> Fragment {
        let fragment = Fragment { page: self.new_page(key), len: data.len() as u64 };
        let name = Blobs::single(&page_name(fragment.page));
        let value = Blobs { ends: vec![data.len() as u32], data };
        cx.imports.put_entries(self.pages_state, &[key], &name, &value);
        fragment
    }
}
