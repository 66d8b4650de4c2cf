"""Cells that are run again, in IPython with and without the names that a notebook gives them, and at the prompt."""

import code
import sys
import types
import warnings

import pytest

from rpsym import Derivation, InputError, scalars

START = "from rpsym import *"
DECLARE = 'a, b = scalars("a b")'
CREATE = "proof = Derivation()"


class Prompt:
    """Each line is a statement."""

    def __init__(self):
        sys.modules["__main__"] = main = types.ModuleType("__main__")
        self.names = vars(main)

    def run(self, text, cell=None):
        exec(code.compile_command(f"{text}\n"), self.names)


class Terminal:
    def __init__(self):
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        self.shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
        self.shell.showtraceback = lambda *arguments, **options: None
        self.names = self.shell.user_ns

    def run(self, text, cell=None):
        self.shell.run_cell(text).raise_error()


class Notebook(Terminal):
    def run(self, text, cell=None):
        self.shell.run_cell(text, cell_id=cell or text).raise_error()


@pytest.fixture
def start(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)

    def started(kind, *cells):
        session = kind()
        for text in (START, DECLARE, CREATE):
            session.run(text)
        for number, text in enumerate(cells):
            session.run(text, str(number))
        return session

    return started


anywhere = pytest.mark.parametrize("kind", [Prompt, Terminal, Notebook])
in_cells = pytest.mark.parametrize("kind", [Terminal, Notebook])


def verdicts(session):
    return {step.name: step.verdict for step in session.names["proof"].check().steps}


def shown(session):
    return [line.strip() for line in repr(session.names["proof"]).splitlines()[1:]]


@anywhere
def test_a_mended_claim_takes_the_place_of_the_old_one(start, kind):
    session = start(kind, 'proof.claim(a**2 > 0, name="square")', 'proof.claim(b**2 >= 0, name="other")')
    session.run('proof.claim(a**2 >= 0, name="square")', "0")
    assert shown(session) == ["square: a**2 >= 0", "other: b**2 >= 0"]


@in_cells
def test_a_name_is_used_once_in_a_cell(start, kind):
    with pytest.raises(InputError, match="two steps are named"):
        start(kind, 'proof.claim(a > 0, name="x")\nproof.claim(a > 1, name="x")')


def test_a_name_is_used_once_in_a_script():
    proof, a = Derivation(), scalars("a")
    exec('proof.claim(a > 0, name="x")', {"proof": proof, "a": a})
    with pytest.raises(InputError, match="two steps are named"):
        exec('proof.calc(a, name="x")', {"proof": proof, "a": a})


@anywhere
def test_running_everything_again_changes_nothing(start, kind):
    cells = [
        'proof.text("We begin.")',
        "proof.assume(a > 1)",
        "proof.claim(a > 0)",
        'proof.calc(a * a, name="up").gt(a).gt(1)',
        "proof.calc(a + a).eq(2 * a)",
        'with proof.theorem("T"), proof.assuming(b > a):\n    proof.text("So")\n    proof.claim(b > 1, name="t")',
        'proof.derive((a + b) ** 2 - b**2, name="d")',
    ]
    session = start(kind, *cells)
    before = session.names["proof"]._document()
    for again in ([], [DECLARE]):
        for text in again:
            session.run(text)
        for number, text in enumerate(cells):
            session.run(text, str(number))
        after = session.names["proof"]._document()
        assert sorted(str(step.formulas) for step in after.steps) == sorted(str(step.formulas) for step in before.steps)
        assert len(after.items) == len(before.items)
        assert [(x.title, x.stop - x.start, x.statements[0][0].name) for x in after.passages] == [("T", 2, "t")]


@anywhere
def test_two_chains_without_names_stay_apart(start, kind):
    session = start(kind, "up = proof.calc(a)", "down = proof.calc(b)", "up.le(a + 1)", "down.ge(b - 1)")
    assert shown(session) == ["chain-1.1: a <= a + 1", "chain-2.1: b >= b - 1"]


@anywhere
def test_a_citation_that_was_replaced_supports_nothing(start, kind):
    session = start(kind, 'old = proof.cite(a**2 >= 0, "X", name="c")', 'proof.claim(a**2 > -1, "use", by=[old])')
    session.run('proof.claim(b**2 >= 0, name="c")', "0")
    session.run('proof.claim(a**2 > -2, "late", by=[old])')
    first, *others = session.names["proof"]._document().steps
    assert [(step.by[0].step, step.earlier[0]) for step in others] == [(first, first)] * 2


@anywhere
def test_a_claim_may_be_mended_with_a_new_hypothesis_or_a_new_lemma(start, kind):
    session = start(kind, 'proof.claim(a**3 > 0, name="cube")', 'proof.claim(a > -1, name="other")')
    session.run("proof.assume(a > 0)")
    session.run('proof.claim(a**3 > 0, name="cube")', "0")
    assert verdicts(session) == {"cube": "proved", "other": "refuted"}
    session.run('lemma = proof.claim(a**2 > 0, name="lemma")')
    session.run('proof.claim(a**3 > 0, name="cube", by=[lemma])', "0")
    steps = session.names["proof"]._document().steps
    assert ([step.name for step in steps], steps[2].by[0].step) == (["other", "lemma", "cube"], steps[1])


@anywhere
def test_a_claim_does_not_get_the_hypotheses_of_later_steps(start, kind):
    session = start(kind, 'proof.claim(a > 0, name="first")', "proof.assume(a > 1)", 'proof.claim(a > 0, name="last")')
    session.run('proof.claim(a >= 0, name="first")', "0")
    assert shown(session) == ["first: a >= 0", "hypotheses: a > 1", "last: a > 0"]


@in_cells
def test_a_mended_hypothesis_replaces_the_old_one_in_every_step(start, kind):
    cell = 'proof.assume(b > 0, a > {})\nproof.claim(a > 0, name="first")'
    session = start(kind, cell.format(1), 'proof.claim(a > 1, name="second")')
    session.run(cell.format(0), "0")
    assert shown(session)[0] == "hypotheses: b > 0, a > 0"
    assert verdicts(session) == {"first": "proved", "second": "refuted"}


def test_a_notebook_takes_back_what_a_cell_no_longer_says(start):
    session = start(Notebook, "proof.assume(a > 1)", "proof.assume(b > 1)", "proof.claim(a > 5)")
    session.run("proof.claim(a > 0)", "2")
    session.run("# proof.assume(a > 1)", "0")
    assert shown(session) == ["hypotheses: b > 1", "step-1: a > 0"]
    session.shell.parent_header = {"metadata": {"deletedCells": ["1"]}}
    session.run("proof.assume(a > 2)", "0")
    assert shown(session) == ["hypotheses: a > 2", "step-1: a > 0"]


def test_a_notebook_warns_when_one_cell_replaces_the_step_of_another(start):
    session = start(Notebook, 'proof.claim(a > 0, name="x")')
    with pytest.warns(UserWarning, match='replaces the step "x" of another cell'):
        session.run('proof.claim(a**2 >= 0, name="x")')


@anywhere
def test_what_was_said_of_an_old_symbol_counts_for_nothing(start, kind):
    session = start(kind, "proof.assume(a > 1)", 'proof.claim(a > 0, name="old")', 's = define("s", a + 1)')
    session.run('a = scalars("a")')
    with pytest.warns(UserWarning, match="a > 1 is no longer assumed"):
        session.run('proof.claim(a > 0, name="new")')
    assert verdicts(session) == {"old": "unknown", "new": "refuted"}
    assert shown(session)[0] == "old: it was stated before a was declared again. Run it again."
    with pytest.raises(InputError, match="an earlier declaration of a"):
        session.run("proof.claim(s > 0)")


@anywhere
def test_an_old_declaration_hides_no_counterexample(start, kind):
    session = start(kind, 'n, k = dims("n k")', 'U = matrix("U", n, k, orthonormal=True)', "U")
    session.run('U = matrix("U", n, k)', "1")
    session.run('proof.claim(k <= n, name="sizes")')
    assert verdicts(session) == {"sizes": "refuted"}


@pytest.mark.parametrize("link", ["chain.le(a + 3)", "chain.ge(a + 1)"])
def test_a_theorem_is_not_stated_across_a_broken_chain(start, link):
    first = 'chain = proof.calc(a, name="c")'
    session = start(Notebook, first, "chain.le(a + 1)", "with proof.theorem():\n    chain.le(a + 2)")
    assert len(session.names["proof"]._document().passages) == 1
    session.run(link, "1")
    assert shown(session)[1] == "c.2: the link before it has changed. Run it again."
    assert session.names["proof"]._document().passages == ()


@anywhere
def test_a_claim_that_is_mended_alone_stays_in_its_theorem_and_in_the_prose(start, kind):
    session = start(
        kind, 'with proof.theorem():\n    t = proof.claim(a**2 > 0, name="t")', 'proof.text("See ", t, ".")'
    )
    with warnings.catch_warnings(action="ignore"):
        session.run('proof.claim(a**2 >= 0, name="t")')
    document = session.names["proof"]._document()
    assert document.passages[0].statements == (document.steps,) == (document.items[-1].parts[1],)
    assert str(document.steps[0].relation) == "a**2 >= 0"


def test_a_hypothesis_that_may_have_been_deleted_is_pointed_out(start):
    session = start(Terminal, 'proof.assume(a > 1)\nproof.claim(a > 0, name="first")')
    with pytest.warns(UserWarning, match="still assumes a > 1") as caught:
        session.run('proof.claim(a > 0, name="first")')
    assert "ipython-input" in caught[0].filename
    assert shown(session) == ["hypotheses: a > 1", "first: a > 0"]


@pytest.mark.parametrize(("made", "remade"), [("other = Derivation()", ""), ("", "other = Derivation()\n")])
def test_a_hint_from_another_derivation_follows_what_became_of_it(start, made, remade):
    cite = remade + 'old = other.cite(a**2 >= 0, "X", name="c")'
    session = start(Notebook, made or "pass", cite, "proof.claim(a**2 > -1, by=[old])")

    def hints():
        return [(hint.step.kind, str(hint.step.relation)) for hint in session.names["proof"]._document().steps[0].by]

    session.run(cite, "1")
    assert hints() == [("cite", "a**2 >= 0")]
    session.run(remade + 'other.claim(b**2 >= 0, name="c")', "1")
    assert hints() == [("claim", "b**2 >= 0")]
    session.run(remade + "pass", "1")
    assert hints() == []


@anywhere
def test_two_derivations_cannot_support_each_other(start, kind):
    cells = 'old = other.cite(a**2 >= 0, "X", name="c")', "use = proof.claim(a**2 >= 0, by=[old])"
    session = start(kind, "other = Derivation()", *cells)
    session.run('other.claim(a**2 >= 0, name="c", by=[use])', "1")
    (hint,) = session.names["proof"]._document().steps[0].by
    assert (hint.step.kind, hint.step.by) == ("claim", ())
