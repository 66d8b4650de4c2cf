"""What the judge of a link gives, and what it may ask about the other links."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from rpsym.records.document import Step
from rpsym.records.results import StepResult, Verdict
from rpsym.terms.nodes import Relation

if TYPE_CHECKING:
    from rpsym.paper.facts.scope import Scope
    from rpsym.paper.facts.statement import Setting, Statement

DECIDED = ("proved", "conditional", "cited")
BLANK = Step("", None)


class Terms(NamedTuple):
    """A link may have to wait for many earlier ones. `begin` is called as the work on each starts or resumes."""

    seed: int
    budget: float
    certify: bool
    begin: Callable[[], None]


@dataclass(frozen=True)
class Outcome:
    """A result, and all the claims that it rests on, however indirectly. `formulas` are those that a proof read."""

    result: StepResult
    rests: frozenset[Statement] = field(default_factory=frozenset)
    formulas: frozenset[Setting] = field(default_factory=frozenset)
    borrows: bool = False
    clashes: bool = False

    @property
    def stands(self) -> bool:
        return self.result.verdict != "refuted" and not self.result.suspicion


class Standing(NamedTuple):
    """As much of an outcome as a later link may know."""

    verdict: Verdict
    stands: bool
    conditions: tuple[Relation, ...]
    rests: list[Statement]
    borrows: bool


class Others(Protocol):
    def standing(self, claim: Statement) -> Standing: ...

    def as_declared(self, scope: Scope) -> tuple[StepResult | None, list[Statement]]:
        """The result on a link as a step of a script, if comments declare all its symbols, and the links it uses."""
