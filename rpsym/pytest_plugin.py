"""The pytest plugin's options. Every version of pytest loads this in every project, so it does no more until asked."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rpsym", "derivation scripts")
    group.addoption("--rpsym", action="store_true", help="collect the scripts and LaTeX files in the paths given")
    group.addoption("--rpsym-strict", action="store_true", help="pass only steps that are proved or cited")
    parser.addini("rpsym_paths", "derivation scripts, LaTeX files and folders of them, to collect", type="args")
    parser.addini("rpsym_strict", "pass only steps that are proved or cited", type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("rpsym") or config.getini("rpsym_paths"):
        if not hasattr(pytest, "version_tuple"):
            raise pytest.UsageError(
                f"rpsym's plugin needs pytest 7 or later, not {pytest.__version__}. Run `pip install -U pytest`."
            )
        from rpsym.command.collect import Collector

        config.pluginmanager.register(Collector(config))
