"""Derivations as pytest tests, one for each step."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from rpsym.command.explain import in_full
from rpsym.command.pool import Pool
from rpsym.command.sources import Loaded, is_script, is_source, load_file
from rpsym.command.status import Status, step_status
from rpsym.command.summary import error_lines
from rpsym.command.terminal import harmless, plain
from rpsym.records.document import Step
from rpsym.script.outline import Outline


class Collector:
    def __init__(self, config: pytest.Config) -> None:
        self.pool = Pool(jobs=1, errata=False)
        self.strict: bool = config.getoption("rpsym_strict") or config.getini("rpsym_strict")
        base = config.inipath.parent if config.inipath else config.rootpath
        paths: list[Path] = [base / path for path in config.getini("rpsym_paths")]
        if wrong := [path for path in paths if not (path.is_dir() or is_source(path))]:
            raise pytest.UsageError(f"rpsym_paths names {wrong[0]}, which is no folder, script or .tex file.")
        given = [config.invocation_params.dir / each.partition("::")[0] for each in config.args]
        if not config.getoption("file_or_dir") and config.invocation_params.dir == config.rootpath:
            # Opting in is enough, whatever `testpaths` lists.
            searched = [] if config.getini("testpaths") else [config.rootpath.resolve()]
            config.args = [*config.args, *(str(p) for p in paths if not any(map(p.resolve().is_relative_to, searched)))]
        self._paths = {path.resolve() for path in (*paths, *(given if config.getoption("rpsym") else ()))}
        self._ordinary = ["conftest.py", "setup.py", "__init__.py", *config.getini("python_files")]
        self._loaded: dict[tuple[Path, bool], Loaded] = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Any, None]:
        """Take a script in place of pytest's own collector, which would run it a second time."""
        outcome = yield
        named = file_path.resolve() in self._paths
        if not (named or file_path.parent.resolve() in self._paths) or not is_source(file_path):
            return
        # A file such as wald_test.py may hold tests, steps or both.
        ordinary = any(map(file_path.match, self._ordinary))
        if not ordinary or Outline(file_path).states_steps_on_import():
            source = Source.from_parent(parent, path=file_path, collector=self, named=named)
            outcome.force_result([source, *(outcome.get_result() if ordinary else ())])

    def pytest_unconfigure(self) -> None:
        self.pool.close()

    def load(self, file: Path, named: bool) -> Loaded:
        """As under `rpsym check`, a LaTeX file that another one of its folder inputs is a part of that one."""
        if not named and not is_script(file):
            papers = (other for other in sorted(file.parent.iterdir()) if is_source(other) and not is_script(other))
            documents = (each for other in papers if other != file for each in self._load(other, False).documents)
            if file.resolve() in {Path(step.file).resolve() for document in documents for step in document.steps}:
                return Loaded()
        return self._load(file, named)

    def _load(self, file: Path, named: bool) -> Loaded:
        if (file, named) not in self._loaded:
            hidden = file.name.startswith(".") and not named
            found = Loaded() if hidden else load_file(self.pool, Path(os.path.relpath(file)), named=named)
            self._loaded[file, named] = found
        return self._loaded[file, named]


class Source(pytest.File):
    def __init__(self, *, collector: Collector, named: bool, **rest: Any) -> None:
        super().__init__(**rest)
        self._collector, self._named = collector, named

    def collect(self) -> Iterator[pytest.Item]:
        loaded = self._collector.load(self.path, self._named)
        if loaded.errors:
            raise self.CollectError(plain(error_lines(loaded.errors)))
        for number, document in enumerate(loaded.documents, start=1):
            prefix = f"{number}-" if len(loaded.documents) > 1 else ""
            for step in document.steps:
                name = harmless(prefix + step.name)
                yield StepTest.from_parent(self, name=name, collector=self._collector, step=step, given=document.file)


class StepTest(pytest.Item):
    def __init__(self, *, collector: Collector, step: Step, given: str, **rest: Any) -> None:
        super().__init__(**rest)
        self._collector, self._step, self._given = collector, step, given

    def runtest(self) -> None:
        [result] = self._collector.pool.check([self._step])
        if self._step.is_aside and not result.is_settled:
            pytest.skip("a claim in passing is a step only if it is decided or suspect")
        if step_status(result, self._collector.strict) != Status.PASSED:
            pytest.fail(plain(in_full(result, self._given)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._step.line - 1, self.name
