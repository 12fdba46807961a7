"""Write Rillgate operators in Python.

An operator is a class in `app.py`. The host may replace its instance between any two batches, so
whatever must last belongs in state::

    @export
    class Counter(Operator[Click]):
        def __init__(self, setup: Setup) -> None:
            self.total = setup.value_state("total", int)

        def process(self, cx: Context, click: Click) -> None:
            self.total.set(self.total.get(0) + click.weight)
"""

from rillgate._call import MAX_TIME, MIN_TIME
from rillgate._context import Clock, Context, Timer
from rillgate._errors import ConfigError, RecordError
from rillgate._input import Field, Input
from rillgate._operator import Operator, export
from rillgate._output import Output
from rillgate._setup import Setup
from rillgate._state.declared import StateOptions
from rillgate._state.list import ListState
from rillgate._state.map import BroadcastState, MapState
from rillgate._state.value import ValueState

__all__ = [
    "MAX_TIME",
    "MIN_TIME",
    "BroadcastState",
    "Clock",
    "ConfigError",
    "Context",
    "Field",
    "Input",
    "ListState",
    "MapState",
    "Operator",
    "Output",
    "RecordError",
    "Setup",
    "StateOptions",
    "Timer",
    "ValueState",
    "export",
]
