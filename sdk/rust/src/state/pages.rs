//! Walks through a list or a map, one page in memory at a time.

use crate::Context;
use crate::wit::Page;

/// Yields what `decode` makes of each item, given its page and its position there.
pub(super) fn walk<R>(
    cx: &Context,
    state: u32,
    key: u32,
    mut decode: impl FnMut(&Page, usize) -> R,
) -> impl Iterator<Item = R> {
    let mut page = cx.imports.read_page(state, key, None);
    let mut position = 0;
    std::iter::from_fn(move || {
        while position == page.values.len() {
            page = cx.imports.read_page(state, key, Some(page.next.as_ref()?));
            position = 0;
        }
        position += 1;
        Some(decode(&page, position - 1))
    })
}
