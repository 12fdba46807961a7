"""One value per key."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Generic, TypeVar, overload

from rillgate import _host
from rillgate._call import Call
from rillgate._errors import BatchFailure, explain
from rillgate._state.declared import Declared

T = TypeVar("T")
D = TypeVar("D")


class ValueState(Generic[T]):
    """One value per key. It holds the object itself, so a change in place is kept too."""

    __slots__ = ("_call", "_state", "_stored", "_values", "_written")

    def __init__(self, call: Call, state: Declared) -> None:
        self._call, self._state = call, state
        # By key, and empty until the call first uses this state.
        self._values: list[T | None] = []
        self._stored: list[bytes] = []
        self._written: list[bool] = []
        call.buffers.append(self)

    @overload
    def get(self) -> T | None: ...
    @overload
    def get(self, default: D) -> T | D: ...
    def get(self, default: object = None) -> object:
        """The key's value, or else `default`, which is not stored."""
        try:
            value = self._values[self._call.key]
        except IndexError:
            value = self._load()[self._call.key]
        return default if value is None else value

    def set(self, value: T | None) -> None:
        """Replaces the key's value. None clears it."""
        key = self._call.key
        try:
            self._values[key] = value
        except IndexError:
            self._load()[key] = value
        self._written[key] = True

    def take(self) -> T | None:
        """Clears the key's value, and returns it."""
        value = self.get()
        self.set(None)
        return value

    def clear(self) -> None:
        """Removes the key's value."""
        self.set(None)

    def _load(self) -> list[T | None]:
        """Reads the values of all the call's keys at its first use."""
        self._call.need_key(self._state.label)
        count = len(self._call.keys.ends)
        lookup = _host.state.get_values(self._state.index, list(range(count)))
        self._stored = _host.unpack(lookup.values)
        with self._failing_the_batch("read"):
            found = iter(self._state.codec.decode_all(list(compress(self._stored, lookup.found))))
        self._values = [next(found) if is_found else None for is_found in lookup.found]
        self._written = [False] * count
        return self._values

    def _flush(self) -> None:
        values, written, stored = self._values, self._written, self._stored
        mutable = self._state.codec.shape.mutable
        keys = list(range(len(values)) if mutable else compress(range(len(values)), written))
        if cleared := [key for key in keys if values[key] is None]:
            keys = [key for key in keys if values[key] is not None]
            if cleared := [key for key in cleared if written[key] and stored[key]]:
                _host.state.clear(self._state.index, cleared)
        with self._failing_the_batch("write"):
            items = self._state.codec.encode_all([values[key] for key in keys])
        if mutable and not all(written):
            # Only its bytes tell whether a value was changed in place.
            changed = [written[k] or item != stored[k] for k, item in zip(keys, items, strict=True)]
            keys, items = list(compress(keys, changed)), list(compress(items, changed))
        if keys:
            _host.state.put_values(self._state.index, keys, _host.pack(items))

    def _reset(self) -> None:
        self._values, self._stored, self._written = [], [], []

    @contextmanager
    def _failing_the_batch(self, verb: str) -> Iterator[None]:
        """Any key may be to blame, so the host must look for the row."""
        try:
            yield
        except Exception as error:
            raise BatchFailure(f"cannot {verb} {self._state.label}: {explain(error)}") from None
