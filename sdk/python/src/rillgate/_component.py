"""The component's exports. The build imports this module, and saves the memory that results."""

import gc
import io
import logging
import sys

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import handler
from wit_world.imports import telemetry, types

from rillgate import _host
from rillgate._errors import BatchFailure, ConfigError, explain, printable
from rillgate._instance import Instance
from rillgate._operator import exported
from rillgate._preload import import_with_all_it_names

# Above what a batch allocates, so that the collector seldom walks records that are about to go.
GC_THRESHOLD = 50_000
LEVELS = (
    (logging.ERROR, telemetry.Level.ERROR),
    (logging.WARNING, telemetry.Level.WARN),
    (logging.INFO, telemetry.Level.INFO),
)


class BuildError(ImportError):
    """`rillgate build` finds this name in the traceback, and shows only the message."""


class JobLog(logging.Handler):
    """Sends what `logging` gets to the job's log."""

    def emit(self, record: logging.LogRecord) -> None:
        levels = (level for least, level in LEVELS if record.levelno >= least)
        telemetry.log(next(levels, telemetry.Level.DEBUG), printable(self.format(record)))


class Handler(exports.Handler):
    # The bindings make a new handler for every call.
    instance: Instance

    def open(self, setup: handler.Setup) -> handler.Description:
        logging.basicConfig(format="%(message)s", handlers=[JobLog()], force=True)
        try:
            Handler.instance = Instance(exported[0], setup)
        except Exception as error:
            setting = error.setting if isinstance(error, ConfigError) else ()
            raise Err(handler.SetupError(explain(error), list(map(str, setting)))) from None
        return self.instance.description

    def process(self, batch: handler.Batch) -> None:
        try:
            self.instance.process(batch)
        except BatchFailure as error:
            raise _failure(error) from None

    def fire(self, timers: handler.DueTimers) -> None:
        try:
            self.instance.fire(timers)
        except BatchFailure as error:
            raise _failure(error) from None

    def migrate(self, state: int, from_version: int, values: types.Blobs) -> types.Blobs:
        try:
            declared = self.instance.states[state]
            return _host.pack(declared.migrate(from_version, _host.unpack(values)))
        except BatchFailure as error:
            raise _failure(error) from None


def _failure(error: BatchFailure) -> Err[handler.Failure]:
    return Err(handler.Failure(explain(error), error.row))


def _prepare() -> None:
    logging.root.setLevel(logging.INFO)
    sys.dont_write_bytecode = True
    try:
        import_with_all_it_names("app")
    except ModuleNotFoundError as error:
        advice = "list its package under `dependencies` in pyproject.toml"
        raise BuildError(f"cannot import app.py: {explain(error)}; {advice}") from None
    except Exception as error:
        raise BuildError(f"cannot import app.py: {explain(error)}") from None
    if len(exported) != 1:
        raise BuildError(f"app.py must mark one operator with `@export`, not {len(exported)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    gc.collect()
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)


_prepare()
