"""The shape of a trusted rule: a function from terms to premises and conclusions."""

from dataclasses import dataclass, replace

from rpsym.kernel.growth import Dominated
from rpsym.terms.nodes import Relation, Symbol, Term


class RuleError(Exception):
    """The rule does not apply to these terms."""


@dataclass(frozen=True)
class Supposing:
    """A premise to be proved on the side, under more hypotheses. Nothing learnt there is kept."""

    hypotheses: tuple[Relation, ...]
    goal: Relation


Premise = Relation | Dominated | Supposing


@dataclass(frozen=True)
class Inference:
    """If the premises hold, the conclusions do.

    The theory also asks for the existence conditions of every premise and conclusion, except those that the rule
    itself `settles`. `unfolds` is a conclusion a = b after which the normal form of a is that of b. The premises
    must hold for every value of the `arbitrary` symbols, which the theory renames so that no hypothesis reaches them.
    """

    premises: tuple[Premise, ...]
    conclusions: tuple[Relation | Dominated, ...] = ()
    settles: tuple[Relation, ...] = ()
    unfolds: tuple[Term, Term] | None = None
    arbitrary: tuple[Symbol, ...] = ()

    def for_every(self, *symbols: Symbol) -> "Inference":
        return replace(self, arbitrary=symbols)


def infer(premises: list[Premise], *conclusions: Relation | Dominated) -> Inference:
    return Inference(tuple(premises), conclusions)


def unfold(premises: list[Premise], term: Term, value: Term, *settles: Relation) -> Inference:
    need(term.shape == value.shape, "the value has another shape")
    return Inference(tuple(premises), settles=settles, unfolds=(term, value))


def need(condition: object, otherwise: str) -> None:
    if not condition:
        raise RuleError(otherwise)
