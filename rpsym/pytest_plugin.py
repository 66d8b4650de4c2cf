"""The pytest plugin's options. Pytest loads this in every project, so it does nothing more until asked."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rpsym", "derivation scripts")
    group.addoption("--rpsym", action="store_true", help="collect the derivation scripts in the paths given")
    group.addoption("--rpsym-strict", action="store_true", help="pass only steps that are proved or cited")
    parser.addini("rpsym_paths", "derivation scripts, LaTeX files and folders of them, to collect", type="paths")
    parser.addini("rpsym_strict", "pass only steps that are proved or cited", type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("rpsym") or config.getini("rpsym_paths"):
        from rpsym.command.collect import Collector

        config.pluginmanager.register(Collector(config))
