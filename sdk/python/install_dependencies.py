"""Installs the dependencies in ./pyproject.toml into a folder, for `rillgate build`."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

# The interpreter in a component, which loads no native code.
TARGET = ("--python-version=3.14", "--implementation=py", "--abi=none", "--platform=any")
THIS_SDK = re.compile(r"rillgate[-_.]sdk(?![\w.-])", re.IGNORECASE)


def requirements() -> list[str]:
    try:
        project = tomllib.loads(Path("pyproject.toml").read_text("utf-8-sig")).get("project", {})
    except ValueError as error:
        sys.exit(f"error: pyproject.toml: {error}")
    listed = project.get("dependencies", [])
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        sys.exit("error: pyproject.toml: `project.dependencies` must be a list of strings")
    return [each for each in listed if not THIS_SDK.match(each)]


def install(wanted: list[str], folder: Path) -> None:
    stamp = folder / ".requirements"
    # What a path or an address holds may have changed.
    settled = not any("/" in each for each in wanted)
    if settled and stamp.exists() and stamp.read_text() == repr(wanted):
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    options = ["--no-compile", "--only-binary=:all:", *TARGET, f"--target={folder}"]
    if wanted and subprocess.run([*pip, *options, "--", *wanted], check=False).returncode != 0:
        sys.exit("error: cannot install the dependencies; each needs a wheel of pure Python")
    stamp.write_text(repr(wanted))


if __name__ == "__main__":
    install(requirements(), Path(sys.argv[1]))
