"""An input: how it is declared, and how its batches become records."""

from __future__ import annotations

from collections.abc import Callable
from types import NoneType
from typing import Any, Generic, TypeVar, cast

from rillgate import _fields, _host, _json
from rillgate._call import Call
from rillgate._context import Context
from rillgate._errors import BatchFailure, explain
from rillgate._shapes import ABSENT, Record, Shape, last_parameter, shape_of

T = TypeVar("T")


class Input:
    """One of the operator's inputs. Its attributes may be set until `__init__` returns."""

    __slots__ = (
        "_batch",
        "_call",
        "_columns",
        "_handler",
        "_index",
        "_paths",
        "_record",
        "_whole",
        "_wirings",
        "any_order",
        "key_optional",
        "name",
    )

    def __init__(
        self, call: Call, wirings: list[_host.handler.Wiring], index: int, name: str
    ) -> None:
        self.name = name
        """Its name in the job's `inputs` table."""
        self.any_order = False
        """Results do not depend on the order of a key's records: a file may be read in parallel."""
        self.key_optional = False
        """Without a `key` in the job, all records share one."""
        self._call, self._wirings, self._index = call, wirings, index
        self._paths: list[str] = []
        self._record: Record | None = None
        self._whole: Callable[[bytes], object] | None = None
        self._batch: _host.handler.Batch | None = None
        self._columns: dict[str, list[Any]] = {}

    def field(self, path: str, of: type[T]) -> Field[T]:
        """Declares a field by its path, such as `card.id` or one from the configuration."""
        self._declare(path)
        return Field(self, path, shape_of(of))

    @property
    def key_fields(self) -> list[str] | None:
        """The fields that the job keys this input by."""
        return wiring.key if (wiring := self._wiring()) else None

    @property
    def is_timed(self) -> bool:
        """Whether all its records descend from sources with event time."""
        return wiring.timed if (wiring := self._wiring()) else False

    @property
    def is_broadcast(self) -> bool:
        """Whether each of its records goes to every subtask."""
        return wiring.broadcast if (wiring := self._wiring()) else False

    def _wiring(self) -> _host.handler.Wiring | None:
        names = (self.name, None) if self._index == 0 else (self.name,)
        return next((wiring for wiring in self._wirings if wiring.name in names), None)

    def _declare(self, path: str) -> None:
        if path not in self._paths:
            self._paths.append(path)

    def _bind(self, handler: Callable[[Context, Any], None]) -> None:
        """Takes the type of the records from the handler's annotation."""
        self._handler = handler
        annotation = last_parameter(handler)
        if annotation is bytes:
            self._whole = bytes
        elif annotation is str:
            self._whole = bytes.decode
        elif annotation is not NoneType:
            shape = shape_of(annotation)
            if isinstance(shape, Record) and shape.names:
                self._record = shape
                for name in shape.names:
                    self._declare(name)
            else:
                self._whole = lambda data: shape.read(_json.parse(data))

    def _describe(self) -> _host.handler.InputDescription:
        whole = self._whole is not None
        flags = (whole, bool(self.any_order), bool(self.key_optional))
        return _host.handler.InputDescription(self.name, self._paths, *flags)

    def _read(self, batch: _host.handler.Batch) -> list[Any]:
        self._batch, self._columns = batch, {}
        if self._whole is not None:
            return _each(self._whole, _host.unpack(batch.values))
        if (record := self._record) is None:
            return [None] * len(batch.times)
        columns = [self._column(name) for name in record.names]
        try:
            return record.read_columns(columns)
        except Exception:
            # Only a reading by rows tells which one is to blame.
            rows = zip(*columns, strict=True)
            return _each(record.read, [dict(zip(record.names, row, strict=True)) for row in rows])

    def _column(self, path: str) -> list[Any]:
        if self._batch is None or self._call.input != self._index:
            raise RuntimeError(f"the field `{path}` needs a record of the input `{self.name}`")
        if path not in self._columns:
            index = self._paths.index(path)
            self._columns[path] = _fields.column(self._batch.fields, index, len(self._paths))
        return self._columns[path]


class Field(Generic[T]):
    """A field of an input's records."""

    __slots__ = ("_input", "_path", "_shape")

    def __init__(self, owner: Input, path: str, shape: Shape) -> None:
        self._input, self._path, self._shape = owner, path, shape

    def get(self) -> T | None:
        """Its value in the record at hand, or None if that is absent or null."""
        value = self._input._column(self._path)[self._input._call.row]
        if value is ABSENT or value is None:
            return None
        return cast("T", self._shape.read_at(self._path, value))


def _each(read: Callable[[T], object], rows: list[T]) -> list[Any]:
    records = []
    try:
        for row in rows:
            records.append(read(row))
    except Exception as error:
        raise BatchFailure(f"cannot read the record: {explain(error)}", len(records)) from None
    return records
