"""Feeds the sources at a steady rate, whether or not the server is up."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from soak import outlets
from soak.job import Input, Job
from soak.jobs import JOBS
from soak.outlets import KafkaClient
from soak.server import Server

PAUSE_SECONDS = 0.2

Outlet = Callable[[int, Sequence[str]], None]


class Feeders:
    """A thread for each source."""

    def __init__(self, feeds: dict[str, Future[int]], stop: threading.Event) -> None:
        self._feeds, self._stop = feeds, stop

    def require_feeding(self) -> None:
        """Raises the error of one that has failed."""
        for feed in self._feeds.values():
            if feed.done():
                feed.result()

    def finish(self) -> dict[str, int]:
        """Returns how many records each source was given."""
        self._stop.set()
        return {source: feed.result() for source, feed in self._feeds.items()}


def make_folders_and_topics(server: Server, kafka: KafkaClient) -> None:
    """What must be there before the jobs are deployed."""
    for job in JOBS:
        if job.sink == "kafka":
            kafka.create(job.output)
        for source, given in job.inputs.items():
            if given.kind == "kafka":
                kafka.create(source)
            elif given.kind == "file":
                (server.files / source).mkdir()


@contextmanager
def feeding(server: Server, kafka: KafkaClient) -> Iterator[Feeders]:
    """Starts all of them."""
    stop, abandon = threading.Event(), threading.Event()
    with ThreadPoolExecutor(sum(len(job.inputs) for job in JOBS)) as pool:
        feeds = {
            source: pool.submit(_feed, given, _outlet(job, source, server, kafka, abandon), stop)
            for job in JOBS
            for source, given in job.inputs.items()
        }
        try:
            yield Feeders(feeds, stop)
        finally:
            stop.set()
            # Or a batch would be posted again and again to a server that has failed.
            abandon.set()


def _outlet(
    job: Job, source: str, server: Server, kafka: KafkaClient, abandon: threading.Event
) -> Outlet:
    match job.inputs[source].kind:
        case "file":
            return partial(outlets.append, server.files / source)
        case "http":
            return partial(outlets.post, server, f"/jobs/{job.name}/sources/{source}", abandon)
        case "kafka":
            return partial(kafka.produce, source)


def _feed(given: Input, outlet: Outlet, stop: threading.Event) -> int:
    """Each batch has all that is due. If one input of a join fell behind, its state would grow."""
    start, sent = time.monotonic(), 0
    while not stop.wait(PAUSE_SECONDS):
        due = int((time.monotonic() - start) * given.per_second)
        outlet(sent, [json.dumps(given.record(number)) for number in range(sent, due)])
        sent = due
    return sent
