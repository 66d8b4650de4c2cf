"""What was claimed, as plain data. Scripts and LaTeX files both become documents; building one checks nothing."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from rpsym.records.reasons import Span
from rpsym.terms.declare import restricting
from rpsym.terms.encoding import fingerprint
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Index, Node, Relation, Symbol, Term, as_term
from rpsym.terms.opaque import Typed, is_plain
from rpsym.terms.substitution import Captured, substitute
from rpsym.typeset import markdown
from rpsym.typeset.foreign import is_printable
from rpsym.typeset.printer import latex

LOOK_BACK = 400
LOOK_AHEAD = 14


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


@dataclass(frozen=True)
class Induction:
    """A hint: try induction on this integer before anything else."""

    variable: Symbol


Advice = Symmetry | Witness | Induction
Hint = Use | Advice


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
    """What goes with a paper, where its inputs may be, and which lines are to be checked, if not all.

    `edited` has an editor's text of some files, by their real paths. If the steps are loaded only `to_check` them, a
    link may be left to be read by the worker that checks it, and checking may begin before all is loaded.
    """

    context: Path | None = None
    root: Path | None = None
    only: tuple[Lines, ...] = ()
    edited: dict[str, str] = field(default_factory=dict)
    to_check: bool = False


@dataclass(frozen=True)
class Origin:
    """The statement of a paper that a step comes from, by its number there, and as it is typed.

    With `otherwise`, it is a step only if it is decided or suspect. If not, and if it is displayed, that is its role.
    A step that `is_draft` has not been read yet. Its result is about the step that it becomes.
    A link that holds only up to a constant or an order `is_recast`: another relation stands in for it `as_typed`.
    """

    paper: Any
    number: int
    typed: str
    displayed: bool = True
    otherwise: str = ""
    is_draft: bool = False
    as_typed: Typed | None = None
    is_recast: bool = False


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
    a `derive` failed. Either way the step is not checked.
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
    # The last `LOOK_BACK` steps of its document, which may serve as lemmas, and how many came before it in all.
    earlier: tuple[Step, ...] = field(default=(), repr=False)
    position: int = 0

    @cached_property
    def own(self) -> tuple[str, tuple[int, ...]]:
        """The fingerprint of all that a verdict may use, but for the steps that this one does not name."""
        apart = ("name", "file", "line", "column", "why", "chain", "origin", "earlier", "position", "by")
        own = [getattr(self, each.name) for each in fields(self) if each.name not in apart]
        declared = restricting((*self.formulas, *self.declared), self.file)
        hints = [(x.step.digest, x.step.formulas, x.values) if isinstance(x, Use) else x for x in self.by]
        return fingerprint((own, declared, hints))

    @cached_property
    def digest(self) -> str:
        """A hash of the claim and of all that a verdict on it may use, save a paper. It is the same in every run.

        The name and the place of a step are no part of it.
        """
        identities: dict[int, int] = {}
        parts = []
        for step in (self, *self.earlier):
            numbers = [identities.setdefault(each, len(identities)) for each in step.own[1]]
            whole = step.own[0] if step is self else step.digest
            parts.append((whole, numbers, step.chain is not None and step.chain == self.chain))
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    @property
    def formulas(self) -> tuple[Relation, ...]:
        return self.hypotheses if self.relation is None else (self.relation, *self.hypotheses)

    def __hash__(self) -> int:
        return hash((self.name, self.span, self.relation))

    def __eq__(self, other: object) -> bool:
        """Equal steps are about the very same symbols, whereas a digest does not tell a symbol from its twin."""

        def shown(step: Step) -> tuple[object, ...]:
            origin = step.origin and (step.origin.paper.digest, step.origin.number)
            return step.name, step.span, step.position, step.why, step.chain, step.formulas, origin

        return self is other or (
            isinstance(other, Step) and shown(self) == shown(other) and self.digest == other.digest
        )

    @property
    def span(self) -> Span:
        return Span(self.file, self.line, self.column)

    @property
    def shown(self) -> Relation | None:
        """What its author claims."""
        return self.origin.as_typed if self.origin and self.is_recast else self.relation

    @property
    def as_written(self) -> Relation | None:
        """For a place with no source beside it. The reading of an opaque term may be in a notation of rpsym's own."""
        is_opaque = self.relation is not None and not is_plain(self.relation)
        typed = self.origin.as_typed if self.origin and is_opaque else None
        return typed if typed is not None and is_printable(str(typed)) else self.shown

    @property
    def is_recast(self) -> bool:
        """Whether `relation` only stands in for what its author claims."""
        return self.origin is not None and self.origin.is_recast

    @property
    def is_underived(self) -> bool:
        """Whether it is a `derive` that failed, and so states nothing."""
        return self.kind == "derive" and bool(self.unread)

    def as_text(self, verdict: str = "") -> str:
        if self.is_underived and verdict:  # A result gives the reason itself.
            return f"{self.name} ({verdict}): derive({self.lhs})"
        return f"{self.name}{verdict and f' ({verdict})'}: {self.unread or self.shown}"

    def as_markdown(self, verdict: str = "") -> str:
        why = self.why and f" ({markdown.words(self.why)})"
        heading = f"**{markdown.plain(self.name)}**{verdict and f': {verdict}'}{why}"
        if self.is_underived:
            return f"{heading}\n\n$${latex(self.lhs)}$$" + ("" if verdict else f"\n\n{markdown.plain(self.unread)}")
        return heading if self.shown is None else f"{heading}\n\n$${latex(self.shown)}$$"

    __repr__, _repr_markdown_ = as_text, as_markdown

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
            with suppress(Captured):  # Such a hint will not apply, which is no error.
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

    def as_markdown(self) -> str:
        def shown(part: str | Node | tuple[Step, ...]) -> str:
            if isinstance(part, tuple):
                return f"**{markdown.plain(part[0].chain or part[0].name)}**"
            return markdown.words(part) if isinstance(part, str) else markdown.formulas(part)

        return "".join(map(shown, self.parts))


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
    files: frozenset[str] = frozenset()  # that a paper reads, or looks for

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(item for item in self.items if isinstance(item, Step))

    def as_text(self, shown: Callable[[Step], str] = Step.as_text) -> str:
        """For a Python prompt."""
        lines = [self.title]
        assumed: tuple[Relation, ...] = ()
        for step in self.steps:
            if step.hypotheses != assumed:
                assumed = step.hypotheses
                lines.append(f"hypotheses: {', '.join(map(str, assumed)) or 'none'}")
            lines += shown(step).splitlines()
        return "\n  ".join(lines)

    def as_markdown(self, shown: Callable[[Step], str] = Step.as_markdown) -> str:
        """For Jupyter."""
        paragraphs = [f"### {markdown.words(self.title)}"]
        assumed: tuple[Relation, ...] = ()
        for item in self.items:
            if isinstance(item, Step) and item.hypotheses != assumed:
                assumed = item.hypotheses
                paragraphs.append(f"Hypotheses: {markdown.formulas(*assumed) or 'none'}.")
            paragraphs.append(shown(item) if isinstance(item, Step) else item.as_markdown())
        return "\n\n".join(paragraphs)
