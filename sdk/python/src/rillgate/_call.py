"""Where the host's current call has got to."""

from __future__ import annotations

import operator
from typing import Protocol

from rillgate import _host

MIN_TIME = -(2**63)
"""The watermark before the first."""
MAX_TIME = 2**63 - 1
"""The watermark at the end of input."""

NO_KEY = 2**31 - 1


class Buffer(Protocol):
    """What one call has read and written."""

    def _flush(self) -> None:
        """Hands the changes to the host."""

    def _reset(self) -> None:
        """Forgets everything."""


class Call:
    """Shared by an instance's context, inputs, outputs and states."""

    __slots__ = ("broadcast", "buffers", "input", "key", "keys", "now", "row", "times", "watermark")

    def __init__(self) -> None:
        self.buffers: list[Buffer] = []
        self.input: int | None = None
        """None while timers fire."""
        self.broadcast = False
        self.keys = _host.pack([])
        self.times: list[int] = []
        self.watermark = self.now = MIN_TIME
        self.row = 0
        self.key = NO_KEY
        """An index into `keys`."""

    def need_key(self, purpose: str) -> int:
        if self.key == NO_KEY:
            raise RuntimeError(f"{purpose} needs a timer or a record of a keyed input")
        return self.key


def checked_time(time: int) -> int:
    """Raises what would otherwise trap on its way to the host."""
    if not MIN_TIME <= operator.index(time) <= MAX_TIME:
        raise OverflowError(f"the time {time} does not fit 64 bits")
    return time
