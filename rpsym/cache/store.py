"""Bytes by key, in the user's cache folder.

A file is written whole and then renamed, so runs may overlap or be killed. Each holds its key under a checksum, and one
that is damaged counts as missing. Each of the folders has a share of the room, and loses what was used longest ago.
"""

import hashlib
import os
import pickle
import sys
import tempfile
import zlib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

ROOM = 256 * 2**20  # bytes
_FOLDERS = 256
_BLOCK = 4096
_LIBRARIES = ("sympy", "mpmath", "numpy", "scipy", "z3", "clarabel", "flint", "gmpy2", "pylatexenc")


class Store:
    """Only runs with the same `options` and the same code share their entries."""

    def __init__(self, folder: Path, options: object, room: int = ROOM) -> None:
        self._folder = folder
        self._share = room // _FOLDERS
        self._salt = f"{_version()} {options!r}"

    def has(self, key: str) -> bool:
        return os.path.exists(self._file(key))

    def get(self, key: str) -> bytes | None:
        file = self._file(key)
        with suppress(OSError, zlib.error):
            name, _, data = zlib.decompress(file.read_bytes()).partition(b"\n")
            with suppress(OSError):
                os.utime(file)
            return data if name == file.name.encode() else None
        return None

    def put(self, key: str, data: bytes) -> None:
        """A cache that cannot be written only makes the next run slower."""
        file = self._file(key)
        with suppress(OSError):
            file.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
                draft.write(zlib.compress(file.name.encode() + b"\n" + data, 1))
            os.replace(draft.name, file)
        self._trim(file.parent)

    def _file(self, key: str) -> Path:
        name = hashlib.sha256(f"{self._salt} {key}".encode(errors="replace")).hexdigest()
        return self._folder / name[:2] / name[2:]

    def _trim(self, folder: Path) -> None:
        with suppress(OSError):
            left = self._share
            for status, file in sorted(((each.stat(), each) for each in folder.iterdir()), key=_newest):
                left -= max(status.st_size, _BLOCK)
                if left < 0:
                    file.unlink(missing_ok=True)


class Opener(pickle.Unpickler):
    """It builds only rpsym's own kinds of data, and a theorem only by replaying its certificate."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in (("fractions", "Fraction"), ("rpsym.kernel.replay", "replay")):
            return super().find_class(module, name)
        found = super().find_class(module, name) if module.startswith("rpsym.") else None
        if isinstance(found, type) and found.__module__ == module:
            return found
        raise pickle.UnpicklingError(f"{module}.{name}")


def users_store(options: object) -> Store | None:
    """None if there is no folder that only this user can write to: whoever writes to it can forge a verdict."""
    with suppress(OSError):
        if not (folder := user_cache_path("rpsym", appauthor=False)).is_absolute():
            return None
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o022):
            return Store(folder, options)
    return None


def _newest(entry: tuple[os.stat_result, Path]) -> int:
    return -entry[0].st_mtime_ns


def _version() -> str:
    """A hash of rpsym's own code, which changes more often than its number does, and of what it runs on."""
    found = hashlib.sha256(sys.version.encode())
    for folder, inner, names in os.walk(Path(__file__).parents[1]):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(each for each in names if each.endswith(".py")):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                found.update(file.read())
    for spec in map(find_spec, _LIBRARIES):
        found.update(str(spec and spec.origin and os.stat(spec.origin).st_mtime_ns).encode())
    return found.hexdigest()
