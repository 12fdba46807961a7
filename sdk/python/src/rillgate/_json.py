"""Compact and strict JSON, the same as the other SDKs write."""

import dataclasses
import json
from _json import encode_basestring, make_encoder
from collections import deque
from collections.abc import Mapping, Set
from enum import Enum
from functools import cache
from typing import Any, NoReturn


@cache
def member_names(cls: type) -> tuple[str, ...] | None:
    is_record = dataclasses.is_dataclass(cls)
    return tuple(field.name for field in dataclasses.fields(cls)) if is_record else None


def _simplify(value: object) -> object:
    cls: type = type(value)
    if (names := member_names(cls)) is not None:
        return {name: getattr(value, name) for name in names}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, Set):
        # Hashes differ between builds, and the same set should give the same bytes.
        return sorted(value, key=serialize)
    if isinstance(value, deque):
        return list(value)
    raise TypeError(f"a {cls.__name__} cannot be written as JSON")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


# `json.dumps` makes one of these per value, which costs more than writing a small record.
_encode = make_encoder(None, _simplify, encode_basestring, None, ":", ",", False, False, False)
_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode


def serialize(value: object) -> bytes:
    return "".join(_encode(value, 0)).encode()


def parse(data: bytes) -> Any:  # noqa: ANN401
    return _decode(data.decode())
