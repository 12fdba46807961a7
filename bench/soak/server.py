"""One `rillgate serve`, across all the processes that it is in turn."""

import json
import re
import secrets
import subprocess
from pathlib import Path
from typing import Any

from harness.process import BenchError, cpu_seconds
from soak.requests import Answer, NoAnswerError, request
from soak.s3 import BUCKET, Store
from soak.waiting import wait_until


class Server:
    """Its jobs may use `files` and the store's bucket."""

    def __init__(self, binary: Path, folder: Path, store: Store) -> None:
        self.data, self.files, self.temporary = folder / "data", folder / "files", folder / "tmp"
        self.bucket = store.bucket
        self.files.mkdir()
        self.temporary.mkdir()
        self._log = folder / "server.log"
        self._command: list[str | Path] = [binary, "serve", "--listen", "127.0.0.1:0"]
        self._command += ["--data", self.data, "--allow-env", "POST_TOKEN"]
        self._command += ["--allow-path", self.files, "--allow-path", f"s3://{BUCKET}"]
        self._environment = store.environment | {
            "RILLGATE_TOKEN": secrets.token_hex(),
            "POST_TOKEN": secrets.token_hex(),
            # So that whatever it leaves there is measured.
            "TMPDIR": str(self.temporary),
        }
        self._process: subprocess.Popen[bytes] | None = None
        self._address: str | None = None
        self._cpu_of_killed = 0.0

    @property
    def pid(self) -> int:
        if self._process is None or self._process.poll() is not None:
            raise BenchError(f"the server has ended: see {self._log}")
        return self._process.pid

    def cpu_seconds(self) -> float:
        """Of all its processes so far."""
        return self._cpu_of_killed + cpu_seconds(self.pid)

    def start(self) -> None:
        """Returns once it listens."""
        with self._log.open("ab") as log:
            earlier = log.tell()
            self._process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log
            )

        def listens() -> bool:
            found = self.pid and re.search(rb"http://(\S+)\n", self._log.read_bytes()[earlier:])
            self._address = found[1].decode() if found else None
            return self._address is not None

        wait_until(listens, "the server to listen")

    def kill(self) -> None:
        """With SIGKILL. It is an error if the server has ended by itself."""
        self._cpu_of_killed = self.cpu_seconds()
        self.close()

    def close(self) -> None:
        """Leaves no process."""
        self._address = None
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def ask(self, method: str, path: str, body: bytes | None = None, kind: str = "toml") -> Any:  # noqa: ANN401
        """The API's answer, which must be a success."""
        headers = {"Content-Type": f"application/{kind}"} if body else {}
        status, answer = self._request("RILLGATE_TOKEN", method, path, headers, body)
        if status >= 300:
            raise BenchError(f"{method} {path} gave {status}: {answer.decode()}")
        return json.loads(answer)

    def post_records(self, path: str, idempotency_key: str, body: bytes) -> Answer:
        """To an `http` source."""
        return self._request("POST_TOKEN", "POST", path, {"Idempotency-Key": idempotency_key}, body)

    def _request(
        self, token: str, method: str, path: str, headers: dict[str, str], body: bytes | None
    ) -> Answer:
        if (address := self._address) is None:
            raise NoAnswerError(f"{method} {path} found the server down")
        headers = headers | {"Authorization": f"Bearer {self._environment[token]}"}
        return request(address, method, f"/api/v1{path}", headers, body)
