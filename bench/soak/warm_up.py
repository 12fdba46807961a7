"""Fills what the server keeps a fixed number of, so that any later growth is a leak."""

from functools import partial

from harness.process import progress
from soak.deployment import Deployment, Form
from soak.job import Job
from soak.jobs import JOBS
from soak.waiting import wait_until

# The limits of docs/server.md.
KEPT_CHECKPOINTS = 1000
KEPT_SAVEPOINTS = 5


def fill_histories(jobs: Deployment) -> None:
    """Best done before the sources are fed, or each checkpoint would write files."""
    progress(f"Warming up: {KEPT_CHECKPOINTS:,} checkpoints of each job")
    for job in JOBS:
        # On S3, or with state to store, so many would take minutes.
        jobs.upgrade(job, interval="1ms", may_use_s3=False, generator_rate=1)
    usual = Form()
    for job in JOBS:
        wait_until(partial(_is_history_full, jobs, job), f"the checkpoints of `{job.name}`")
        jobs.upgrade(
            job, interval=usual.interval, may_use_s3=True, generator_rate=usual.generator_rate
        )


def fill_savepoints(jobs: Deployment) -> None:
    """Best done once they are fed, so that the savepoints have their usual size."""
    progress(f"Warming up: {KEPT_SAVEPOINTS} upgrades of each job")
    for job in JOBS * KEPT_SAVEPOINTS:
        jobs.upgrade(job)


def _is_history_full(jobs: Deployment, job: Job) -> bool:
    counts = jobs.server.ask("GET", f"/jobs/{job.name}/checkpoints?limit=1")["counts"]
    return int(counts["completed"]) >= KEPT_CHECKPOINTS
