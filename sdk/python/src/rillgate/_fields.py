"""The fields that the host has extracted from a batch's records."""

from __future__ import annotations

from array import array
from typing import Any

from rillgate import _host
from rillgate._json import parse
from rillgate._shapes import ABSENT

IS_ABSENT, NULL, BOOLEAN, INTEGER, FLOAT, STRING, JSON = range(7)
SIGN_BIT = 1 << 63
LOW_BITS = (1 << 32) - 1


def column(fields: _host.handler.Fields, index: int, width: int) -> list[Any]:
    """Each row's JSON value of one of `width` fields, or `ABSENT`."""
    kinds, cells = fields.kinds[index::width], fields.cells[index::width]
    if kinds and kinds.count(kinds[0]) == len(kinds):
        return _values(kinds[0], cells, fields.text)
    by_kind = {}
    for kind in set(kinds):
        chosen = [cell for cell, its_kind in zip(cells, kinds, strict=True) if its_kind == kind]
        by_kind[kind] = iter(_values(kind, chosen, fields.text))
    return [next(by_kind[kind]) for kind in kinds]


def _values(kind: int, cells: list[int], text: bytes) -> list[Any]:
    if kind == INTEGER:
        return cells if max(cells) < SIGN_BIT else _reinterpret(cells, "q")
    if kind == FLOAT:
        return _reinterpret(cells, "d")
    if kind == BOOLEAN:
        return list(map(bool, cells))
    if kind in (STRING, JSON):
        ranges = [text[(start := cell >> 32) : start + (cell & LOW_BITS)] for cell in cells]
        return list(map(bytes.decode if kind == STRING else parse, ranges))
    return [None if kind == NULL else ABSENT] * len(cells)


def _reinterpret(cells: list[int], code: str) -> list[Any]:
    return array(code, array("Q", cells).tobytes()).tolist()
