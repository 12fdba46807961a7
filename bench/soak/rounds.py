"""Takes a round's steps, and then measures the server at rest."""

import time
from collections import Counter
from collections.abc import Sequence

from harness.process import BenchError
from soak import measures, steps
from soak.deployment import Deployment
from soak.jobs import JOBS
from soak.measures import Sample
from soak.schedule import Step
from soak.waiting import sleep_until, wait_until

# Four steps and the rest make a round of 20 s. A slow step lengthens it.
STEP_SECONDS = 3.0
SETTLE_SECONDS = 3.0
SAMPLES = 7
# No divisor of the checkpoint interval, so that the samples meet all its phases.
SAMPLE_SECONDS = 5 / SAMPLES


def play(round_steps: Sequence[Step], jobs: Deployment, events: Counter[str]) -> list[Sample]:
    """Counts in `events` what came of the steps."""
    for step in round_steps:
        start = time.monotonic()
        events[steps.take(step, jobs)] += 1
        sleep_until(start + STEP_SECONDS)
    before = _headway(jobs)
    time.sleep(SETTLE_SECONDS)
    samples = []
    for _ in range(SAMPLES):
        start = time.monotonic()
        samples.append(measures.sample(jobs.server))
        sleep_until(start + SAMPLE_SECONDS)
    # A job that is stuck would be flat too.
    wait_until(
        lambda: all(now > then for now, then in zip(_headway(jobs), before, strict=True)),
        "every job to write records and complete a checkpoint",
    )
    return samples


def _headway(jobs: Deployment) -> list[int]:
    figures = []
    for job in JOBS:
        view = jobs.view(job)
        # Nothing here should make a job fail, and a restart would hide that something did.
        if failure := view["last_failure"]:
            raise BenchError(f"`{job.name}` had a failure: {failure['message']}")
        figures += [view["records_out"], view["last_checkpoint"]["id"]]
    return figures
