"""A Kafka broker with the bids in a topic, which the engines share."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from harness.figures import Timing
from harness.process import BENCH, BenchError, free_ports, measure, progress, scratch_folder

BIDS = "bids"
TOOL = BENCH / "kafka" / "Topics.java"

# Takes the brokers, the topic to read and the topic to write.
Job = Callable[[str, str, str], Timing]


class Broker:
    """One that is running."""

    def __init__(self, address: str) -> None:
        self.address = address

    def run(self, job: Job, out: Path) -> Timing:
        """Runs a job into a new topic, and leaves what is committed there in the folder `out`."""
        topic = f"out-{uuid4().hex}"
        self.tool("create", topic)
        timing = job(self.address, BIDS, topic)
        out.mkdir()
        self.tool("take", topic, out / "messages.jsonl")
        return timing

    def tool(self, *arguments: str | Path) -> None:
        """Runs a command of `Topics.java`."""
        measure([*java(), TOOL, self.address, *arguments])


@contextmanager
def broker_with(bids: Path) -> Iterator[Broker]:
    """Starts a broker on loopback, with one partition for each file of the bids."""
    with empty_broker() as broker:
        progress(f"Loading the bids into Kafka at {broker.address}")
        broker.tool("create", BIDS)
        broker.tool("load", BIDS, *sorted(bids.iterdir()))
        yield broker


@contextmanager
def empty_broker() -> Iterator[Broker]:
    """Starts a broker on loopback."""
    port, controller_port = free_ports(2)
    with scratch_folder() as scratch, (scratch / "log").open("w+") as log:
        (scratch / "broker").mkdir()
        command = [*java(), "-Xmx1g", "Broker", scratch / "broker", port, controller_port]
        pipe = subprocess.PIPE
        # It ends when its input is closed.
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log) as process:
            if process.stdout is None or not process.stdout.readline():
                log.seek(0)
                raise BenchError(f"Kafka did not start:\n{log.read()}")
            yield Broker(f"127.0.0.1:{port}")


def java() -> list[str | Path]:
    """The start of a command that has Kafka on its class path."""
    if (classpath := os.environ.get("RILLGATE_KAFKA_CLASSPATH")) is None:
        raise BenchError("Kafka is missing: use `make bench`, or run this with scripts/with-kafka")
    return ["java", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", classpath]
