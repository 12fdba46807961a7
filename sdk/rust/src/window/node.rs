//! The nodes of a key's tree of panes, and their stored layout.
//!
//! A page starts with a [`Tag`]. A node goes on with its tree's last page number, a count, and that
//! many panes or children. A fragment goes on with one accumulator.

use std::ops::Range;

use crate::binary::{Reader, put_bytes, put_i64, put_u64};
use crate::{Codec, Error, Result};

/// The page number of a root, which is the key's value rather than a map entry.
pub(super) const ROOT: u64 = 0;

/// Where an encoded accumulator lies in the bytes that the call has loaded.
pub(super) type Span = Range<usize>;

/// The position of a node among those that the call has loaded.
pub(super) type NodeId = usize;

#[repr(u8)]
pub(super) enum Tag {
    Leaf,
    Branch,
    Fragment,
}

#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) start: i64,
    /// The time of a session's last record. In other panes it equals `start`.
    pub(super) last: i64,
}

pub(super) struct Pane<T> {
    pub(super) extent: Extent,
    /// The records that came before `recent`, largest fragment first.
    pub(super) fragments: Vec<Fragment>,
    pub(super) recent: Recent<T>,
}

impl<T> Pane<T> {
    pub(super) fn new(start: i64, accumulator: T) -> Self {
        let extent = Extent { start, last: start };
        Self { extent, fragments: Vec::new(), recent: Recent::Decoded(accumulator) }
    }
}

/// The accumulator inside a pane. It stays encoded unless a record is added to it.
pub(super) enum Recent<T> {
    Encoded(Option<Span>),
    Decoded(T),
}

/// An accumulator that has a page to itself.
#[derive(Clone, Copy)]
pub(super) struct Fragment {
    pub(super) page: u64,
    pub(super) len: u64,
}

pub(super) struct Child {
    /// No pane in it starts earlier, and all in the child before do. Unused in a first child.
    pub(super) from: i64,
    pub(super) page: u64,
    /// The merge of all its panes, if a window has needed that since they last changed.
    pub(super) summary: Option<Span>,
    pub(super) loaded: Option<NodeId>,
}

/// A leaf has only panes and a branch only children. A node with neither is to be removed.
pub(super) struct Node<T> {
    pub(super) key: u32,
    pub(super) page: u64,
    /// In a root, the greatest page number that the tree has used.
    pub(super) last_page: u64,
    pub(super) changed: bool,
    pub(super) panes: Vec<Pane<T>>,
    pub(super) children: Vec<Child>,
}

impl<T> Node<T> {
    pub(super) fn new(key: u32, page: u64, panes: Vec<Pane<T>>) -> Self {
        Self { key, page, last_page: ROOT, changed: false, panes, children: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.panes.len() + self.children.len()
    }

    pub(super) fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    /// In a branch, the child where a pane with this start belongs.
    pub(super) fn child_for(&self, start: i64) -> usize {
        self.children[1..].partition_point(|child| child.from <= start)
    }

    /// In a leaf, the number of panes that start earlier.
    pub(super) fn panes_before(&self, start: i64) -> usize {
        self.panes.partition_point(|pane| pane.extent.start < start)
    }

    /// In a leaf, the position of the pane with this start.
    pub(super) fn position(&self, start: i64) -> Option<usize> {
        self.panes.binary_search_by_key(&start, |pane| pane.extent.start).ok()
    }

    /// Fills an empty node from the page at `bytes[page]`.
    pub(super) fn decode(&mut self, bytes: &[u8], page: Span) -> Result<()> {
        let mut reader = Reader::new(&bytes[page.clone()]);
        let read_span = |reader: &mut Reader| -> Result<Option<Span>> {
            if reader.u64()? == 0 {
                return Ok(None);
            }
            let len = reader.bytes()?.len();
            let end = page.end - reader.remaining();
            Ok(Some(end - len..end))
        };
        let tag = reader.u64()?;
        if tag > Tag::Branch as u64 {
            return Err(Error::new("a page of the windows' state has another layout"));
        }
        self.last_page = reader.u64()?;
        let mut time = 0_i64;
        for _ in 0..reader.u64()? {
            time = time.wrapping_add(reader.i64()?);
            if tag == Tag::Branch as u64 {
                let (page, summary) = (reader.u64()?, read_span(&mut reader)?);
                self.children.push(Child { from: time, page, summary, loaded: None });
                continue;
            }
            let extent = Extent { start: time, last: time.wrapping_add(reader.i64()?) };
            let recent = Recent::Encoded(read_span(&mut reader)?);
            let mut fragments = Vec::new();
            for _ in 0..reader.u64()? {
                fragments.push(Fragment { page: reader.u64()?, len: reader.u64()? });
            }
            self.panes.push(Pane { extent, fragments, recent });
        }
        Ok(())
    }

    /// Appends the page of a node whose accumulators are all encoded in `bytes`.
    pub(super) fn encode(&self, bytes: &[u8], out: &mut Vec<u8>) {
        let put_span = |out: &mut Vec<u8>, span: &Option<Span>| {
            out.push(span.is_some().into());
            if let Some(span) = span {
                put_bytes(out, &bytes[span.clone()]);
            }
        };
        let mut previous = 0;
        let mut put_time = |out: &mut Vec<u8>, time: i64| {
            put_i64(out, time.wrapping_sub(std::mem::replace(&mut previous, time)));
        };
        out.push(if self.is_leaf() { Tag::Leaf } else { Tag::Branch } as u8);
        put_u64(out, self.last_page);
        put_u64(out, self.len() as u64);
        for child in &self.children {
            put_time(out, child.from);
            put_u64(out, child.page);
            put_span(out, &child.summary);
        }
        for Pane { extent, fragments, recent } in &self.panes {
            let Recent::Encoded(recent) = recent else {
                unreachable!("a pane is settled before its node is encoded");
            };
            put_time(out, extent.start);
            put_i64(out, extent.last.wrapping_sub(extent.start));
            put_span(out, recent);
            put_u64(out, fragments.len() as u64);
            for fragment in fragments {
                put_u64(out, fragment.page);
                put_u64(out, fragment.len);
            }
        }
    }
}

/// Checks that a stored page and the accumulators in it can be read.
pub(super) fn verify<T: 'static>(page: &[u8], codec: &dyn Codec<T>) -> Result<()> {
    if let Some(accumulator) = page.strip_prefix(&[Tag::Fragment as u8]) {
        return codec.decode(accumulator).map(drop);
    }
    let mut node = Node::<T>::new(0, ROOT, Vec::new());
    node.decode(page, 0..page.len())?;
    node.panes.into_iter().try_for_each(|pane| match pane.recent {
        Recent::Encoded(Some(span)) => codec.decode(&page[span]).map(drop),
        _ => Ok(()),
    })
}
