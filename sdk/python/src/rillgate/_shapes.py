"""Reads JSON values as the types that annotations name.

A batch is read by columns, so that loops run inside the interpreter and not in Python code.
"""

import dataclasses
import inspect
import typing
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union

from rillgate._errors import MismatchError
from rillgate._json import member_names, parse, serialize

ABSENT = object()
"""Stands for a member that an object lacks."""

NOUNS = {
    NoneType: "null",
    bool: "a boolean",
    int: "an integer",
    float: "a number",
    str: "a string",
    list: "an array",
    dict: "an object",
}
MAX_QUOTED = 40


class Shape:
    """How to read one type. This base class reads those that JSON has itself."""

    def __init__(self, noun: str, *plain: type, mutable: bool = False) -> None:
        self.noun = noun
        self.plain = frozenset(plain)
        """The types of the values that need neither a check nor a conversion."""
        self.mutable = mutable

    def read(self, value: object) -> object:
        return value if type(value) in self.plain else self.convert(value)

    def read_all(self, values: list[Any]) -> list[Any]:
        if self.plain.issuperset(map(type, values)):
            return values
        return [self.read(value) for value in values]

    def convert(self, value: object) -> object:
        raise self.mismatch(value)

    def count_unknown(self, value: object) -> int:
        """How many of an object's own members it would ignore."""
        return 0

    def mismatch(self, value: object) -> MismatchError:
        found = NOUNS[type(value)] if isinstance(value, list | dict) else serialize(value).decode()
        if len(found) > MAX_QUOTED:
            found = found[:MAX_QUOTED] + "…"
        return MismatchError(f"expected {self.noun}, found {found}")

    def read_at(self, step: object, value: object) -> object:
        try:
            return self.read(value)
        except MismatchError as error:
            raise error.within(step) from None


class Float(Shape):
    def __init__(self) -> None:
        super().__init__(NOUNS[float], float)

    def convert(self, value: object) -> object:
        return float(value) if type(value) is int else super().convert(value)


class Choice(Shape):
    """An enum or a literal."""

    def __init__(self, choices: Sequence[object]) -> None:
        self.choices = {serialize(choice): choice for choice in choices}
        super().__init__(f"one of {b', '.join(self.choices).decode()}")

    def convert(self, value: object) -> object:
        try:
            return self.choices[serialize(value)]
        except KeyError:
            raise self.mismatch(value) from None


class Either(Shape):
    """A union. Of its options that fit, it is the first of those that lose the fewest members."""

    def __init__(self, options: list[Shape]) -> None:
        plain = (cls for option in options for cls in option.plain)
        noun = " or ".join(option.noun for option in options)
        super().__init__(noun, *plain, mutable=any(option.mutable for option in options))
        self.options = options
        self.has_rivals = sum(not option.plain for option in options) > 1

    def convert(self, value: object) -> object:
        options = self.options
        if self.has_rivals:
            # The likeliest first, so that a union that holds itself is read once at each level.
            options = sorted(options, key=lambda option: option.count_unknown(value))
        deeper, best, least = None, ABSENT, 0
        for option in options:
            if best is not ABSENT and option.count_unknown(value) >= least:
                break
            try:
                read = option.read(value)
            except MismatchError as error:
                if error.path and deeper is None:
                    deeper = error
                continue
            if not (lost := self.has_rivals and _count_lost(value, read)):
                return read
            if best is ABSENT or lost < least:
                best, least = read, lost
        if best is ABSENT:
            raise deeper or self.mismatch(value)
        return best


class Array(Shape):
    def __init__(self, collect: Callable[[list[Any]], object], item: Shape) -> None:
        super().__init__(NOUNS[list], mutable=item.mutable or collect not in (tuple, frozenset))
        self.collect, self.item = collect, item

    def convert(self, value: object) -> object:
        if type(value) is not list:
            raise self.mismatch(value)
        if not self.item.plain.issuperset(map(type, value)):
            value = [self.item.read_at(index, item) for index, item in enumerate(value)]
        return self.collect(value)


class Tuple(Shape):
    def __init__(self, items: list[Shape]) -> None:
        super().__init__(f"an array of {len(items)}", mutable=any(item.mutable for item in items))
        self.items = items

    def convert(self, value: object) -> object:
        if type(value) is not list or len(value) != len(self.items):
            raise self.mismatch(value)
        return tuple(item.read_at(index, value[index]) for index, item in enumerate(self.items))


class Dictionary(Shape):
    def __init__(self, name: Shape, item: Shape) -> None:
        super().__init__(NOUNS[dict], mutable=True)
        self.name, self.item = name, item

    def convert(self, value: object) -> object:
        if type(value) is not dict:
            raise self.mismatch(value)
        return {self.read_name(name): self.item.read_at(name, item) for name, item in value.items()}

    def read_name(self, name: str) -> object:
        try:
            return self.name.read_at(name, name)
        except MismatchError:
            # JSON quotes the names that are numbers.
            with suppress(ValueError):
                return self.name.read(parse(name.encode()))
            raise


class Member:
    """A field of a dataclass."""

    def __init__(self, field: dataclasses.Field[object], shape: Shape) -> None:
        self.name, self.field, self.shape = field.name, field, shape

    def read(self, value: object) -> object:
        if value is not ABSENT:
            return self.shape.read_at(self.name, value)
        if self.field.default is not dataclasses.MISSING:
            return self.field.default
        if self.field.default_factory is not dataclasses.MISSING:
            return self.field.default_factory()
        if NoneType in self.shape.plain:
            return None
        raise MismatchError(f"missing; expected {self.shape.noun}", self.name)

    def read_all(self, values: list[Any]) -> list[Any]:
        if self.shape.plain.issuperset(map(type, values)):
            return values
        return [self.read(value) for value in values]


class Record(Shape):
    """A dataclass. A strict one refuses members that it does not know."""

    def __init__(self, cls: type, strict: bool, known: dict[type, Shape]) -> None:
        super().__init__(NOUNS[dict], mutable=True)
        # A dataclass may hold itself.
        known[cls] = self
        self.cls, self.strict = cls, strict
        fields, hints = dataclasses.fields(cls), typing.get_type_hints(cls)
        if derived := [field.name for field in fields if not field.init]:
            raise TypeError(f"{cls.__name__}.{derived[0]} cannot be read, as it has `init=False`")
        self.members = [Member(each, _shape_of(hints[each.name], strict, known)) for each in fields]
        self.names = [field.name for field in fields]
        self.positional = not any(field.kw_only for field in fields)
        frozen = vars(cls).get("__dataclass_params__")
        self.mutable = not (frozen and frozen.frozen) or any(m.shape.mutable for m in self.members)

    def convert(self, value: object) -> object:
        if type(value) is not dict:
            raise self.mismatch(value)
        if self.strict:
            self.refuse_unknown(value)
        return self.cls(**{m.name: m.read(value.get(m.name, ABSENT)) for m in self.members})

    def count_unknown(self, value: object) -> int:
        return len(value.keys() - self.names) if type(value) is dict else 0

    def read_all(self, values: list[Any]) -> list[Any]:
        if not self.members or not {dict}.issuperset(map(type, values)):
            return super().read_all(values)
        return self.read_columns([[row.get(name, ABSENT) for row in values] for name in self.names])

    def read_columns(self, columns: list[list[Any]]) -> list[Any]:
        """Makes instances of one column of JSON values for each member."""
        return self.build(list(map(Member.read_all, self.members, columns)))

    def build(self, columns: list[list[Any]]) -> list[Any]:
        if self.positional:
            return list(map(self.cls, *columns))
        rows = zip(*columns, strict=True)
        return [self.cls(**dict(zip(self.names, row, strict=True))) for row in rows]

    def refuse_unknown(self, value: dict[str, object]) -> None:
        for name in value:
            if name not in self.names:
                nearest = get_close_matches(name, self.names, n=1)
                advice = f"; did you mean `{nearest[0]}`?" if nearest else ""
                raise MismatchError(f"unknown setting{advice}", name)


def shape_of(annotation: object, *, strict: bool = False) -> Shape:
    return _shape_of(annotation, strict, {})


def last_parameter(function: Callable[..., object]) -> object:
    """The annotation of a function's last positional parameter. Without one it is `Any`."""
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if not names:
        raise TypeError(f"{function} needs a parameter")
    return typing.get_type_hints(function).get(names[-1], Any)


def _count_lost(value: object, read: object) -> int:
    """How many members of a JSON value, at any depth, are not in what it was read as."""
    cls: type = type(read)
    if type(value) is list and isinstance(read, list | tuple | deque):
        return sum(map(_count_lost, value, read))
    if type(value) is not dict:
        return 0
    if (names := member_names(cls)) is not None:
        known = [_count_lost(value[name], getattr(read, name)) for name in names if name in value]
        return len(value) - len(known) + sum(known)
    return sum(map(_count_lost, value.values(), read.values())) if isinstance(read, dict) else 0


def _shape_of(annotation: object, strict: bool, known: dict[type, Shape]) -> Shape:
    def inner(annotation: object) -> Shape:
        return _shape_of(annotation, strict, known)

    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (Any, object):
        return Shape("any value", *NOUNS, mutable=True)
    if origin in (None, NoneType):
        return Shape(NOUNS[NoneType], NoneType)
    if origin is float:
        return Float()
    if origin is Literal:
        return Choice(arguments)
    if origin in (Union, UnionType):
        return Either([inner(option) for option in arguments])
    # A `NewType`, or an alias from a `type` statement.
    if meant := getattr(origin, "__supertype__", None) or getattr(origin, "__value__", None):
        return inner(meant)
    if isinstance(origin, type):
        if origin in (bool, int, str):
            return Shape(NOUNS[origin], origin)
        if origin is tuple and arguments and arguments[-1] is not ...:
            return Tuple([inner(item) for item in arguments])
        if origin in (list, tuple, set, frozenset, deque):
            return Array(origin, inner(arguments[0] if arguments else Any))
        if origin is dict:
            return Dictionary(*map(inner, arguments or (str, Any)))
        if issubclass(origin, Enum):
            return Choice(list(origin))
        if dataclasses.is_dataclass(origin):
            return known.get(origin) or Record(origin, strict, known)
    raise TypeError(
        f"{annotation} cannot be read from JSON; use a dataclass, an enum, a literal, a union or a "
        "built-in type"
    )
