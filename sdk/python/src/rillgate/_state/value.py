"""One value per key."""

from __future__ import annotations

from itertools import compress, repeat
from operator import and_, is_not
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
        self._written: list[bool] = []
        self._stored: _host.state.Lookup | None = None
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
        self._stored = stored = _host.state.get_values(self._state.index, list(range(count)))
        try:
            values = self._state.codec.decode_packed(stored.values)
        except Exception as error:
            raise self._failure("read", error) from None
        if len(values) < count:
            found = iter(values)
            values = [next(found) if is_found else None for is_found in stored.found]
        self._values, self._written = values, [False] * count
        return values

    def _flush(self) -> None:
        if not self._values or self._stored is None:
            return
        values, written, stored = self._values, self._written, self._stored
        keys = list(range(len(values)))
        maybe_unchanged = self._state.codec.shape.mutable and not all(written)
        present = list(map(is_not, values, repeat(None)))
        chosen = present if maybe_unchanged else written
        if not all(present):
            chosen = list(map(and_, chosen, present))
            if cleared := [
                k for k in compress(keys, written) if stored.found[k] and not present[k]
            ]:
                _host.state.clear(self._state.index, cleared)
        keys = list(compress(keys, chosen))
        try:
            items = self._state.codec.encode_all(list(compress(values, chosen)))
        except Exception as error:
            raise self._failure("write", error) from None
        if maybe_unchanged:
            # Only its bytes tell whether a value was changed in place.
            before = _host.unpack(stored.values)
            changed = [written[k] or item != before[k] for k, item in zip(keys, items, strict=True)]
            keys, items = list(compress(keys, changed)), list(compress(items, changed))
        if keys:
            _host.state.put_values(self._state.index, keys, _host.pack(items))

    def _reset(self) -> None:
        self._values, self._stored, self._written = [], None, []

    def _failure(self, verb: str, error: Exception) -> BatchFailure:
        """Any key may be to blame, so the host must look for the row."""
        return BatchFailure(f"cannot {verb} {self._state.label}: {explain(error)}")
