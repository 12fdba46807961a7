"""How state values become JSON and back."""

from operator import attrgetter
from typing import Any

from rillgate._json import parse, serialize
from rillgate._shapes import Record, shape_of

ONLY_INTEGERS = frozenset({int})


class Codec:
    """Writes only what it can read again, so that a wrong value fails the record that wrote it."""

    def __init__(self, annotation: object) -> None:
        self.shape = shape_of(annotation)

    def decode(self, data: bytes) -> Any:  # noqa: ANN401
        return self.shape.read(parse(data))

    def encode(self, value: object) -> bytes:
        data = serialize(value)
        if type(value) not in self.shape.plain:
            self.decode(data)
        return data

    def decode_all(self, items: list[bytes]) -> list[Any]:
        return self.shape.read_all(parse(b"[%b]" % b",".join(items)))

    def encode_all(self, values: list[Any]) -> list[bytes]:
        if int in self.shape.plain and ONLY_INTEGERS.issuperset(map(type, values)):
            return [b"%d" % value for value in values]
        items = list(map(serialize, values))
        if not self.shape.plain.issuperset(map(type, values)):
            self.decode_all(items)
        return items


class FlatCodec(Codec):
    """A short cut for dataclasses of integers, which writes the same bytes."""

    def __init__(self, annotation: object, record: Record) -> None:
        super().__init__(annotation)
        self.record = record
        members = (b"%b:%%d" % serialize(name) for name in record.names)
        self.template = b"{%b}" % b",".join(members)

    def encode_all(self, values: list[Any]) -> list[bytes]:
        if {self.record.cls}.issuperset(map(type, values)):
            columns = [list(map(attrgetter(name), values)) for name in self.record.names]
            if all(ONLY_INTEGERS.issuperset(map(type, column)) for column in columns):
                return list(map(self.template.__mod__, zip(*columns, strict=True)))
        return super().encode_all(values)


def codec_of(annotation: object) -> Codec:
    shape = shape_of(annotation)
    if isinstance(shape, Record) and {m.shape.plain for m in shape.members} == {ONLY_INTEGERS}:
        return FlatCodec(annotation, shape)
    return Codec(annotation)
