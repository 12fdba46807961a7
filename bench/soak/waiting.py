"""Waits for what a busy machine may be slow to bring about."""

import time
from collections.abc import Callable

from harness.process import BenchError

PATIENCE_SECONDS = 300


def wait_until(condition: Callable[[], object], what: str) -> None:
    """`what` completes "waited for"."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"waited {PATIENCE_SECONDS} s for {what}")
        time.sleep(0.2)


def sleep_until(moment: float) -> None:
    """By the monotonic clock."""
    time.sleep(max(0, moment - time.monotonic()))
