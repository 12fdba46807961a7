"""Exceptions, and how they read in the job's log."""

import re
from traceback import walk_tb

MAX_FRAMES = 5
SDK_FOLDER = __file__.removesuffix("_errors.py")
# The build mounts each folder of the module path under a number.
MOUNT = re.compile(r"^/\d+/")


class RecordError(Exception):
    """Fails the record or timer with exactly this message. Other exceptions add their place."""


class ConfigError(Exception):
    """Refuses the configuration. `setting` is the path to the guilty setting within `config`."""

    def __init__(self, message: str, *setting: str) -> None:
        super().__init__(message)
        self.setting = setting


class MismatchError(ValueError):
    """A JSON value that does not fit the type it is read as."""

    def __init__(self, why: str, *path: str) -> None:
        self.why = why
        self.path = path

    def within(self, step: object) -> "MismatchError":
        return MismatchError(self.why, str(step), *self.path)

    def __str__(self) -> str:
        return f"`{'.'.join(self.path)}`: {self.why}" if self.path else self.why


class BatchFailure(BaseException):
    """Fails a call for a row other than the current one, so an operator must not catch it."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


def explain(error: BaseException) -> str:
    """The message, and for an unexpected exception its type and the innermost frames."""
    if isinstance(error, RecordError | ConfigError | BatchFailure):
        return printable(str(error))
    frames = [
        f"{MOUNT.sub('', frame.f_code.co_filename)}:{line} in {frame.f_code.co_name}"
        for frame, line in walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith((SDK_FOLDER, "/python/", "<"))
    ]
    text = str(error)
    if not isinstance(error, MismatchError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    if frames:
        text += f" (at {', from '.join(reversed(frames[-MAX_FRAMES:]))})"
    return printable(text)


def printable(text: str) -> str:
    """Escapes lone surrogates, which cannot cross to the host."""
    return text.encode(errors="backslashreplace").decode()
