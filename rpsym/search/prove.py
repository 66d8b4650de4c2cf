"""One attempt at one claim: its existence conditions first, and then the claim itself."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from rpsym.document import Symmetry, Witness
from rpsym.kernel.budget import Budget, Exhausted, Unsupported
from rpsym.kernel.meaning import conditions
from rpsym.kernel.proof import Proof, Theorem
from rpsym.search import facts
from rpsym.search.oracle import Prover
from rpsym.search.state import DEAD_END, SOLVER, calls
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Compare, Relation
from rpsym.terms.traversal import unfolded, walk

WORK = 150_000
SECONDS = 20.0


class Lemma(NamedTuple):
    theorem: Theorem
    values: Mapping[Any, Any]


@dataclass(frozen=True)
class Attempt:
    theorem: Theorem | None = None
    reason: str = ""
    exhausted: bool = False
    contradictory: bool = False
    used: tuple[int, ...] = ()  # the lemmas that applied, by position
    work: int = 0
    trivial: bool = False  # whether the two sides had one normal form


def begin(
    claim: Relation, hypotheses: Sequence[Relation], hints: Sequence[Symmetry | Witness], budget: Budget
) -> tuple[Proof, Prover]:
    """A proof with its hypotheses in place. Plain equations go first, so that all else is normalised with them."""

    def urgency(hypothesis: Relation) -> bool:
        return not (isinstance(hypothesis, Compare) and hypothesis.op == "=" and not conditions(hypothesis))

    proof = Proof(claim, sorted(hypotheses, key=urgency), lambda theory: Prover(theory, hints), budget)
    prover = proof.theory.oracle
    if not isinstance(prover, Prover):
        raise TypeError(type(prover))
    if isinstance(claim, Compare) and claim.op == "=" and claim.lhs != claim.rhs:
        prover.claimed = [(unfolded(claim.lhs), claim.rhs), (unfolded(claim.rhs), claim.lhs)]
    for call in calls(list(walk(claim)), "eigenvectors", "eigenvalues"):
        with suppress(*DEAD_END):
            proof.theory.form(call)
            proof.theory.reconsider()
    return proof, prover


def settle_existence(proof: Proof, prover: Prover) -> None:
    """Prove each existence condition or else grant it. Small ones go first, since they often imply large ones."""
    for condition in sorted(conditions(proof.claim), key=lambda condition: condition.size):
        shown = False
        hard = isinstance(condition, n.Property) and condition.kind == "exists"
        with prover.algebra.budget.at_most(prover.algebra.budget.left // (2 if hard else 10)):
            shown = prover.by_all_means(condition)
        if not shown:
            proof.grant(condition)
            if hard:
                proof.theory.reconsider()  # A lemma's mean may reduce, now that this one exists.


def _is_contradictory(prover: Prover) -> bool:
    with prover.trying(SOLVER), suppress(*DEAD_END):
        stated = facts.usable(prover, prover.scalar_facts)
        sizes = [x >= 1 for x in prover.algebra.dimensions]
        return prover.theory.arithmetic(n.as_term(0) > 0, facts.connected(prover, [*stated, *sizes], True), 1_000)
    return False


def attempt(
    claim: Relation,
    hypotheses: Sequence[Relation],
    budget: Budget,
    lemmas: Sequence[Lemma] = (),
    hints: Sequence[Symmetry | Witness] = (),
    doubt_hypotheses: bool = False,
) -> Attempt:
    """With `doubt_hypotheses`, look instead for a contradiction among the hypotheses and conditions."""
    start = budget.left
    try:
        proof, prover = begin(claim, hypotheses, hints, budget)
        used = []
        for k, lemma in enumerate(lemmas):
            with prover.trying(SOLVER), suppress(Unsupported):
                used += [k] if proof.use(*lemma) else []
        settle_existence(proof, prover)
        if doubt_hypotheses:
            return Attempt(contradictory=_is_contradictory(prover))
        trivial = isinstance(claim, Compare) and not proof.theory.difference(claim)
        theorem = proof.theorem() if prover.by_all_means(claim) else None
        return Attempt(theorem, used=tuple(used), work=start - budget.left, trivial=trivial)
    except Exhausted:
        return Attempt(exhausted=True)
    except (Unsupported, InputError) as error:
        return Attempt(reason=str(error))
    except RecursionError:
        return Attempt(reason="its equations rewrite into each other without end")
