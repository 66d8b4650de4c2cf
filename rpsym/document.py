"""What was claimed, as plain data. Scripts and LaTeX files both become documents; building one checks nothing."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Index, Node, Relation, Symbol, Term, as_term
from rpsym.terms.substitution import substitute


@dataclass(frozen=True)
class Use:
    """A hint: an earlier step, with some of its symbols replaced."""

    step: Step
    values: tuple[tuple[Symbol | Index, Any], ...] = ()


@dataclass(frozen=True)
class Symmetry:
    """A hint: `image` has the same law as the random `symbol`."""

    symbol: Symbol
    image: Term


@dataclass(frozen=True)
class Witness:
    """A hint: try `value` as the point at which a minimum over `variable` is attained, or bounded."""

    variable: Symbol
    value: Term


Hint = Use | Symmetry | Witness


@dataclass(frozen=True)
class Rival:
    """A link of a LaTeX file as another convention reads it. `meaning` says how, and what to do about it."""

    relation: Relation
    meaning: str


@dataclass(frozen=True)
class Lines:
    file: Path
    first: int
    last: int

    def has(self, file: str, line: int) -> bool:
        return self.first <= line <= self.last and os.path.realpath(self.file) == os.path.realpath(file)


@dataclass(frozen=True)
class Reach:
    """What goes with a paper, where its inputs may be, and which lines are to be checked, if not all."""

    context: Path | None = None
    root: Path | None = None
    only: tuple[Lines, ...] = ()


@dataclass(frozen=True)
class Origin:
    """The statement of a paper that a step comes from, by its number there, and as it is typed.

    With `otherwise`, it is a step only if it is decided or suspect. If not, and if it is displayed, that is its role.
    """

    paper: Any
    number: int
    typed: str
    displayed: bool = True
    otherwise: str = ""


@dataclass(frozen=True)
class SymbolReading:
    """How a symbol of a paper was read, such as "matrix, n x p, symmetric"."""

    name: str
    reading: str
    how: Literal["declared", "stated", "inferred"]


@dataclass(frozen=True)
class Given:
    """A displayed relation sign that is no step."""

    file: str
    line: int
    column: int
    role: str


@dataclass(frozen=True, eq=False)
class Step:
    """One statement, with a frozen copy of its hypotheses.

    `relation` is None for a link of a LaTeX file that could not be read; `unread` then says why. It also says why
    a `derive` was stopped. Either way the step is not checked.
    """

    name: str
    relation: Relation | None
    hypotheses: tuple[Relation, ...] = ()
    kind: Literal["claim", "derive", "refute", "cite"] = "claim"
    file: str = ""
    line: int = 0
    column: int | None = None
    why: str = ""
    source: str = ""
    by: tuple[Hint, ...] = ()
    # Links of one chain share its name, and each link's left side is the right side of the link before.
    chain: str | None = None
    unread: str = ""
    origin: Origin | None = field(default=None, repr=False)
    # What a paper states nearby without making it a hypothesis. A proof does not use it, but a counterexample meets it.
    unassumed: tuple[Relation, ...] = ()
    # A link is refuted only if each of these is too.
    rivals: tuple[Rival, ...] = ()
    # Declarations in force that the step may not mention. One such as `orthonormal` restricts the dimensions, and
    # a counterexample respects that. A proof does not rely on it.
    declared: tuple[Symbol, ...] = field(default=(), repr=False)
    # The steps of the same document. The first `position` of them come before this one and serve as lemmas.
    siblings: Sequence[Step] = field(default=(), repr=False)
    position: int = 0

    def __repr__(self) -> str:
        from rpsym.report.notebook import step_as_text

        return step_as_text(self)

    def _repr_markdown_(self) -> str:
        from rpsym.report.notebook import step_as_markdown

        return step_as_markdown(self)

    @property
    def is_aside(self) -> bool:
        """Whether a paper says it in passing, so that it is a step only if it is decided or suspect."""
        return self.origin is not None and bool(self.origin.otherwise)

    @property
    def lhs(self) -> Term:
        """The left side of the statement."""
        return self._side("lhs")

    @property
    def rhs(self) -> Term:
        """The right side of the statement. For a derived step, this is the result."""
        return self._side("rhs")

    def _side(self, which: str) -> Term:
        if not hasattr(self.relation, which):
            raise InputError(f"the step {self.name} states {self.relation}, which has no sides.")
        side: Term = getattr(self.relation, which)
        return side

    def at(self, values: dict[Any, Any]) -> Use:
        """This step with symbols or indices replaced, as a hint for `by=`."""
        if not isinstance(values, dict):
            raise InputError("at() takes a dictionary, as in step.at({beta: unit(i)}).")
        checked = {old: _replacement(old, new) for old, new in values.items()}
        if self.relation is not None:
            substitute(self.relation, checked)  # It refuses a value of the wrong shape.
        return Use(self, tuple(checked.items()))


def _replacement(old: object, new: object) -> object:
    if isinstance(old, Index):
        if type(new) is int or (isinstance(new, Index) and new.dim == old.dim):
            return new
        raise InputError(f"the index {old} can be replaced by an integer or an index over {old.dim}, not by {new}.")
    if not isinstance(old, Symbol):
        raise InputError(f"at() replaces declared symbols, and {old} is not one.")
    if old.law:
        raise InputError(f"at() cannot replace the random symbol {old}. To change variable, use symmetry({old}, ...).")
    return as_term(new, old.shape)


@dataclass(frozen=True)
class Prose:
    """The author's words between steps: text, in which $...$ is mathematics, formulas, and references.

    A reference is a tuple of steps: one, or the links of a chain.
    """

    parts: tuple[str | Node | tuple[Step, ...], ...]


@dataclass(frozen=True)
class Passage:
    """The items from `start` up to `stop`, printed as a theorem and its proof. It affects no verdict."""

    kind: Literal["theorem", "lemma", "corollary"]
    title: str
    start: int
    stop: int
    # What the theorem states: single steps, and chains, of which it states the relation of the ends.
    statements: tuple[tuple[Step, ...], ...]


@dataclass(frozen=True)
class Document:
    title: str
    file: str
    items: tuple[Step | Prose, ...]
    passages: tuple[Passage, ...] = ()
    given: tuple[Given, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(item for item in self.items if isinstance(item, Step))
