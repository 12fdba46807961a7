"""What is measured of the server, and by how much each may grow."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.process import resident_mib
from soak.server import Server

Sample = dict[str, float]


class Measure(NamedTuple):
    """It is flat if it grows by no more than `tolerance`, which is in its own unit."""

    name: str
    tolerance: float
    read: Callable[[Server], float]


def _sizes(folder: Path) -> Iterator[int]:
    """Of the files and folders below it, which may vanish meanwhile."""
    for parent, folders, files in os.walk(folder):
        yield from (0 for _ in folders)
        for name in files:
            with suppress(FileNotFoundError):
                yield Path(parent, name).stat().st_size


def _mib(*folders: Path) -> float:
    return sum(size for folder in folders for size in _sizes(folder)) / 2**20


def _entries(server: Server) -> int:
    """Shows a leak of files that are too small for their size to."""
    return sum(1 for top in (server.data, server.temporary, server.bucket) for _ in _sizes(top))


def _listed(server: Server, name: str) -> int:
    return len(list(Path(f"/proc/{server.pid}/{name}").iterdir()))


# The counts of handles and files swing with RocksDB's compactions.
MEASURES = (
    Measure("Resident memory, MiB", 32, lambda server: resident_mib(server.pid)),
    Measure("File handles", 8, lambda server: _listed(server, "fd")),
    Measure("Threads", 4, lambda server: _listed(server, "task")),
    Measure("Local disk, MiB", 4, lambda server: _mib(server.data, server.temporary)),
    Measure("S3, MiB", 2, lambda server: _mib(server.bucket)),
    Measure("Files and folders in both", 60, _entries),
)


def sample(server: Server) -> Sample:
    return {measure.name: measure.read(server) for measure in MEASURES}
