"""Records out."""

from rillgate import _host
from rillgate._call import Call, checked_time
from rillgate._json import serialize


class Output:
    """One of the operator's outputs, which keeps its order."""

    __slots__ = ("_call", "_index", "_rows", "_times", "_values")

    def __init__(self, call: Call, index: int) -> None:
        self._call = call
        self._index = index
        # To keep the order, either new records wait here or forwarded rows do, never both.
        self._values: list[bytes] = []
        self._times: list[int] = []
        self._rows: list[int] = []
        call.buffers.append(self)

    def emit(self, value: object, *, time: int | None = None) -> None:
        """Emits `bytes` as they are and all else as JSON, by default at the current event time."""
        record = value if type(value) is bytes else serialize(value)
        time = self._call.times[self._call.row] if time is None else checked_time(time)
        if self._rows:
            self._send()
        self._values.append(record)
        self._times.append(time)

    def forward(self) -> None:
        """Passes the whole record on, without copying it."""
        if self._call.input is None:
            raise RuntimeError("a timer has no record to forward")
        if self._values:
            self._send()
        self._rows.append(self._call.row)

    def _send(self) -> None:
        if self._values:
            _host.output.emit(self._index, _host.pack(self._values), self._times)
            self._values, self._times = [], []
        if self._rows:
            _host.output.forward(self._index, self._rows)
            self._rows = []

    def _flush(self) -> None:
        self._send()

    def _reset(self) -> None:
        self._values, self._times, self._rows = [], [], []
