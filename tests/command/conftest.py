from pathlib import Path
from textwrap import dedent

import pytest

PRELUDE = 'from rpsym import *\nx, y = scalars("x y")\nproof = Derivation("Squares")\n'


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file into an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def script(write):
    """Write a script that has x, y and proof. The first of its own lines is line 4."""
    return lambda name, *lines: write(name, PRELUDE + "\n".join(lines) + "\n")
