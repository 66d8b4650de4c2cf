"""Theorems, and the bookkeeping of what each one rests on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import InitVar, dataclass
from typing import Any

from rpsym.kernel.budget import Budget
from rpsym.kernel.meaning import conditions, in_range, promises, size_constraints, substitute_closed
from rpsym.kernel.theory import Oracle, Theory
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Index, Node, Relation, Symbol, is_integer
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

_SEAL = object()


@dataclass(frozen=True)
class Theorem:
    """Under the hypotheses and the existence conditions, and if the sources are right, the claim holds."""

    claim: Relation
    hypotheses: tuple[Relation, ...]
    conditions: tuple[Relation, ...]
    sources: tuple[str, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("only the kernel makes theorems")


def cite(claim: Relation, hypotheses: Sequence[Relation], source: str) -> Theorem:
    return Theorem(claim, (*size_constraints(claim, *hypotheses), *hypotheses), (), (source,), _SEAL)


class Proof:
    """A theory that is on its way to one claim. It alone assumes anything, and it records all that it assumes."""

    def __init__(
        self, claim: Relation, hypotheses: Sequence[Relation], oracle: Callable[[Theory], Oracle], budget: Budget
    ) -> None:
        self.claim = claim
        self.theory = Theory(budget)
        self.theory.oracle = oracle(self.theory)
        self._hypotheses = (*size_constraints(claim, *hypotheses), *hypotheses)
        self._conditions: list[Relation] = []
        self._sources: list[str] = []
        for hypothesis in self._hypotheses:
            self.theory.assume(hypothesis)

    def grant(self, condition: Relation) -> None:
        """Go on provided that a subterm of the claim exists. Nothing else may become a condition."""
        if condition not in conditions(self.claim):
            raise ValueError(f"{condition} is not an existence condition of the claim")
        self._grant(condition)

    def _grant(self, condition: Relation) -> None:
        self._conditions.append(condition)
        self.theory.assume(condition)

    def use(self, lemma: Theorem, values: Mapping[Any, Any]) -> bool:
        """Make an instance of a theorem a fact, if its hypotheses can be had. Its conditions are inherited."""
        try:
            premises = _premises(lemma, values)
            if premises is None or not all(map(self.theory.require, premises)):
                return False
            inherited = [substitute_closed(condition, values) for condition in lemma.conditions]
            claim = substitute(lemma.claim, values)
        except InputError:
            return False
        for condition in inherited:
            if not self.theory.require(condition):
                self._grant(condition)
        self._sources.extend(lemma.sources)
        self.theory.assume(claim)
        return True

    def theorem(self) -> Theorem | None:
        if not self.theory.require(self.claim):
            return None
        sources = tuple(dict.fromkeys(self._sources))
        return Theorem(self.claim, self._hypotheses, tuple(self._conditions), sources, _SEAL)


def _premises(lemma: Theorem, values: Mapping[Any, Any]) -> list[Relation] | None:
    """What must hold for the lemma to apply at these values, or None if it cannot."""
    randoms = [x for x in walk(lemma.claim, *lemma.hypotheses, *lemma.conditions) if isinstance(x, Symbol) and x.law]
    premises: list[Relation] = []
    for old, new in values.items():
        if isinstance(old, Index):
            dim = substitute(old, {x: y for x, y in values.items() if isinstance(x, Symbol)}).dim
            if isinstance(new, Node) and not (isinstance(new, Index) and new.dim == dim):
                return None
            premises.extend(in_range(new, dim))
            continue
        # "For each v, almost surely" does not hold at a v that is chosen by looking at the draw.
        if old.law or any(x.identity == y.identity for x in new.randoms for y in randoms):
            return None
        if (new.randoms or new.indices) and any(old in x.free for x in randoms):
            return None
        if "integer" in old.flags and not is_integer(new):
            return None
        premises.extend([*conditions(new), *promises(old, new)])
    return [*premises, *(substitute_closed(hypothesis, values) for hypothesis in lemma.hypotheses)]
