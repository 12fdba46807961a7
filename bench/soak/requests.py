"""HTTP requests to a server that may be killed at any moment."""

import http.client
from collections.abc import Mapping
from contextlib import closing
from typing import NamedTuple

from harness.process import BenchError
from soak.waiting import PATIENCE_SECONDS


class NoAnswerError(BenchError):
    """The request may or may not have been carried out."""


class Answer(NamedTuple):
    status: int
    body: bytes


def request(
    address: str,
    method: str,
    path: str,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
) -> Answer:
    """On a new connection."""
    try:
        with closing(http.client.HTTPConnection(address, timeout=PATIENCE_SECONDS)) as connection:
            connection.request(method, path, body, headers or {})
            with connection.getresponse() as response:
                return Answer(response.status, response.read())
    except (OSError, http.client.HTTPException) as error:
        raise NoAnswerError(f"{method} {path} got no answer: {error!r}") from error
