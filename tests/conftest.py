"""The cases in slow.txt took more than half a second each. They are rows of tables, and run only with --slow."""

import gc
import os
from pathlib import Path

# No folder can be made here, so only a test that names a cache of its own has one.
os.environ["XDG_CACHE_HOME"] = os.devnull
gc.set_threshold(100_000)  # as in a worker


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the cases in tests/slow.txt")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("slow"):
        slow = set(Path(__file__).with_name("slow.txt").read_text(encoding="utf-8").splitlines())
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in slow])
        items[:] = [item for item in items if item.nodeid not in slow]
