"""A derive() that does not finish costs its own step, and no other."""

import json
import threading
import time
from queue import SimpleQueue

import pytest

from rpsym import Derivation, InputError, scalars
from rpsym.cli import main
from rpsym.command.pool import Pool
from rpsym.command.worker import Worker
from rpsym.script import watchdog
from rpsym.search import closed_form

SEARCH = "from rpsym.search import closed_form; from rpsym.script import watchdog; import os, time"


def spin(*arguments):
    while True:
        try:
            sum(range(1000))
        except Exception:
            continue


def hoard(*arguments):
    kept = b"1" * 10**8
    spin(kept)


@pytest.mark.parametrize(
    ("search", "limit", "value", "words"), [(spin, "SECONDS", 0.1, "0.1 seconds"), (hoard, "BYTES", 10**7, "of memory")]
)
def test_a_search_is_stopped_at_its_limit_in_any_thread(monkeypatch, search, limit, value, words):
    monkeypatch.setattr(closed_form, "derived", search)
    monkeypatch.setattr(watchdog, limit, value)
    x, proof = scalars("x"), Derivation()
    thread = threading.Thread(target=proof.derive, args=(x + x,), daemon=True)
    thread.start()
    thread.join()
    [result] = proof.check().steps
    assert (result.verdict, result.step.rhs) == ("unknown", x + x)
    assert words in result.reason


def test_the_other_steps_of_the_file_are_checked(script, capfd):
    script(
        "a.py",
        f"{SEARCH}; watchdog.SECONDS = 0.3",
        "s, t = scalars('s t', positive=True)",
        "derived, closed_form.derived = closed_form.derived, lambda *_: [x for x in iter(int, 1) if x]",
        "slow = proof.derive(s * t)",
        "watchdog.SECONDS, closed_form.derived = 30, derived",
        "proof.derive(s + s, by=[slow])",
        "proof.claim(s > t)",
    )
    assert main(["check", "a.py", "--json"]) == 1
    steps = json.loads(capfd.readouterr().out)["derivations"][0]["steps"]
    assert [(step["line"], step["verdict"]) for step in steps] == [(7, "unknown"), (9, "proved"), (10, "refuted")]
    assert "derive() took more than" in steps[0]["reason"]


def test_derive_suspends_the_clock_of_the_file(script):
    path = script("a.py", SEARCH, "closed_form.derived = lambda *_: time.sleep(600)", "proof.derive(x)")
    worker = Worker(
        {"seed": 0, "budget": 1, **dict.fromkeys(("advise", "errata", "certify", "cache", "explain"), False)},
        answers := SimpleQueue(),
    )
    try:
        worker.ask(("load", path, None), [])
        while answers.empty() and not worker.place:
            time.sleep(0.05)
        assert worker.seconds_busy() < 0
    finally:
        worker.stop()


def test_a_worker_that_dies_in_derive_names_the_line(script):
    path = script("a.py", SEARCH, "closed_form.derived = lambda *_: os._exit(9)", "proof.derive(x)")
    with Pool(jobs=1) as workers, pytest.raises(InputError, match=r"a\.py:6: .*exit status 9"):
        workers.load(path)
