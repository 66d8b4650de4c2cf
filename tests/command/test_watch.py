"""`--watch` and the cache, from outside."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from threading import Timer

import pytest

from rpsym.cli import main

WRONG, RIGHT = (rf"\[ (c - d)^2 = c^2 - {factor}cd + d^2 \]" for factor in ("", "2"))


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="the cache is named by XDG_CACHE_HOME")
def test_each_save_is_checked_and_the_page_follows(write, cache):
    write("paper.tex", r"\input{later}")
    command = [sys.executable, "-m", "rpsym", "check", "paper.tex", "--watch", "--html", "page.html"]
    # A shell has its background jobs ignore the interrupt, and their children inherit that.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, preexec_fn=heeding, **pipes) as process:
        (backstop := Timer(120, process.kill)).start()

        def next_check():
            return "".join(iter(lambda: (line := process.stdout.readline()) and line * ("Waiting" not in line), ""))

        try:
            assert "1 unknown (1 not read)" in next_check()
            write("later.tex", WRONG)
            assert "1 suspect" in next_check()
            page = Path("page.html").read_text()
            write("later.tex", "% rpsym nonsense\n")
            assert "later.tex:1: error" in next_check()
            os.replace(write("draft", RIGHT), "later.tex")
            assert "1 proved" in next_check()
            live = Path("page.html").read_text()
            assert live != page
        finally:
            backstop.cancel()
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130 and Path("page.html").read_text() != live
    assert sorted(os.listdir()) == ["later.tex", "page.html", "paper.tex"]
    assert len([each for each in cache.rglob("*") if each.is_file()]) >= 2


def test_no_cache_leaves_no_trace(write, cache):
    assert main(["check", "--no-cache", str(write("paper.tex", RIGHT))]) == 0
    assert not list(cache.iterdir())
