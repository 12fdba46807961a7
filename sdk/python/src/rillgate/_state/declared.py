"""What all kinds of state have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any, TypedDict

from rillgate import _host
from rillgate._errors import BatchFailure, MismatchError, explain
from rillgate._shapes import Record, last_parameter
from rillgate._state.codec import Codec, codec_of

MILLISECOND = timedelta(milliseconds=1)


class StateOptions(TypedDict, total=False):
    """The keyword arguments of every declaration of state."""

    time_to_live: timedelta | None
    """Each value, item or entry vanishes this long after it was written, by the wall clock."""
    version: int
    """0 at first. Raise it for any change but an added field with a default."""
    migrations: Mapping[int, Callable[[Any], object]]
    """By earlier version, a function from its values, as they are annotated, to today's."""


class Declared:
    """A state's description, and the way to read and write its values."""

    def __init__(
        self,
        index: int,
        name: str,
        kind: str,
        of: object,
        *,
        time_to_live: timedelta | None = None,
        version: int = 0,
        migrations: Mapping[int, Callable[[Any], object]] | None = None,
    ) -> None:
        self.index, self.name, self.version = index, name, version
        self.label = f"the state `{name}`"
        self.codec = codec_of(of)
        self.migrations = {
            old: (Codec(last_parameter(migrate)), migrate)
            for old, migrate in (migrations or {}).items()
        }
        if time_to_live is not None and time_to_live <= timedelta():
            raise ValueError(f"{self.label} needs a positive time to live")
        if not 0 <= version < 2**32:
            raise ValueError(f"{self.label} cannot have the version {version}")
        if (newest := max(self.migrations, default=-1)) >= version:
            raise ValueError(
                f"{self.label} migrates from version {newest}, so its own `version` must be "
                f"greater, but it is {version}"
            )
        self.description = _host.handler.StateDescription(
            name=name,
            kind=_host.handler.StateKind[kind],
            time_to_live_ms=None if time_to_live is None else -(-time_to_live // MILLISECOND),
            encoding="json",
            fields=self.codec.shape.names if isinstance(self.codec.shape, Record) else [],
            version=version,
        )

    def decode(self, data: bytes) -> Any:  # noqa: ANN401
        try:
            return self.codec.decode(data)
        except MismatchError as error:
            raise MismatchError(f"cannot read {self.label}: {error}") from None

    def encode(self, value: object) -> bytes:
        try:
            return self.codec.encode(value)
        except MismatchError as error:
            raise MismatchError(f"cannot write {self.label}: {error}") from None

    def migrate(self, old: int, items: list[bytes]) -> list[bytes]:
        if old != self.version and old not in self.migrations:
            raise BatchFailure(
                f"{self.label} was stored at version {old} and is now at {self.version}; "
                f"declare it with `migrations={{{old}: ...}}`"
            )
        codec, migrate = self.migrations.get(old, (self.codec, None))
        migrated = []
        for row, data in enumerate(items):
            try:
                value = codec.decode(data)
                migrated.append(self.encode(migrate(value)) if migrate else data)
            except Exception as error:
                why = f"cannot read version {old} of `{self.name}`: {explain(error)}"
                raise BatchFailure(why, row) from None
        return migrated
