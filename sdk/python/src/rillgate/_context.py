"""What a record or a timer knows and can do."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from enum import Enum
from typing import Any

from rillgate import _host, _json
from rillgate._call import MIN_TIME, Call, checked_time
from rillgate._output import Output

MAX_COUNT = 2**64 - 1


class Clock(Enum):
    """What a timer goes by."""

    EVENT = "event"
    """The records' own time, which advances with the watermark."""
    PROCESSING = "processing"
    """The wall clock."""


@dataclass(frozen=True, slots=True)
class Timer:
    """A timer that is due."""

    clock: Clock
    time: int


class Context(Output):
    """The record or timer at hand, and the main output. Times are epoch milliseconds."""

    __slots__ = ("_counts", "_timers")

    def __init__(self, call: Call) -> None:
        super().__init__(call, 0)
        self._counts: dict[str, int] = {}
        # For each clock, whether the last word on a key and time was to set that timer.
        self._timers: dict[Clock, dict[tuple[int, int], bool]] = {clock: {} for clock in Clock}

    @property
    def key(self) -> Any:  # noqa: ANN401
        """The key as a JSON value. One of several fields is a list."""
        return _json.parse(self.key_json)

    @property
    def key_json(self) -> bytes:
        """The key's canonical JSON."""
        return _host.item(self._call.keys, self._call.need_key("`key`"))

    @property
    def time(self) -> int:
        """The record's event time, or the timer's time."""
        time = self._call.times[self._call.row]
        if time == MIN_TIME:
            raise RuntimeError("the record has no event time; give its source a `time`")
        return time

    @property
    def watermark(self) -> int:
        """No record at or before this time is expected any more."""
        return self._call.watermark

    @property
    def now(self) -> int:
        """The wall clock at the start of the batch."""
        return self._call.now

    def set_timer(self, time: int, clock: Clock = Clock.EVENT) -> None:
        """Has `on_timer` called for this key. Setting a timer twice sets one."""
        self._timers[clock][self._call.need_key("a timer"), checked_time(time)] = True

    def delete_timer(self, time: int, clock: Clock = Clock.EVENT) -> None:
        """Deletes a timer of this key, if it is set."""
        self._timers[clock][self._call.need_key("a timer"), checked_time(time)] = False

    def count(self, name: str, amount: int = 1) -> None:
        """Adds to one of the node's counters."""
        if operator.index(amount) < 0:
            raise ValueError(f"a counter only grows, but the amount is {amount}")
        self._counts[name] = self._counts.get(name, 0) + amount

    def _flush(self) -> None:
        super()._flush()
        for name, amount in self._counts.items():
            _host.telemetry.count(str(name), min(amount, MAX_COUNT))
        changes = ((True, _host.timers.set_timers), (False, _host.timers.delete_timers))
        for clock, timers in self._timers.items():
            for wanted, change in changes:
                if chosen := [timer for timer, is_set in timers.items() if is_set is wanted]:
                    keys, times = map(list, zip(*chosen, strict=True))
                    change(_host.types.Clock[clock.name], keys, times)

    def _reset(self) -> None:
        super()._reset()
        self._counts.clear()
        for timers in self._timers.values():
            timers.clear()
