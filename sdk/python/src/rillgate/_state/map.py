"""Maps: one per key, or one for all keys."""

from collections.abc import ItemsView, Iterator, MutableMapping, ValuesView
from typing import TypeVar, cast

from rillgate import _host
from rillgate._call import Call
from rillgate._json import serialize
from rillgate._state.codec import Codec
from rillgate._state.declared import Declared

K = TypeVar("K")
V = TypeVar("V")

# No JSON is empty.
NO_ENTRY = b""


class MapState(MutableMapping[K, V]):
    """One map per key, in no promised order. It holds copies: assign a changed value again."""

    def __init__(self, call: Call, state: Declared, names: type[K]) -> None:
        self._call, self._state, self._names = call, state, Codec(names)
        # By key and name, as JSON.
        self._known: dict[tuple[int, bytes], bytes] = {}
        self._written: dict[int, dict[bytes, bytes]] = {}
        self._cleared: set[int] = set()
        call.buffers.append(self)

    def __getitem__(self, name: K) -> V:
        if data := self._find(name):
            return cast("V", self._state.decode(data))
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        return bool(self._find(name))

    def __setitem__(self, name: K, value: V) -> None:
        self._changes()[self._names.encode(name)] = self._state.encode(value)

    def __delitem__(self, name: K) -> None:
        if name not in self:
            raise KeyError(name)
        self.discard(name)

    def discard(self, name: K) -> None:
        """Removes an entry if it is there, without reading it."""
        self._changes()[serialize(name)] = NO_ENTRY

    def clear(self) -> None:
        """Removes all entries."""
        self._changes().clear()
        self._cleared.add(self._key())

    def __iter__(self) -> Iterator[K]:
        return (self._names.decode(name) for name, _ in self._entries())

    def __len__(self) -> int:
        """Reads the whole map."""
        return sum(1 for _ in self._entries())

    def __bool__(self) -> bool:
        return any(self._entries())

    def _key(self) -> int:
        return self._call.need_key(self._state.label)

    def _changes(self) -> dict[bytes, bytes]:
        return self._written.setdefault(self._key(), {})

    def _find(self, wanted: object) -> bytes:
        key, name = self._key(), serialize(wanted)
        if (data := self._written.get(key, {}).get(name)) is not None:
            return data
        if key in self._cleared:
            return NO_ENTRY
        if (key, name) not in self._known:
            lookup = _host.state.get_entries(self._state.index, [key], _host.pack([name]))
            self._known[key, name] = lookup.values.data
        return self._known[key, name]

    def _entries(self) -> Iterator[tuple[bytes, bytes]]:
        """Leaves out what is removed on the way, so that each name can be looked up."""
        key = self._key()
        written = self._written.setdefault(key, {})
        written_before = dict.fromkeys(written)
        for name in written_before:
            if data := written.get(name):
                yield name, data
        for page in () if key in self._cleared else _host.pages(self._state.index, key):
            for name, data in zip(_host.unpack(page.names), _host.unpack(page.values), strict=True):
                if key in self._cleared:
                    return
                if name not in written_before and written.get(name) != NO_ENTRY:
                    # Looking up the name at hand is then free, and a long map is not kept whole.
                    self._known[key, name] = data
                    yield name, data
                    self._known.pop((key, name), None)

    def _flush(self) -> None:
        index = self._state.index
        if self._cleared:
            _host.state.clear(index, list(self._cleared))
        changes = [(key, *entry) for key, map_ in self._written.items() for entry in map_.items()]
        if removals := [change for change in changes if not change[2]]:
            keys, names, _ = zip(*removals, strict=True)
            _host.state.remove_entries(index, list(keys), _host.pack(names))
        if puts := [change for change in changes if change[2]]:
            keys, names, values = zip(*puts, strict=True)
            _host.state.put_entries(index, list(keys), _host.pack(names), _host.pack(values))

    def _reset(self) -> None:
        self._known.clear()
        self._written.clear()
        self._cleared.clear()


class BroadcastState(MapState[K, V]):
    """One map for all keys. A batch's records share the values, so change none in place."""

    def __init__(self, call: Call, state: Declared, names: type[K]) -> None:
        super().__init__(call, state, names)
        self._whole: dict[K, V] | None = None

    def __iter__(self) -> Iterator[K]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def items(self) -> ItemsView[K, V]:
        return self._all().items()

    def values(self) -> ValuesView[V]:
        return self._all().values()

    def _all(self) -> dict[K, V]:
        """Rules tend to be read for every record, so they are decoded once per batch."""
        if self._whole is None:
            name_of, value_of = self._names.decode, self._state.decode
            # By name, so that the order does not depend on where batches end.
            self._whole = {name_of(name): value_of(data) for name, data in sorted(self._entries())}
        return self._whole

    def _key(self) -> int:
        return 0

    def _changes(self) -> dict[bytes, bytes]:
        if not self._call.broadcast:
            raise RuntimeError(f"only a broadcast input may write {self._state.label}")
        self._whole = None
        return super()._changes()

    def _reset(self) -> None:
        super()._reset()
        self._whole = None
