"""A run that has shown nothing, or could not say what it found, does not pass."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rpsym.cli import main

LET = "% rpsym let x \\in \\mathbb{R}\n"
READ, UNREAD = "\\[ x + x = 2 x \\]\n", "\\[ x = \\nosuch{x} \\]\n"
needs_shell = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a POSIX shell and /dev/full")


def shell(command, **streams):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(command, shell=True, env=os.environ | {"PATH": path}, stderr=subprocess.PIPE, **streams)


@pytest.mark.parametrize("file", ["a.py", "a.tex"])
def test_mutate_needs_a_slip(script, write, capfd, file):
    script("a.py", "proof.refute(x > 0)")
    write("a.tex", LET + UNREAD)
    assert main(["mutate", file, "--json"]) == 2
    assert "no slip could be planted" in json.loads(capfd.readouterr().out)["errors"][0]["message"]


def test_mutate_does_not_pass_over_a_step_that_was_not_read(write, capfd):
    assert main(["mutate", str(write("a.tex", LET + READ))]) == 0
    assert main(["mutate", str(write("a.tex", LET + READ + UNREAD))]) == 3
    assert "1 step not read." in capfd.readouterr().out


@needs_shell
@pytest.mark.parametrize(("text", "passes"), [(UNREAD, False), (READ + UNREAD, True), (READ.replace("2", "3"), False)])
def test_the_ci_recipe_fails_on_a_refuted_link_or_if_nothing_was_checked(write, text, passes):
    page = (Path(__file__).parents[2] / "docs" / "command.md").read_text(encoding="utf-8")
    [command] = re.findall(r"- run: (rpsym check .*)", page)
    write("paper.tex", LET + text)
    assert (shell(command).returncode == 0) == passes


@needs_shell
@pytest.mark.parametrize(
    ("command", "redirection"),
    [
        ("rpsym report a.py", ">/dev/full"),
        ("rpsym check --json a.py", ">&-"),
        ("rpsym --help", ">/dev/full"),
        ("rpsym --help", ">&-"),
        ("python a.py", ">/dev/full"),
        ("python a.py", ">&-"),
    ],
)
def test_output_that_cannot_be_written_is_an_error_and_costs_no_report(script, command, redirection):
    script("a.py", "proof.claim(x**2 >= 0)", "proof.main()")
    run = shell(f"{command} {redirection}")
    assert run.returncode == 2
    assert re.fullmatch(rb"rpsym: error: cannot write to standard output: .*\n", run.stderr)
    assert Path("reports/a.tex").exists() == ("--" not in command)


@needs_shell
def test_a_reader_that_leaves_early_costs_no_report(script):
    script("a.py", "proof.claim(x**2 >= 0)")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        run = shell("rpsym report a.py", stdout=pipe)
    assert (run.returncode, run.stderr) == (141, b"")
    assert Path("reports/a.tex").exists()


@needs_shell
@pytest.mark.parametrize("redirection", ["2>&- <&-", "2>/dev/full"])
def test_the_other_streams_do_not_change_the_result(script, redirection):
    script("a.py", "proof.claim(x**2 >= 0)")
    run = shell(f"rpsym check a.py missing.py {redirection}", stdout=subprocess.PIPE)
    assert run.returncode == 2
    assert b"1 step: 1 proved" in run.stdout
