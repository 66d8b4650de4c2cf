"""The pool against a stand-in checker, whose steps do what their names say."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from rpsym import InputError
from rpsym.command import pool
from rpsym.command.pool import Pool
from rpsym.command.sources import load_paths
from rpsym.records.document import Reach

STAND_IN = """
import os, sys, time, types
from rpsym.records.results import StepResult

class LinkChecker:
    def __init__(self, seed, budget, advise, begin, certify, store, explain, errata):
        self.given_up = set()

    def give_up(self, step, reason):
        self.given_up.add(step)

    def check(self, step):
        lemmas = [hint.step for hint in step.by if hint.step not in self.given_up]
        for each in [*lemmas, step]:
            if each.name == "dies":
                os._exit(7)
            if each.name == "hangs":
                time.sleep(600)
        return StepResult(step, "proved", suspicion=str(os.getpid()), uses=tuple(lemmas))

for name in ("sympy", "numpy", "rpsym.links.verdicts", "rpsym.links.judge"):
    sys.modules[name] = types.ModuleType(name)
sys.modules["rpsym.links.verdicts"].LinkChecker = LinkChecker
"""


@pytest.fixture(autouse=True)
def stand_in(write, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(write("site/sitecustomize.py", STAND_IN).parent.resolve()), prepend=os.pathsep)


def checked(path, jobs):
    with Pool(jobs=jobs) as workers:
        [document] = workers.load(path)
        return workers.check(document.steps)


def test_a_long_document_is_shared_out_and_its_steps_keep_their_identity(script):
    path = script("a.py", "first = proof.claim(x > 0)", "for k in range(30): proof.claim(x > k, by=[first])")
    first, *rest = checked(path, jobs=2)
    assert len({result.suspicion for result in rest}) == 2
    assert [result.step.position for result in rest] == list(range(1, 31))
    assert all(result.uses == (first.step,) for result in rest)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_death_costs_one_step_even_if_others_use_it(script, jobs):
    lines = ["for k in range(5): proof.claim(x > k)", "bad = proof.claim(x > 0, name='dies')"]
    results = checked(script("a.py", *lines, "for k in range(20): proof.claim(x > k, by=[bad])"), jobs)
    assert [result.verdict for result in results] == ["proved"] * 5 + ["unknown"] + ["proved"] * 20
    assert "exit status 7" in results[5].reason


@pytest.mark.parametrize("name", ["lives", "dies"])
def test_steps_are_checked_while_later_scripts_load(script, name):
    paths = [
        script("a.py", "proof.claim(x > 0)", f"proof.claim(x > 1, name='{name}')", "proof.claim(x > 2)"),
        script("b.py", "import time; time.sleep(0.5)", "proof.claim(x > 3)"),
    ]
    with Pool(jobs=2) as workers:
        workers.prepare()
        first, second = (workers.load(path, Reach(to_check=True))[0] for path in paths)
        assert workers._early or workers._busy
        verdicts = [result.verdict for result in workers.check(first.steps + second.steps)]
    assert verdicts == ["proved", "proved" if name == "lives" else "unknown", "proved", "proved"]


def test_a_loader_that_is_lost_during_an_early_check_costs_only_its_script(script):
    with Pool(jobs=2) as workers:
        workers.prepare()
        [before] = workers.load(script("a.py", "proof.claim(x > 0)"), Reach(to_check=True))
        with pytest.raises(InputError, match="ended the worker"):
            workers.load(script("b.py", "import os; os._exit(0)"), Reach(to_check=True))
        [after] = workers.load(script("c.py", "proof.claim(x > 1)"), Reach(to_check=True))
        assert [result.verdict for result in workers.check(before.steps + after.steps)] == ["proved"] * 2


def test_a_step_that_hangs_is_unknown_and_names_the_option(script, monkeypatch):
    with Pool(jobs=1) as workers:
        [document] = workers.load(script("a.py", "proof.claim(x > 0)", "proof.claim(x > 1, name='hangs')"))
        with monkeypatch.context() as patch:
            patch.setattr(pool, "START_SECONDS", 0.3)
            patch.setattr(pool, "SECONDS_PER_BUDGET", 0)
            [hung] = workers.check(document.steps[1:])
        assert hung.verdict == "unknown"
        assert "--budget" in hung.reason
        assert workers.check(document.steps[:1])[0].verdict == "proved"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("import os; os._exit(0)", "ended the worker"),
        ("import time; b = b'1' * 10**8; time.sleep(600)", "GB of memory"),
    ],
)
def test_a_script_that_is_lost_does_not_affect_the_others(script, monkeypatch, line, words):
    monkeypatch.setattr(pool, "BYTES_PER_BUDGET", 10**8)
    with Pool(jobs=1) as workers:
        [before] = workers.load(script("a.py", "proof.claim(x > 0, name='a')"))
        with pytest.raises(InputError, match=words):
            workers.load(script("b.py", line))
        [after] = workers.load(script("c.py", "proof.claim(x > 0, name='c')"))
        results = workers.check(before.steps + after.steps)
    assert [(result.name, result.verdict) for result in results] == [("a", "proved"), ("c", "proved")]


def test_a_script_cannot_disturb_the_pipes(script, capfd):
    path = script("a.py", "import os, sys; os.write(1, b'noise'); assert sys.stdin.read() == ''", "proof.claim(x > 0)")
    assert checked(path, jobs=1)[0].verdict == "proved"
    assert capfd.readouterr() == ("", "noise")


@pytest.mark.skipif(sys.platform == "win32", reason="these signals cannot be sent to one process on Windows")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_stopping_the_command_leaves_no_worker(script, name, status):
    script("a.py", "import os, sys, time", "print(os.getpid(), flush=True)", "time.sleep(600)")
    with subprocess.Popen(
        [sys.executable, "-m", "rpsym", "report", "a.py"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background jobs ignore it.
    ) as command:
        worker = psutil.Process(int(command.stderr.readline()))
        command.send_signal(getattr(signal, name))
        # The worker holds this pipe open for as long as it lives.
        assert command.communicate(timeout=60)[1] == b""
    assert command.returncode == status
    assert name == "SIGKILL" or not worker.is_running()
    assert not Path("reports").exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_second_worker_is_prepared_only_if_it_is_allowed(script, jobs):
    others = set(psutil.Process().children())  # such as the browser's driver
    with Pool(jobs=jobs) as workers:
        workers.prepare()
        [document] = workers.load(script("one.py", "proof.claim(x <= x)"))
        assert [result.verdict for result in workers.check(document.steps)] == ["proved"]
        assert len(set(psutil.Process().children()) - others) == jobs


@pytest.mark.parametrize(("text", "prepared"), [(r"\[ a = a \]", False), (r"\input{part}", True), ("a" * 2000, True)])
def test_a_short_main_file_may_be_that_of_a_long_paper(write, monkeypatch, text, prepared):
    asked = []
    monkeypatch.setattr(Pool, "prepare", lambda self, scripts: asked.append(scripts))
    monkeypatch.setattr(Pool, "load", lambda *_: [])
    load_paths(Pool(), [write("main.tex", text)])
    assert asked == [False] * prepared
