"""What the soak must know of a job."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

Record = dict[str, int]
Row = tuple[int | None, ...]

# The first event time of every input, in epoch milliseconds: the generator's default.
START = 1_735_689_600_000


class Input(NamedTuple):
    """A source that the soak feeds. Each record depends on its number alone."""

    kind: Literal["file", "http", "kafka"]
    per_second: int
    record: Callable[[int], Record]


class Job(NamedTuple):
    """`answer` takes each source's number of records, and gives rows of the `columns`."""

    name: str
    inputs: Mapping[str, Input]
    sink: Literal["json", "parquet", "kafka"]
    columns: tuple[str, ...]
    answer: Callable[[Mapping[str, int]], Iterable[Row]]

    @property
    def template(self) -> str:
        """Its definition, with the `$names` that `deployment` fills in."""
        return (Path(__file__).with_name("jobs") / f"{self.name}.toml").read_text()

    @property
    def output(self) -> str:
        """The name of its sink's folder or topic."""
        return f"{self.name}-out"
