"""A check neither depends on the state of the process nor changes it."""

import signal
import subprocess
import sys
import warnings

import numpy as np
import pytest
from vocabulary import result

from rpsym.numeric.hunt import attempts

INTERRUPTED = """
import os, signal, threading, z3
from rpsym import *

signal.signal(signal.SIGINT, signal.default_int_handler)
solve, calls = z3.Solver.check, []

def check(solver):
    # A problem that lasts until the solver's limit stands in for the first one.
    if not calls:
        calls.append(solver)
        x = z3.Reals("u0 u1 u2 u3 v0 v1 v2 v3", solver.ctx)
        dot = lambda a, b: sum(i * j for i, j in zip(a, b))
        solver.reset()
        solver.set(rlimit=0, timeout=1000)
        solver.add(dot(x[:4], x[4:]) * dot(x[:4], x[4:]) > dot(x[:4], x[:4]) * dot(x[4:], x[4:]))
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    return solve(solver)

z3.Solver.check = check
a, b, c = scalars("a b c", positive=True)
proof = Derivation()
proof.claim(a**3 + b**3 + c**3 >= 3 * a * b * c)
try:
    print(proof.check()[0].verdict)
except KeyboardInterrupt:
    print("interrupted", signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
def test_ctrl_c_inside_the_solver_interrupts_the_check():
    run = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True, check=True)
    assert run.stdout == "interrupted True\n"


@pytest.mark.parametrize("statement", ["E(exp(-1000 * xi**2)) >= 1 / 2", "Min(exp(t**2) - t, t) >= 1"])
def test_the_callers_floating_point_state_changes_no_verdict(statement):
    usual = result(statement)
    with np.errstate(all="raise"), warnings.catch_warnings():
        warnings.simplefilter("error")
        strict = result(statement)
        assert set(np.geterr().values()) == {"raise"}
    assert (strict.verdict, strict.reason, strict.suspicion) == (usual.verdict, usual.reason, usual.suspicion)
    assert "internal error" not in usual.reason


def test_other_threads_keep_their_warning_filters_during_a_check(monkeypatch):
    run, seen = attempts._Trials.run, []
    monkeypatch.setattr(attempts._Trials, "run", lambda self: seen.append(list(warnings.filters)) or run(self))
    before = list(warnings.filters)
    result("E(abs(xi)) <= 1")
    assert seen[0] == before
