"""A running operator: the loops over a call's records and timers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count, repeat
from typing import Any

from rillgate import _host
from rillgate._call import NO_KEY, Call
from rillgate._context import Clock, Context, Timer
from rillgate._errors import BatchFailure, explain
from rillgate._operator import Operator
from rillgate._setup import Setup


class Instance:
    """Its calls raise `BatchFailure`."""

    def __init__(self, cls: type[Operator[Any]], given: _host.handler.Setup) -> None:
        self.call = Call()
        self.cx = Context(self.call)
        setup = Setup(given, self.call, self.cx)
        self.operator = cls(setup)
        setup.input._bind(self.operator.process)
        self.description = setup._describe()
        self.inputs, self.states = setup._inputs, setup._states

    def process(self, batch: _host.handler.Batch) -> None:
        source = self.inputs[batch.input]
        self.call.input, self.call.broadcast = batch.input, source.is_broadcast
        self.run(batch, source._handler, batch.row_keys or repeat(NO_KEY), source._read(batch))

    def fire(self, due: _host.handler.DueTimers) -> None:
        clock = Clock[due.clock.name]
        self.call.input, self.call.broadcast = None, False
        self.run(due, self.operator.on_timer, count(), [Timer(clock, time) for time in due.times])

    def run(
        self,
        given: _host.handler.Batch | _host.handler.DueTimers,
        handle: Callable[[Context, Any], None],
        keys: Iterable[int],
        records: list[Any],
    ) -> None:
        call, cx = self.call, self.cx
        call.keys, call.times = given.keys, given.times
        call.watermark, call.now = given.watermark, given.now
        try:
            for call.row, call.key, record in zip(count(), keys, records, strict=False):
                if handle(cx, record) is not None:  # type: ignore[func-returns-value]
                    raise TypeError("a handler must not return or yield records; use `cx.emit`")
        except (Exception, SystemExit) as error:
            raise BatchFailure(explain(error), call.row) from None
        else:
            for buffer in call.buffers:
                buffer._flush()
        finally:
            for buffer in call.buffers:
                buffer._reset()
