"""Start the interpreter of a worker. This module is quick to import, so the first can start before all else is."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen

_ENVIRONMENT = {
    # Sets iterate alike in every worker, and the cores are left to the other workers.
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # The C library would hand each large array and each context of z3 back to the system, and ask for it again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
}
_waiting: list[Popen[bytes]] = []


def launched(*modules: str) -> Popen[bytes]:
    """A worker that waits for its settings, and imports the modules meanwhile."""
    if _waiting:
        return _waiting.pop()
    command = [sys.executable, "-P", "-m", "rpsym.command.serve", *modules]
    return Popen(command, stdin=PIPE, stdout=PIPE, env=os.environ | _ENVIRONMENT)


@contextmanager
def one_ahead(path: Path) -> Iterator[None]:
    """Start the first worker of this block now. It is likely to load this path."""
    _waiting.append(launched("rpsym.paper.read" if path.suffix == ".tex" else "rpsym.script.loader"))
    try:
        yield
    finally:
        while _waiting:
            with _waiting.pop() as unused:
                unused.kill()
