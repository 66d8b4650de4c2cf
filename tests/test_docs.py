"""The examples of the README and of docs/ run, and do what their pages say.

The fenced blocks of a page run in order, in one namespace and one empty folder that links to docs/ and derivations/.

- `python` is run. Each step that it states must pass, or get the verdict named by a comment that ends its line. If it
  prints, a `text` block that comes next is its output.
- `python` that starts with `# name.py` is saved as that file, and `# name.py, continued` is added to it. If a command
  on the page names the file, the output of that command is its check.
- `pycon` is a doctest.
- `console` holds `$ rpsym ...` and `$ python ...` commands, each followed by its output.
- `python fragment`, `console fragment` and other languages, such as `sh`, are not run.

In any output, `...` stands for text left out.
"""

import contextlib
import doctest
import io
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, get_args

import pytest

import rpsym
from rpsym.records.results import Verdict

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)
SCRIPT = re.compile(r"# (\w+\.py)(, continued)?\n")
VERDICT = re.compile(rf"# ({'|'.join(get_args(Verdict))})\b")
PROGRAMS = {"rpsym": [sys.executable, "-m", "rpsym"], "python": [sys.executable]}
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# This needs the reader's own cluster. tests/regression runs the same backend on a local one.
RUN_ELSEWHERE = "dask.distributed"


class Block(NamedTuple):
    language: str
    text: str
    line: int  # of the opening fence


def blocks(page):
    return [Block(m[1].strip(), m[2], page.count("\n", 0, m.start()) + 1) for m in FENCE.finditer(page)]


def assert_shown(shown, actual, place):
    matches = doctest.OutputChecker().check_output(shown, actual, FLAGS)
    assert matches, f"{place} shows:\n{shown}\nbut the output is:\n{actual}"


def run_commands(block, name):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE):
        program, *arguments = shlex.split(command, comments=True)
        assert program in PROGRAMS, f"{name}:{block.line}: put `{command}` in an sh block, which is not run"
        done = subprocess.run(
            PROGRAMS[program] + arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300
        )
        assert_shown(shown, done.stdout, f"{name}:{block.line}")


def run_python(block, name, namespace):
    """What the block prints. It is padded so that its line numbers are those of the page."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile("\n" * block.line + block.text, name, "exec"), namespace)
    return printed.getvalue()


def run_doctest(block, name, namespace):
    test = doctest.DocTestParser().get_doctest(block.text, namespace, name, name, block.line)
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)
    namespace.update(test.globs)


def assert_verdicts(derivation, name, lines):
    for result in derivation.check().steps:
        if result.step.file == name:
            said = VERDICT.search(lines[result.step.line - 1])
            assert result.verdict == said[1] if said else result.passed, f"{name}:{result.step.line}: {result}"


def run_page(page, name):
    found = blocks(page)
    commands = "".join(block.text for block in found if block.language == "console")
    namespace, derivations = {"__name__": "example"}, {}
    for block, following in zip(found, [*found[1:], None], strict=False):
        if block.language == "console":
            run_commands(block, name)
        elif block.language == "pycon":
            run_doctest(block, name, namespace)
        elif block.language == "python" and RUN_ELSEWHERE not in block.text:
            if script := SCRIPT.match(block.text):
                with open(script[1], "a" if script[2] else "w", encoding="utf-8") as file:
                    file.write(block.text)
                if script[1] in commands.split():
                    continue
            printed = run_python(block, name, namespace)
            if printed and following and following.language == "text":
                assert_shown(following.text, printed, f"{name}:{following.line}")
            derivations.update({id(x): x for x in namespace.values() if isinstance(x, rpsym.Derivation)})
    for derivation in derivations.values():
        assert_verdicts(derivation, name, page.split("\n"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("docs", "derivations"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_examples_do_what_the_page_says(path, folder):
    run_page(path.read_text(encoding="utf-8"), path.name)


CLAIM = "```python\nfrom rpsym import *\nproof = Derivation()\nproof.claim({}\n```\n"


@pytest.mark.parametrize(
    "page",
    [
        CLAIM.format("scalars('x') >= 0)"),
        CLAIM.format("scalars('x') ** 2 >= 0)  # refuted"),
        "```python\nprint(1)\n```\n```text\n2\n```\n",
        "```pycon\n>>> 1\n2\n```\n",
        "```python\n# one.py\nprint(1)\n```\n```console\n$ python one.py\n2\n```\n",
    ],
    ids=["false step", "wrong verdict", "printed", "prompt", "command"],
)
def test_a_wrong_page_fails(page, folder):
    with pytest.raises(AssertionError, match=r"wrong\.md"):
        run_page(page, "wrong.md")


def test_the_vocabulary_page_has_every_public_name():
    page = FENCE.sub("", (ROOT / "docs" / "vocabulary.md").read_text(encoding="utf-8"))
    code = " ".join(re.findall(r"`([^`]+)`", page))
    proof = rpsym.Derivation()
    names = [name for name in rpsym.__all__ if not re.search(rf"(?<![\w.]){name}\b", code)]
    methods = [
        f"{owner}.{name}"
        for owner, kind in (("proof", type(proof)), ("chain", type(proof.calc(0))))
        for name in vars(kind)
        if not name.startswith("_") and f"{owner}.{name}" not in code
    ]
    assert names + methods == []


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_relative_links_resolve(path):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", path.read_text(encoding="utf-8")))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = path.parent / file if file else path
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
