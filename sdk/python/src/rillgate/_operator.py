"""The class that a user writes."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from rillgate._context import Context, Timer
from rillgate._setup import Setup

T = TypeVar("T")


class Operator(ABC, Generic[T]):
    """A function of one record. An exception undoes all that the record or timer did."""

    def __init__(self, setup: Setup) -> None:
        """Reads the configuration, and declares states, side outputs and further inputs."""

    @abstractmethod
    def process(self, cx: Context, record: T, /) -> None:
        """Handles a record of the first input, which is read as `record` is annotated."""

    def on_timer(self, cx: Context, timer: Timer, /) -> None:
        """Handles a timer that is due, under the key that set it."""
        raise NotImplementedError(f"{type(self).__name__} sets timers, but has no `on_timer`")


OperatorClass = TypeVar("OperatorClass", bound=type[Operator[Any]])

exported: list[type[Operator[Any]]] = []


def export(cls: OperatorClass) -> OperatorClass:
    """Marks the one operator that the component holds."""
    exported.append(cls)
    return cls
