"""Writes the licences of the third-party code that the binary holds into a folder."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

NOTICE = re.compile(r"(?i)(.*-)?((un)?licen[cs]es?|copying|copyright|notice)\b(?!.*\.(rs|js|ts)$)")
# The folders of bundled C libraries that are not compiled in. They have licences of their own.
NOT_BUILT = {"contrib", "debian", "examples", "external", "packaging", "programs", "tests", "util"}

# A package without a text gets that of another from the same repository, or else the standard one.
SIBLINGS = {
    "alloc-stdlib": "alloc-no-stdlib",
    "mimalloc": "libmimalloc-sys",
    "react-compiler-runtime": "react",
}
STANDARD = ("Apache-2.0", "MIT", "BSD-2-Clause")
# What the jars without a text declare.
JAR_LICENSES = {"lz4-java": "Apache-2.0", "snappy-java": "Apache-2.0", "zstd-jni": "BSD-2-Clause"}

PREFACE = """\
Rillgate holds code of the packages below. Each text follows the packages that it applies to.
Their sources are published under these names and versions as Rust crates, npm packages and Maven
artifacts. Where a package offers the GPL as one choice, Rillgate takes another.
A text with blanks for its holder is the standard one, for a package that comes without its own.
rust-std.html covers Rust's standard library.
"""


@dataclass
class Package:
    name: str
    version: str
    license: str
    texts: list[str]


def run(*command: str, folder: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)


def texts_in(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if NOTICE.match(path.name) and path.is_file())
    return [
        path.read_text("utf-8", "replace")
        for path in sorted(files)
        if NOT_BUILT.isdisjoint(path.relative_to(folder).parts)
    ]


def linked(target: str, folders: list[Path]) -> Iterator[tuple[str, str]]:
    """The name and version of each crate that is linked into those in `folders`."""
    for folder in folders:
        flags = ("--locked", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}")
        for line in run("cargo", "tree", *flags, folder=folder).splitlines():
            name, version = line.split()[:2]
            yield name, version.removeprefix("v")


def crates() -> Iterator[Package]:
    host = run("rustc", "--print=host-tuple").strip()
    guests = [path.parent for path in ROOT.glob("operators/*/Cargo.toml")]
    held = {*linked(host, [ROOT / "host/cli"]), *linked("wasm32-unknown-unknown", guests)}
    platforms = (f"--filter-platform={each}" for each in (host, "wasm32-unknown-unknown"))
    metadata = json.loads(run("cargo", "metadata", "--locked", "--format-version=1", *platforms))
    for crate in metadata["packages"]:
        name, version = crate["name"], crate["version"]
        # OpenSSL comes in through a build script.
        if crate["source"] and ((name, version) in held or name == "openssl-src"):
            folder = Path(crate["manifest_path"]).parent
            yield Package(name, version, crate["license"] or "", texts_in(folder))


def dashboard() -> Iterator[Package]:
    found = json.loads(run("npm", "query", ":root .prod", folder=ROOT / "web-ui"))
    if not found:
        sys.exit("error: the dashboard's packages are missing: run `npm ci` in web-ui")
    for each in found:
        texts = texts_in(Path(each["path"]))
        yield Package(each["name"], each["version"], each.get("license", ""), texts)


def jars() -> Iterator[Package]:
    """Flink's Kafka connector, which the build embeds only where it finds Maven."""
    if not shutil.which("mvn"):
        return
    with tempfile.TemporaryDirectory() as folder:
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        flags = ("--quiet", "--batch-mode", "-DincludeScope=runtime", f"-DoutputDirectory={folder}")
        run("mvn", *flags, goal, folder=ROOT / "host/flink")
        for path in Path(folder).iterdir():
            name, version = re.split(r"-(?=\d)", path.stem, maxsplit=1)
            with zipfile.ZipFile(path) as jar:
                notices = (each for each in jar.namelist() if NOTICE.match(Path(each).name))
                texts = [jar.read(each).decode("utf-8", "replace") for each in notices]
            yield Package(name, version, JAR_LICENSES.get(name, ""), texts)


def main(out: Path) -> None:
    rust_docs = Path(run("rustc", "--print=sysroot").strip()) / "share/doc/rust"
    shutil.copyfile(rust_docs / "COPYRIGHT-library.html", out / "rust-std.html")

    packages = sorted((*crates(), *dashboard(), *jars()), key=lambda p: (p.name, p.version))
    own_texts = {package.name: package.texts for package in packages}
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for package in packages:
        label = f"{package.name} {package.version} ({package.license})".removesuffix(" ()")
        standard = [rust_docs / f"licenses/{id}.txt" for id in STANDARD if id in package.license]
        texts = (
            package.texts
            or own_texts.get(SIBLINGS.get(package.name, ""))
            or [path.read_text("utf-8") for path in standard]
        )
        if not texts:
            sys.exit(f"error: {label} has no licence text: give it one in {Path(__file__).name}")
        for text in dict.fromkeys(text.strip("\r\n") for text in texts):
            holders[text].append(label)

    sections = ("\n".join(["=" * 100, *labels, "", text, ""]) for text, labels in holders.items())
    (out / "third-party.txt").write_text("\n".join([PREFACE, *sections]), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
