"""How state values become JSON and back."""

from __future__ import annotations

import re
from operator import attrgetter
from typing import Any

from rillgate import _host
from rillgate._json import parse, serialize
from rillgate._shapes import Member, Record, shape_of
from rillgate._state.round_trip import SCALARS, check, check_all

ONLY_INTEGERS = frozenset({int})
COLON_TO_COMMA = bytes.maketrans(b":", b",")
NO_NUMBER = bytes(set(range(256)) - set(b":-0123456789"))


class Codec:
    """Writes only what it reads back the same, so that a wrong value fails its own record."""

    def __init__(self, annotation: object) -> None:
        self.shape = shape_of(annotation)
        self.unchecked = self.shape.plain & SCALARS

    def decode(self, data: bytes) -> Any:  # noqa: ANN401
        return self.shape.read(parse(data))

    def encode(self, value: object) -> bytes:
        data = serialize(value)
        if type(value) not in self.unchecked:
            check(value, self.decode(data))
        return data

    def decode_all(self, items: list[bytes]) -> list[Any]:
        return self.shape.read_all(parse(b"[%b]" % b",".join(items)))

    def decode_packed(self, packed: _host.types.Blobs) -> list[Any]:
        """Leaves out the empty items, which stand for absent values."""
        return self.decode_all(list(filter(None, _host.unpack(packed))))

    def encode_all(self, values: list[Any]) -> list[bytes]:
        if int in self.shape.plain and ONLY_INTEGERS.issuperset(map(type, values)):
            return [b"%d" % value for value in values]
        items = list(map(serialize, values))
        if not self.unchecked.issuperset(map(type, values)):
            check_all(values, self.decode_all(items))
        return items


class FlatCodec(Codec):
    """A short cut for dataclasses of integers, which reads and writes the same bytes."""

    def __init__(self, annotation: object, record: Record) -> None:
        super().__init__(annotation)
        self.record = record
        members = (b"%b:%%d" % serialize(name) for name in record.names)
        self.template = b"{%b}" % b",".join(members)
        self.pattern = re.compile(b"(?:%b)++" % re.escape(self.template).replace(b"%d", rb"-?\d++"))

    def decode_packed(self, packed: _host.types.Blobs) -> list[Any]:
        if not self.pattern.fullmatch(packed.data):
            return super().decode_packed(packed)
        # Of `{"a":1,"b":2}{"a":3,"b":4}`, this leaves `,1,2,3,4`.
        numbers = parse(b"[%b]" % packed.data.translate(COLON_TO_COMMA, NO_NUMBER)[1:])
        width = len(self.record.names)
        return self.record.build([numbers[index::width] for index in range(width)])

    def encode(self, value: object) -> bytes:
        if type(value) is self.record.cls:
            numbers = tuple([getattr(value, name) for name in self.record.names])
            if ONLY_INTEGERS.issuperset(map(type, numbers)):
                return self.template % numbers
        return super().encode(value)

    def encode_all(self, values: list[Any]) -> list[bytes]:
        if {self.record.cls}.issuperset(map(type, values)):
            columns = [list(map(attrgetter(name), values)) for name in self.record.names]
            if all(ONLY_INTEGERS.issuperset(map(type, column)) for column in columns):
                return list(map(self.template.__mod__, zip(*columns, strict=True)))
        return super().encode_all(values)


def codec_of(annotation: object) -> Codec:
    shape = shape_of(annotation)
    if isinstance(shape, Record) and shape.members and all(map(_is_flat, shape.members)):
        return FlatCodec(annotation, shape)
    return Codec(annotation)


def _is_flat(member: Member) -> bool:
    """A digit in a name would be taken for a part of a number."""
    return member.shape.plain == ONLY_INTEGERS and not any(map(str.isdigit, member.name))
