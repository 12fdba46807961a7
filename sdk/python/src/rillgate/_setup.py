"""What an operator declares when it starts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, Unpack, cast

from rillgate import _host, _json
from rillgate._call import Call
from rillgate._context import Context
from rillgate._errors import ConfigError, MismatchError
from rillgate._input import Input
from rillgate._output import Output
from rillgate._shapes import shape_of
from rillgate._state.declared import Declared, StateOptions
from rillgate._state.list import ListState
from rillgate._state.map import BroadcastState, MapState
from rillgate._state.value import ValueState

K = TypeVar("K")
T = TypeVar("T")


class Setup:
    """An operator's configuration and declarations. The same setup must declare the same."""

    def __init__(self, given: _host.handler.Setup, call: Call, main: Output) -> None:
        self.node: str = given.node
        """The node's name in the job."""
        self.input = Input(call, given.inputs, 0, "input")
        """The first input, whose records go to `process`."""
        self._call = call
        self._wirings = given.inputs
        self._config = _json.parse(given.config.encode())
        self._config_was_read = False
        self._described = False
        self._inputs = [self.input]
        self._outputs = {"main": main}
        self._states: list[Declared] = []

    def config(self, of: type[T]) -> T:
        """Reads the node's `config` table, usually as a dataclass."""
        self._config_was_read = True
        try:
            return cast("T", shape_of(of, strict=True).read(self._config))
        except MismatchError as error:
            raise ConfigError(str(error), *error.path) from None

    def add_input(self, name: str, handler: Callable[[Context, Any], None]) -> Input:
        """Declares another input, with a method like `process`."""
        self._refuse_late(name)
        added = Input(self._call, self._wirings, len(self._inputs), name)
        added._bind(handler)
        self._inputs.append(added)
        return added

    def output(self, name: str) -> Output:
        """Declares a side output, which a job reads as `node.name`."""
        self._refuse_late(name)
        if name not in self._outputs:
            self._outputs[name] = Output(self._call, len(self._outputs))
        return self._outputs[name]

    def value_state(self, name: str, of: type[T], **options: Unpack[StateOptions]) -> ValueState[T]:
        """Declares one value per key."""
        return ValueState(self._call, self._declare(name, "VALUE", of, options))

    def list_state(self, name: str, of: type[T], **options: Unpack[StateOptions]) -> ListState[T]:
        """Declares one list per key."""
        return ListState(self._call, self._declare(name, "LIST", of, options))

    def map_state(
        self, name: str, names: type[K], values: type[T], **options: Unpack[StateOptions]
    ) -> MapState[K, T]:
        """Declares one map per key."""
        return MapState(self._call, self._declare(name, "MAP", values, options), names)

    def broadcast_state(
        self, name: str, names: type[K], values: type[T], **options: Unpack[StateOptions]
    ) -> BroadcastState[K, T]:
        """Declares one map for all keys, which only the records of a broadcast input may write."""
        return BroadcastState(self._call, self._declare(name, "BROADCAST", values, options), names)

    def _declare(self, name: str, kind: str, of: object, options: StateOptions) -> Declared:
        self._refuse_late(name)
        if any(state.name == name for state in self._states):
            raise ValueError(f"the state `{name}` is declared twice")
        self._states.append(Declared(len(self._states), name, kind, of, **options))
        return self._states[-1]

    def _refuse_late(self, name: str) -> None:
        if self._described:
            raise RuntimeError(f"`{name}` must be declared in `__init__`")

    def _describe(self) -> _host.handler.Description:
        if self._config and not self._config_was_read:
            name = next(iter(self._config))
            raise ConfigError(f"unknown setting `{name}`; this operator takes no settings", name)
        self._described = True
        return _host.handler.Description(
            [each._describe() for each in self._inputs],
            list(self._outputs),
            [state.description for state in self._states],
        )
