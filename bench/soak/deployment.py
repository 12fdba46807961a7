"""Deploys and changes the jobs, and knows the form that each has now."""

import time
from string import Template
from typing import Any, NamedTuple

from harness.languages import COMPONENTS
from harness.process import BENCH, BenchError
from soak.job import Job
from soak.jobs import JOBS, windows
from soak.s3 import BUCKET
from soak.server import Server
from soak.waiting import wait_until

USUAL_PARALLELISM = 2
TALLY = BENCH / "operators/tally/bench_tally.wasm"
# Few, because the server keeps every component that it is given.
TALLY_BUILDS = 3


class Form(NamedTuple):
    """What varies in a job's definition."""

    edition: int = 0
    parallelism: int = USUAL_PARALLELISM
    interval: str = "1s"
    may_use_s3: bool = True
    generator_rate: int = windows.PER_SECOND
    generator_count: int = 10**12


class Deployment:
    """The jobs on one server."""

    def __init__(self, server: Server, brokers: str) -> None:
        self.server, self._brokers = server, brokers
        self._forms = {job.name: Form() for job in JOBS}
        self.upgrade_seconds: dict[str, float] = {}

    def deploy(self) -> None:
        """Uploads the components, and starts every job."""
        components = {"running-in-python": COMPONENTS["Python"].read_bytes()}
        for build in range(TALLY_BUILDS):
            components[f"tally-{build}"] = TALLY.read_bytes() + _custom_section(f"build-{build}")
        for name, component in components.items():
            self.server.ask("PUT", f"/operators/{name}", component, "wasm")
        for job in JOBS:
            self.server.ask("POST", "/jobs", self._definition(job, Form()).encode())

    def upgrade(self, job: Job, **changes: Any) -> None:  # noqa: ANN401
        """To the next edition, with `changes` to its form."""
        form = self._forms[job.name]
        self._forms[job.name] = form = form._replace(edition=form.edition + 1, **changes)
        start = time.monotonic()
        self.server.ask("PUT", f"/jobs/{job.name}", self._definition(job, form).encode())
        self.upgrade_seconds[job.name] = time.monotonic() - start
        if not self.runs_latest_edition(job):
            raise BenchError(f"`{job.name}` lacks edition {form.edition} after its upgrade")

    def rescale(self, job: Job, parallelism: int) -> None:
        self._forms[job.name] = self._forms[job.name]._replace(parallelism=parallelism)
        self.server.ask("PUT", f"/jobs/{job.name}?parallelism={parallelism}")
        if (found := self.view(job)["parallelism"]) != parallelism:
            raise BenchError(f"`{job.name}` has {found} subtasks after a rescale to {parallelism}")

    def view(self, job: Job) -> dict[str, Any]:
        """The job as the API gives it."""
        view: dict[str, Any] = self.server.ask("GET", f"/jobs/{job.name}")
        if view["status"] == "failed":
            raise BenchError(f"`{job.name}` has failed: {view['last_failure']['message']}")
        return view

    def runs_latest_edition(self, job: Job) -> bool:
        """It may not, if a kill has cut its upgrade short."""
        stamp = f"stamp-{self._forms[job.name].edition}"
        return any(node["name"] == stamp for node in self.view(job)["nodes"])

    def wait_until_running(self) -> None:
        wait_until(
            lambda: all(self.view(job)["status"] == "running" for job in JOBS), "all jobs to run"
        )

    def _definition(self, job: Job, form: Form) -> str:
        return Template(job.template).substitute(
            form._asdict(),
            build=form.edition % TALLY_BUILDS,
            brokers=self._brokers,
            # On a server, `memory` stands for the data folder.
            s3_prefix=f"s3://{BUCKET}/{job.name}" if form.may_use_s3 else "memory",
            files=self.server.files,
            output=job.output,
        )


def require_components() -> None:
    """Before any server is started."""
    for path in (COMPONENTS["Python"], TALLY):
        if not path.exists():
            raise BenchError(f"{path} is missing: run `make examples`")


def _custom_section(name: str) -> bytes:
    """Appended to a component, this makes another that does the same."""
    return bytes([0, len(name) + 1, len(name)]) + name.encode()
