"""MinIO on loopback, for the jobs that keep their checkpoints on S3."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness.process import BenchError, free_ports
from soak.requests import NoAnswerError, request
from soak.waiting import wait_until

BUCKET = "soak"


class Store(NamedTuple):
    """The variables that point a client at it and at nothing else, and its bucket's folder."""

    environment: dict[str, str]
    bucket: Path


@contextmanager
def minio(home: Path) -> Iterator[Store]:
    """Starts it with an empty bucket."""
    if shutil.which("minio") is None:
        raise BenchError("MinIO is missing: run this with scripts/with-s3")
    # To MinIO, a folder at the top of its drive is a bucket.
    bucket = home / "drive" / BUCKET
    bucket.mkdir(parents=True)
    address, key, secret = f"127.0.0.1:{free_ports(1)[0]}", "soak", secrets.token_hex(16)
    settings = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "MINIO_ROOT_USER": key,
        "MINIO_ROOT_PASSWORD": secret,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        # Allows a drive on the root file system.
        "MINIO_CI_CD": "on",
    }
    environment = {
        "AWS_ENDPOINT_URL": f"http://{address}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
    }
    command: list[str | Path] = ["minio", "server", "--quiet", "--address", address, bucket.parent]
    with (
        (home / "log").open("wb") as log,
        subprocess.Popen(command, env=settings, stdout=log, stderr=log) as process,
    ):

        def is_ready() -> bool:
            if process.poll() is not None:
                raise BenchError(f"MinIO did not start:\n{(home / 'log').read_text()}")
            try:
                return request(address, "GET", "/minio/health/cluster").status == 200
            except NoAnswerError:
                return False

        try:
            wait_until(is_ready, "MinIO")
            yield Store(environment, bucket)
        finally:
            process.kill()
