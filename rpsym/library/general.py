"""A lemma as a statement about symbols, of which each use is an instance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rpsym.kernel.certificate import Statement
from rpsym.kernel.conditions import conditions
from rpsym.library.lemmas import Lemma
from rpsym.terms.build import Eq
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import SCALAR, Dim, Relation, Symbol, Term, as_term

_SIZE_FLAGS = symbol("n", SCALAR, ["dimension"]).flags
_IDENTITY = 2  # Any fixed number, so that the same shapes give the same statement.


@dataclass(frozen=True)
class General:
    lemma: Lemma
    arguments: tuple[Any, ...]

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        """One for each conclusion. Its terms are assumed to exist, except where the lemma shows that they do."""
        inference = self.lemma(*self.arguments)
        claims = [Eq(*inference.unfolds)] if inference.unfolds else inference.conclusions
        premises = [each for each in inference.premises if isinstance(each, Relation)]
        return tuple(
            Statement(claim, tuple(dict.fromkeys([*premises, *_unsettled(claim, inference.settles)])))
            for claim in claims
            if isinstance(claim, Relation)
        )


def _unsettled(claim: Relation, settled: tuple[Relation, ...]) -> list[Relation]:
    return [condition for condition in conditions(claim) if condition not in settled]


def generalised(lemma: Lemma, arguments: tuple[Any, ...]) -> tuple[General, dict[Symbol, Term]]:
    """The lemma with a symbol for each term and for each size above 1, and what those symbols stand for."""
    sizes: dict[Dim, Dim] = {1: 1}
    values: dict[Symbol, Term] = {}

    def size(dim: Dim) -> Dim:
        if dim not in sizes:
            sizes[dim] = new = Symbol(f"n_{len(sizes)}", SCALAR, _SIZE_FLAGS, identity=_IDENTITY)
            values[new] = as_term(dim)
        return sizes[dim]

    def general(argument: Any) -> Any:
        if not isinstance(argument, Term):
            return tuple(map(general, argument)) if isinstance(argument, tuple) else argument
        shape = size(argument.shape[0]), size(argument.shape[1])
        name = f"{'x' if argument.is_scalar else 'A'}_{len(values) - len(sizes) + 2}"
        values[new := Symbol(name, shape, identity=_IDENTITY)] = argument
        return new

    return General(lemma, general(arguments)), values
