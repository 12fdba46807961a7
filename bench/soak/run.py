"""One soak, from the start of the servers to the comparison of the output."""

import json
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness.kafka import empty_broker
from harness.process import progress
from soak import rounds, warm_up
from soak.deployment import Deployment, require_components
from soak.drain import drain
from soak.exactness import Comparison, compare
from soak.feeding import Feeders, feeding, make_folders_and_topics
from soak.flatness import Trend
from soak.jobs import JOBS
from soak.measures import MEASURES
from soak.outlets import kafka_client
from soak.s3 import minio
from soak.schedule import Plan
from soak.server import Server


class Course(NamedTuple):
    """The rounds, without the warm-up and the drain."""

    seconds: float
    cpu_seconds: float
    events: Counter[str]
    trends: list[Trend]


class Outcome(NamedTuple):
    course: Course
    comparisons: list[Comparison]

    def faults(self) -> list[str]:
        inexact = [fault for each in self.comparisons for fault in each.faults()]
        return inexact + [fault for trend in self.course.trends for fault in trend.faults()]


def soak(binary: Path, folder: Path, plan: Plan) -> Outcome:
    """Leaves the server's log, its folders, the output and all samples in `folder`."""
    require_components()
    with (
        minio(folder / "s3") as store,
        empty_broker() as broker,
        kafka_client(broker) as kafka,
        closing(Server(binary, folder, store)) as server,
    ):
        make_folders_and_topics(server, kafka)
        server.start()
        jobs, deployed_at = Deployment(server, broker.address), time.monotonic()
        jobs.deploy()
        warm_up.fill_histories(jobs)
        with feeding(server, kafka) as feeders:
            warm_up.fill_savepoints(jobs)
            course = _follow(plan, jobs, feeders, folder / "samples.jsonl")
            fed = feeders.finish()
        progress("Draining the jobs, and comparing their output")
        counts = drain(jobs, fed, deployed_at)
        return Outcome(course, [compare(job, counts, server.files, broker) for job in JOBS])


def _follow(plan: Plan, jobs: Deployment, feeders: Feeders, log: Path) -> Course:
    start, cpu_at_start = time.monotonic(), jobs.server.cpu_seconds()
    events, sampled = Counter[str](), []
    progress("; ".join(measure.name for measure in MEASURES))
    for number, steps in enumerate(plan.rounds):
        feeders.require_feeding()
        samples = rounds.play(steps, jobs, events)
        sampled.append(samples)
        with log.open("a") as file:
            print(json.dumps(samples), file=file)
        levels = (median(sample[measure.name] for sample in samples) for measure in MEASURES)
        figures = "".join(f"{level:8.1f}" for level in levels)
        place = ", in the long stretch" if number in plan.stretch else ""
        progress(f"{figures}   round {number + 1} of {len(plan.rounds)}{place}")
    trends = [Trend.of(measure, sampled, plan.stretch) for measure in MEASURES]
    cpu_seconds = jobs.server.cpu_seconds() - cpu_at_start
    return Course(time.monotonic() - start, cpu_seconds, events, trends)
