"""Brings the jobs to their ends, so that all their output is committed."""

import time
from collections.abc import Mapping
from functools import partial

from soak.deployment import Deployment
from soak.job import Job
from soak.jobs import JOBS, windows
from soak.waiting import wait_until


def drain(jobs: Deployment, fed: Mapping[str, int], deployed_at: float) -> dict[str, int]:
    """Returns the number of records of each source: those that were `fed`, and the generator."""
    # A drain would end the generator's splits at places that only the job knows. So it gets an
    # end that none can have passed, and runs there at full speed.
    generated = windows.PER_SECOND * int(time.monotonic() - deployed_at + 60)
    jobs.upgrade(windows.JOB, generator_count=generated, generator_rate=10**6)
    for job in JOBS:
        if job.inputs:
            records = sum(fed[source] for source in job.inputs)
            wait_until(partial(_has_read, jobs, job, records), f"`{job.name}` to read its input")
            jobs.server.ask("POST", f"/jobs/{job.name}/stop?drain=true")
    wait_until(
        lambda: all(jobs.view(job)["status"] == "finished" for job in JOBS), "all jobs to finish"
    )
    return {**fed, windows.SOURCE: generated}


def _has_read(jobs: Deployment, job: Job, records: int) -> bool:
    return int(jobs.view(job)["records_in"]) >= records
