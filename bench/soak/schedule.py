"""The seeded plan of what is done to the server, in rounds that each end as they began."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from soak.deployment import USUAL_PARALLELISM
from soak.job import Job
from soak.jobs import JOBS

ROUNDS_PER_MINUTE = 3
LEAST_MINUTES = 3
STRETCH_SHARE = 0.4
OTHER_PARALLELISMS = (1, 3, 4)


class Rescale(NamedTuple):
    job: Job
    parallelism: int


class Upgrade(NamedTuple):
    job: Job


class Kill(NamedTuple):
    """The delay lets it meet any phase of a checkpoint."""

    after_seconds: float


class KillAmidUpgrade(NamedTuple):
    """`share` is of the time that the job's last upgrade took, so that it suits any machine."""

    job: Job
    share: float


Step = Rescale | Upgrade | Kill | KillAmidUpgrade


class Plan(NamedTuple):
    """`stretch` has the numbers of the rounds without a kill."""

    rounds: list[list[Step]]
    stretch: range


def plan(minutes: int, seed: int) -> Plan:
    """The kill comes while one job is rescaled, and every other kill amid an upgrade."""
    chance, count = random.Random(seed), minutes * ROUNDS_PER_MINUTE
    before = round(count * (1 - STRETCH_SHARE) / 2)
    stretch = range(before, before + round(count * STRETCH_SHARE))
    rescaled, upgraded, interrupted = (_in_turns(chance) for _ in range(3))
    rounds = []
    for number in range(count):
        job = next(rescaled)
        steps: list[Step] = [Rescale(job, chance.choice(OTHER_PARALLELISMS))]
        steps.append(Upgrade(next(upgraded)))
        if number in stretch:
            steps.append(Upgrade(next(upgraded)))
        elif number % 2:
            steps.append(Kill(chance.random()))
        else:
            steps.append(KillAmidUpgrade(next(interrupted), chance.random()))
        rounds.append([*steps, Rescale(job, USUAL_PARALLELISM)])
    return Plan(rounds, stretch)


def _in_turns(chance: random.Random) -> Iterator[Job]:
    """So that no job is left out for long."""
    while True:
        yield from chance.sample(JOBS, len(JOBS))
