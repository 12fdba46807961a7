"""The host's imports. Their bindings are generated from the WIT when a component is built.

Elsewhere the package can still be imported, for editors and for tests of plain functions.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.platform == "wasi":
    from wit_world.exports import handler as handler
    from wit_world.imports import output as output
    from wit_world.imports import state as state
    from wit_world.imports import telemetry as telemetry
    from wit_world.imports import timers as timers
    from wit_world.imports import types as types


def pack(items: Sequence[bytes]) -> types.Blobs:
    return types.Blobs(b"".join(items), list(accumulate(map(len, items))))


def unpack(blobs: types.Blobs) -> list[bytes]:
    data = blobs.data
    return [data[start:end] for start, end in pairwise(chain((0,), blobs.ends))]


def item(blobs: types.Blobs, index: int) -> bytes:
    return blobs.data[blobs.ends[index - 1] if index else 0 : blobs.ends[index]]


def pages(index: int, key: int) -> Iterator[state.Page]:
    """The parts of a key's list or map."""
    page = state.read_page(index, key, None)
    yield page
    while page.next is not None:
        page = state.read_page(index, key, page.next)
        yield page
