"""Carries out one step of the plan."""

import time
from concurrent.futures import ThreadPoolExecutor

from soak.deployment import Deployment
from soak.requests import NoAnswerError
from soak.schedule import Kill, KillAmidUpgrade, Rescale, Step, Upgrade


def take(step: Step, jobs: Deployment) -> str:
    """Returns what came of it, to be counted."""
    match step:
        case Rescale(job, parallelism):
            jobs.rescale(job, parallelism)
            return "Rescales"
        case Upgrade(job):
            jobs.upgrade(job)
            return "Upgrades"
        case Kill(after_seconds):
            _kill_and_restart(jobs, after_seconds)
            return "Kills between changes"
        case KillAmidUpgrade(job, share):
            after_seconds = share * jobs.upgrade_seconds[job.name]
            with ThreadPoolExecutor(1) as pool:
                upgrade = pool.submit(jobs.upgrade, job)
                _kill_and_restart(jobs, after_seconds)
            try:
                upgrade.result()
            except NoAnswerError:
                survivor = "new" if jobs.runs_latest_edition(job) else "old"
                return f"Kills amid an upgrade that left the {survivor} revision"
            return "Kills just after an upgrade"


def _kill_and_restart(jobs: Deployment, after_seconds: float) -> None:
    time.sleep(after_seconds)
    jobs.server.kill()
    jobs.server.start()
    jobs.wait_until_running()
