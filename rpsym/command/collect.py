"""Derivations as pytest tests, one for each step."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from rpsym.command.explain import in_full
from rpsym.command.pool import Pool
from rpsym.command.sources import is_script, is_source, load_file
from rpsym.command.status import Status, step_status
from rpsym.command.summary import error_lines
from rpsym.command.terminal import harmless, plain
from rpsym.document import Step


class Collector:
    def __init__(self, config: pytest.Config) -> None:
        self.pool = Pool(jobs=1)
        self.strict: bool = config.getoption("rpsym_strict") or config.getini("rpsym_strict")
        paths: list[Path] = config.getini("rpsym_paths")
        if missing := [path for path in paths if not path.exists()]:
            raise pytest.UsageError(f"rpsym_paths names {missing[0]}, which does not exist.")
        if config.getoption("rpsym"):
            paths = [*paths, *(config.invocation_params.dir / each.partition("::")[0] for each in config.args)]
        elif config.args_source == pytest.Config.ArgsSource.TESTPATHS:
            config.args += map(str, paths)  # Opting in is enough, whatever `testpaths` lists.
        self._paths = {path.resolve() for path in paths}
        self._ordinary = ["conftest.py", "setup.py", "__init__.py", *config.getini("python_files")]

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        """Take a script in place of pytest's own collector, which would run it a second time."""
        others = yield
        named = file_path.resolve() in self._paths
        # A paper's other .tex files are its inputs, so a paper is collected only by name.
        wanted = named or (file_path.parent.resolve() in self._paths and is_script(file_path))
        if not wanted or not is_source(file_path) or any(map(file_path.match, self._ordinary)):
            return others
        return [Source.from_parent(parent, path=file_path, collector=self, named=named)]

    def pytest_unconfigure(self) -> None:
        self.pool.close()


class Source(pytest.File):
    def __init__(self, *, collector: Collector, named: bool, **rest: Any) -> None:
        super().__init__(**rest)
        self._collector, self._named = collector, named

    def collect(self) -> Iterator[pytest.Item]:
        loaded = load_file(self._collector.pool, Path(os.path.relpath(self.path)), named=self._named)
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
        if step_status(result, self._collector.strict) != Status.PASSED:
            pytest.fail(plain(in_full(result, self._given)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._step.line - 1, self.name
