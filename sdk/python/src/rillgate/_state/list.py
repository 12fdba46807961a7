"""One list per key."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from rillgate import _host
from rillgate._call import Call
from rillgate._state.declared import Declared

T = TypeVar("T")


class ListState(Generic[T]):
    """One list per key, which holds copies. Appending does not read it."""

    __slots__ = ("_appended", "_call", "_cleared", "_state")

    def __init__(self, call: Call, state: Declared) -> None:
        self._call, self._state = call, state
        self._appended: dict[int, list[bytes]] = {}
        self._cleared: set[int] = set()
        call.buffers.append(self)

    def append(self, item: T) -> None:
        """Adds an item at the end of the key's list."""
        data = self._state.encode(item)
        self._appended.setdefault(self._key(), []).append(data)

    def extend(self, items: Iterable[T]) -> None:
        """Appends each item."""
        for item in list(items):
            self.append(item)

    def clear(self) -> None:
        """Removes all the key's items."""
        key = self._key()
        self._appended.pop(key, None)
        self._cleared.add(key)

    def __iter__(self) -> Iterator[T]:
        """The key's items in order, read page by page."""
        key = self._key()
        appended = list(self._appended.get(key, ()))
        if key not in self._cleared:
            for page in _host.pages(self._state.index, key):
                yield from map(self._state.decode, _host.unpack(page.values))
        yield from map(self._state.decode, appended)

    def __bool__(self) -> bool:
        return any(True for _ in self)

    def _key(self) -> int:
        return self._call.need_key(self._state.label)

    def _flush(self) -> None:
        if self._cleared:
            _host.state.clear(self._state.index, list(self._cleared))
        if self._appended:
            keys = [key for key, items in self._appended.items() for _ in items]
            items = [item for items in self._appended.values() for item in items]
            _host.state.append_items(self._state.index, keys, _host.pack(items))

    def _reset(self) -> None:
        self._appended.clear()
        self._cleared.clear()
