"""Papers as they are typed, from the file to the verdict."""

import json
from pathlib import Path
from zlib import crc32

import pytest

from rpsym.paper.read import read_paper

HERE = Path(__file__).parent
GROUPS = {"holds": ("proved", "conditional"), "flagged": ("refuted", "suspect"), "open": ("unknown",)}
GROUPS["decided"] = (*GROUPS["holds"], "cited")
GROUPS["quiet"] = (*GROUPS["decided"], "unknown")
GROUPS["unsure"] = ("conditional", "unknown")
GROUPS["unproved"] = ("unknown", "suspect", "refuted")
WRONG = {
    "true": ("refuted", "suspect"),
    "false": ("proved", "conditional", "cited"),
    "ambiguous": ("proved", "conditional", "supported", "refuted"),
    "rests": ("refuted",),
    "any": (),
}
# These need induction, a guess at what a bracket is, or a reading of what is not known.
UNDECIDED = {
    ("last_factor_dropped", 6),
    ("stale_redefined_unreadable", 14),
    ("unknown_relation_macro", 7),
    ("unrolled_iterate", 7),
}


def outcome(result):
    return "suspect" if result.suspicion else result.verdict


def table():
    names = ("links.txt", "matrices.txt", "notation.txt", "arguments.txt", "laws.txt", "lookalikes.txt")
    lines = "".join((HERE / name).read_text(encoding="utf-8") for name in names).splitlines()
    return [line.split("  ->  ") for line in lines if line and not line.startswith("# ")]


def name(text):
    """A row keeps its name when others are added, so that slow.txt can list it."""
    return f"{text[:40]}-{crc32(text.encode()):08x}" if len(text) > 40 else text


@pytest.mark.parametrize(("paper", "expected"), table(), ids=name)
def test_verdicts_without_comments(write, check, paper, expected):
    steps = [step for step in read_paper(write(paper.replace("¶", "\n"))).steps if not step.is_aside]
    results = [check(step) for step in steps]
    assert not any("internal error" in result.reason for result in results)
    wanted = expected.split()
    found = [outcome(result) for result in results]
    assert len(found) == len(wanted)
    assert all(got in GROUPS.get(want, (want,)) for got, want in zip(found, wanted, strict=True)), found


@pytest.mark.parametrize(
    ("words", "reading", "how"),
    [
        ("", "spectral norm or Frobenius norm", "inferred"),
        (r"Here $\|\cdot\|$ is the operator norm.", "spectral norm", "stated"),
    ],
)
def test_a_verdict_says_how_a_bare_norm_was_read(write, check, words, reading, how):
    (step,) = read_paper(write(words + r" \[ \|A - B\| = \|B - A\| \]")).steps
    result = check(step)
    assert result.verdict == "proved"
    assert (result.symbols[-1].reading, result.symbols[-1].how) == (reading, how)


@pytest.mark.parametrize("paper", sorted((HERE / "misreadings").glob("*.tex")), ids=lambda path: path.stem)
def test_papers_that_are_easily_misread(check, paper):
    """The labels are model-labelled."""
    results = [check(step) for step in read_paper(paper).steps]
    for label in json.loads(paper.with_suffix(".expect.json").read_text()):
        here = [result for result in results if result.step.line == label["line"]]
        found = {outcome(result) for result in here if result.is_settled or not result.step.is_aside}
        assert found.isdisjoint(WRONG[label["truth"]])
        if label["truth"] in ("true", "false"):
            assert found
            assert (found == {"unknown"}) == ((paper.stem, label["line"]) in UNDECIDED)


def test_a_verdict_shows_what_it_rests_on_and_how_it_read_the_symbols(write, check):
    text = "Let $A \\in \\mathbb{R}^{n \\times n}$ be symmetric.\nLet $c > 0$.\nPut $v = Ax$.\n"
    text += "\\[ x^\\top v = v^\\top x \\]"
    (step,) = read_paper(write(text + "\n")).steps
    assert not check(step).premises
    (step,) = read_paper(write(text.replace("v^\\top x", "x^\\top A^\\top x"), "other.tex")).steps
    result = check(step)
    assert [(premise.line, premise.statement) for premise in result.premises] == [(1, "A is symmetric"), (3, "v = Ax")]
    symbols = {symbol.name: (symbol.reading, symbol.how) for symbol in result.symbols}
    assert symbols["A"] == ("matrix, n x n, symmetric", "stated")
    assert symbols["x"] == ("vector, n", "inferred")


@pytest.mark.parametrize(
    ("link", "condition"),
    [(r"\sqrt{a^2} + 1 = a + 1", "a > 0"), (r"\mathbb{E}[a x] = a \mathbb{E}[x]", "a is fixed under the mean")],
)
def test_what_a_proof_takes_for_granted_is_a_condition_unless_a_comment_declares_it(write, check, link, condition):
    (step,) = read_paper(write(rf"\[ {link} \]")).steps
    assert condition in map(str, check(step).conditions)
    (step,) = read_paper(write(f"% rpsym let a \\in \\mathbb{{R}}\n\\[ {link} \\]", "declared.tex")).steps
    assert check(step).verdict in ("unknown", "refuted")


def test_a_suspicion_says_what_would_mend_the_link(write, check):
    (step,) = read_paper(write(r"\[ \lambda (a - b)^2 = \lambda a^2 + 2 \lambda a b + \lambda b^2 \]")).steps
    assert check(step).suspicion.startswith(r"the sign of $2 \lambda a b$ looks wrong")


def test_a_long_chain_of_premises_is_checked_from_its_end(write, check):
    links = "".join(rf"Hence \[ \phi(u) + {k} \le w + {k} . \]" for k in range(40))
    assert check(read_paper(write(links)).steps[-1]).verdict == "cited"


def test_a_name_in_a_probability_is_listed_as_an_event(write, check):
    (step,) = read_paper(write(r"\[ \Pr(A \cap B^c) = \Pr(A) - \Pr(A \cap B) \]")).steps
    readings = {each.name: each.reading for each in check(step).symbols}
    assert readings["A"] == readings["B"] == "event"
    assert not any("^c" in name for name in readings)
