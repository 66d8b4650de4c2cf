"""The time and the memory of a command, and a figure beside its target."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

RPSYM = [sys.executable, "-m", "rpsym"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def measure(*command: str | Path, repeats: int, statuses: Container[int] = (0,), cache: str = "") -> Cost:
    return min(_once(command, statuses, cache) for _ in range(repeats))


def _once(command: tuple[str | Path, ...], statuses: Container[int], cache: str) -> Cost:
    """A run that ends with another status measures nothing. Without a `cache`, it starts with an empty one."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryDirectory() as empty:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            command, stdout=output, stderr=subprocess.DEVNULL, env=os.environ | {"XDG_CACHE_HOME": cache or empty}
        )
        family, polls = [process], 0
        while process.poll() is None:
            with suppress(psutil.Error):
                if polls % 10 == 0:
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            polls += 1
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        output.seek(0)
        if process.returncode not in statuses:
            sys.exit(f"{output.read()}\n{' '.join(map(str, command))} exited with {process.returncode}.")
        return Cost(seconds, peak / 1e6, output.read())


def row(work: str, figure: float, target: float, unit: str, *, at_least: bool = False) -> None:
    met = figure >= target if at_least else figure <= target
    goal = f"{'at least' if at_least else 'at most'} {target:g}"
    print(f"{work:<52}{figure:9.2f} {unit:<6} {goal:<14}{'' if met else 'MISSED'}".rstrip(), flush=True)
