"""The ways into a source. Each takes the number of a batch's first record, and its lines."""

import json
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.kafka import Broker, java
from harness.process import BenchError
from soak.requests import NoAnswerError
from soak.server import Server
from soak.waiting import wait_until

PARTITIONS = 2
LINES_PER_FILE = 30_000


def append(folder: Path, first: int, lines: Sequence[str]) -> None:
    """Begins a new file now and then, as a log does."""
    with (folder / f"{first // LINES_PER_FILE:05}.jsonl").open("a") as file:
        file.write("".join(f"{line}\n" for line in lines))


def post(
    server: Server, path: str, abandon: threading.Event, first: int, lines: Sequence[str]
) -> None:
    """Sends the batch under one key until it is taken, as the source asks of its clients."""

    def is_taken() -> bool:
        try:
            status, answer = server.post_records(path, str(first), "\n".join(lines).encode())
        except NoAnswerError:
            return False
        if status not in (200, 429, 503):
            raise BenchError(f"POST {path} gave {status}: {answer.decode()}")
        return status == 200

    wait_until(lambda: abandon.is_set() or is_taken(), f"{path} to take a request")


class KafkaClient:
    """Kafka's own clients, behind the `Client.java` of the tests."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process, self._turn = process, threading.Lock()

    def create(self, topic: str) -> None:
        self._ask(do="create", topic=topic, partitions=PARTITIONS, settings={})

    def produce(self, topic: str, first: int, lines: Sequence[str]) -> None:
        """The partitions take the records in turn."""
        messages = [
            {"partition": number % PARTITIONS, "value": line, "headers": []}
            for number, line in enumerate(lines, first)
        ]
        self._ask(do="produce", topic=topic, messages=messages)

    def _ask(self, **request: object) -> None:
        assert self._process.stdin and self._process.stdout
        with self._turn:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            answer = self._process.stdout.readline()
        if not answer.startswith('{"Ok"'):
            raise BenchError(f"Kafka's client could not {request['do']}: {answer}")


@contextmanager
def kafka_client(broker: Broker) -> Iterator[KafkaClient]:
    """It ends when its input is closed."""
    command, pipe = [*java(), "-Xmx256m", "Client", broker.address], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        yield KafkaClient(process)
