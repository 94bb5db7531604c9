"""Lists the wheels of the index that pip uses, and opens them without downloading them whole."""

import datetime
import io
import json
import os
import re
import ssl
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
import zipfile
from dataclasses import dataclass
from functools import cache
from typing import Any

from pip._vendor.packaging.specifiers import SpecifierSet
from pip._vendor.packaging.utils import InvalidWheelFilename, parse_wheel_filename
from pip._vendor.packaging.version import InvalidVersion, Version

OPEN_ENDED = 99
ARM = "linux-aarch64"  # The other systems, "linux" and "windows", are x86-64.
# A manylinux tag names the oldest glibc that a wheel installs on (PEP 600). These are the names from before that.
LEGACY_GLIBC = {"manylinux1": "2_5", "manylinux2010": "2_12", "manylinux2014": "2_17"}
NO_GLIBC = Version("0")
TLS = ssl.create_default_context()  # Shared, since loading the certificates takes longer than a request.


@dataclass(frozen=True)
class File:
    name: str
    url: str
    size: int
    pythons: frozenset[int]  # The minor versions of Python 3.
    uploaded: datetime.date
    glibc: Version = NO_GLIBC


@cache
def index_url() -> str:
    def output_of(*arguments: str) -> str:
        return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False).stdout.strip()

    return (os.environ.get("PIP_INDEX_URL") or output_of("-m", "pip", "config", "get", "global.index-url")
            or output_of("-c", "from pip._internal.models.index import PyPI; print(PyPI.simple_url)")).rstrip("/")


def fetch(url: str, headers: dict[str, str], attempts: int = 4) -> bytes:
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=180, context=TLS) as response:
            if "Range" in headers and response.status != 206:
                sys.exit(f"{url}: the index does not serve parts of files")
            return bytes(response.read())
    except OSError as error:
        if attempts == 1 or (isinstance(error, urllib.error.HTTPError) and error.code < 500):
            raise
        time.sleep(2)
        return fetch(url, headers, attempts - 1)


def wheel_targets(filename: str) -> tuple[Version, set[str], set[int]]:
    _, version, _, tags = parse_wheel_filename(filename)
    systems: set[str] = set()
    pythons: set[int] = set()
    for tag in tags:
        if tag.platform == "any" or (tag.platform.startswith("manylinux") and tag.platform.endswith("x86_64")):
            systems.add("linux")
        if tag.platform == "any" or (tag.platform.startswith("manylinux") and tag.platform.endswith("aarch64")):
            systems.add(ARM)
        if tag.platform in ("any", "win_amd64"):
            systems.add("windows")
        # Free-threaded wheels do not install in the ordinary interpreter.
        if tag.interpreter[:3] in ("cp3", "py3") and not tag.abi.endswith("t"):
            minor = int(tag.interpreter[3:] or 0)
            pythons.update(range(minor, OPEN_ENDED + 1) if tag.abi == "abi3" or tag.interpreter.startswith("py") else [minor])
    return version, systems, pythons


def least_glibc(filename: str) -> Version:
    """A wheel with several tags installs where any of them does."""
    tags = re.findall(r"(manylinux\d+)_|manylinux_(\d+_\d+)_", filename)
    return min((Version(LEGACY_GLIBC.get(legacy, number).replace("_", ".")) for legacy, number in tags), default=NO_GLIBC)


@cache
def releases(project: str) -> dict[tuple[Version, str], list[File]]:
    """The wheels of each final release, by version and system. Source archives are under the system "source"."""
    page = f"{index_url()}/{project}/"
    listing: list[dict[str, Any]] = json.loads(fetch(page, {"Accept": "application/vnd.pypi.simple.v1+json"}))["files"]
    found: dict[tuple[Version, str], list[File]] = {}
    for entry in listing:
        name = entry["filename"]
        try:
            if name.endswith(".tar.gz"):
                version, systems, pythons = Version(name.removesuffix(".tar.gz").rpartition("-")[2]), {"source"}, set(range(OPEN_ENDED + 1))
            else:
                version, systems, pythons = wheel_targets(name)
        except (InvalidWheelFilename, InvalidVersion):
            continue
        # Old releases have bounds such as >=3.6.*, which are no longer valid.
        allowed = SpecifierSet(re.sub(r"([<>]=?[\d.]+)\.\*", r"\1", entry.get("requires-python") or ""))
        pythons = {minor for minor in pythons if minor >= 6 and f"3.{minor}.9" in allowed}
        if pythons and not entry.get("yanked") and not version.is_prerelease:
            file = File(name, urllib.parse.urljoin(page, entry["url"]), entry["size"], frozenset(pythons),
                        datetime.date.fromisoformat(entry["upload-time"][:10]), least_glibc(name))
            for system in systems:
                found.setdefault((version, system), []).append(file)
    return found


class RemoteFile(io.RawIOBase):
    def __init__(self, file: File) -> None:
        self.file = file
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.file.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        end = min(self.position + len(buffer), self.file.size)
        data = fetch(self.file.url, {"Range": f"bytes={self.position}-{end - 1}"}) if end > self.position else b""
        buffer[:len(data)] = data
        self.position += len(data)
        return len(data)


def open_wheel(file: File) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BufferedReader(RemoteFile(file), 1 << 17))
