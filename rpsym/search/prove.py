"""One attempt at one claim: its existence conditions first, and then the claim itself."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from rpsym.kernel.budget import Budget, Exhausted, Unsupported
from rpsym.kernel.certificate import Certificate, Statement
from rpsym.kernel.conditions import conditions, size_constraints
from rpsym.kernel.replay import Theorem, replay
from rpsym.library import lemmas as library
from rpsym.library.general import General
from rpsym.records.document import Advice
from rpsym.search.journal import renumbered
from rpsym.search.matrices import blocks
from rpsym.search.scalars import facts
from rpsym.search.state import DEAD_END, SOLVER, calls
from rpsym.search.strategies import Prover
from rpsym.search.unknowns import instances, powers
from rpsym.search.workbench import Workbench
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Compare, Relation
from rpsym.terms.traversal import unfolded, walk
from rpsym.terms.vocabulary import has_unknowns

WORK = 150_000
SECONDS = 20.0


class Lemma(NamedTuple):
    theorem: Theorem
    values: Mapping[Any, Any]


@dataclass(frozen=True)
class Finding:
    """What a search came to. A certificate is still to be replayed, with these lemmas."""

    certificate: Certificate | None = None
    lemmas: tuple[Theorem, ...] = ()
    reason: str = ""
    exhausted: bool = False
    contradictory: bool = False
    used: tuple[int, ...] = ()  # the earlier steps that applied, by position
    work: int = 0
    trivial: bool = False  # whether the two sides had one normal form


class Proof:
    """A workbench that is on its way to one claim."""

    def __init__(self, claim: Relation, theory: Workbench) -> None:
        self.claim = claim
        self.theory = theory
        self._conditions: list[Relation] = []
        self._steps: dict[Statement, Theorem] = {}

    @property
    def granted(self) -> tuple[Relation, ...]:
        return tuple(self._conditions)

    def grant(self, condition: Relation) -> None:
        """Go on provided that a subterm exists."""
        self._conditions.append(condition)
        self.theory.suppose(condition)

    def use(self, lemma: Theorem, values: Mapping[Any, Any]) -> bool:
        self._steps[lemma.statement] = lemma
        return self.theory.use_step(lemma.statement, values, self.grant)

    def certificate(self) -> tuple[Certificate, tuple[Theorem, ...]]:
        """The moves that lead to the claim, and the lemmas that they use."""
        known = self.theory.lemmas
        moves, order = renumbered(self.theory.moves_to(self.claim)[0])
        statements = map(list(known.numbers).__getitem__, order)
        lemmas = tuple(self._steps.get(each) or library_theorem(known.general[each], each) for each in statements)
        return Certificate(moves, tuple(self._conditions)), lemmas


def begin(
    claim: Relation,
    hypotheses: Sequence[Relation],
    hints: Sequence[Advice],
    budget: Budget,
    barred: Container[library.Lemma] = (),
) -> tuple[Proof, Prover]:
    """A proof with its hypotheses in place. Plain equations go first, so that all else is normalised with them."""

    def urgency(hypothesis: Relation) -> bool:
        return not (isinstance(hypothesis, Compare) and hypothesis.op == "=" and not conditions(hypothesis))

    proof = Proof(claim, Workbench(budget))
    proof.theory.lemmas.barred = barred
    proof.theory.helper = prover = Prover(proof.theory, hints)
    prover.has_unknowns = any(map(has_unknowns, (claim, *hypotheses))) or powers.of_a_matrix(claim)
    prover.subjects = [claim, *hypotheses]
    with suppress(*DEAD_END):
        blocks.prepare(prover, *prover.subjects)
    # A symbol becomes the square of its root, so the roots come before any equation that has the symbol in it.
    for root in calls(list(walk(*prover.subjects)), "sqrtm"):
        if isinstance(root.arg, n.Symbol) and "psd" in root.arg.flags and not root.arg.randoms:
            with suppress(*DEAD_END):
                proof.theory.form(root)
    for hypothesis in (*size_constraints(claim, *hypotheses), *sorted(hypotheses, key=urgency)):
        proof.theory.suppose(hypothesis)
    if isinstance(claim, Compare) and claim.op == "=" and claim.lhs != claim.rhs:
        prover.claimed = [(unfolded(claim.lhs), claim.rhs), (unfolded(claim.rhs), claim.lhs)]
    for call in calls(list(walk(claim)), "eigenvectors", "eigenvalues", "eigenbasis", "sqrtm"):
        with suppress(*DEAD_END):
            proof.theory.form(call)
            proof.theory.reconsider()
    return proof, prover


def settle_existence(proof: Proof, prover: Prover) -> None:
    """Prove each existence condition or else grant it. Small ones go first, since they often imply large ones."""
    for condition in sorted(conditions(proof.claim), key=lambda condition: condition.node_count):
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


def find_proof(
    claim: Relation,
    hypotheses: Sequence[Relation],
    budget: Budget,
    lemmas: Sequence[Lemma] = (),
    hints: Sequence[Advice] = (),
    doubt_hypotheses: bool = False,
) -> Finding:
    """With `doubt_hypotheses`, look instead for a contradiction among the hypotheses and conditions."""
    start, proof = budget.left, None
    try:
        proof, prover = begin(claim, hypotheses, hints, budget)
        used = []
        for k, lemma in enumerate(lemmas):
            with prover.trying(SOLVER), suppress(Unsupported):
                blocks.prepare(prover, lemma.theorem.statement.claim)
                general = instances.learn_step(prover, lemma.theorem.statement)
                used += [k] if proof.use(*lemma) or general else []
        settle_existence(proof, prover)
        if doubt_hypotheses:
            return Finding(contradictory=_is_contradictory(prover))
        trivial = isinstance(claim, Compare) and not proof.theory.difference(claim)
        certificate, needed = proof.certificate() if prover.by_all_means(claim) else (None, ())
        return Finding(certificate, needed, used=tuple(used), work=start - budget.left, trivial=trivial)
    except Exhausted:
        return Finding(exhausted=True)
    except (Unsupported, InputError) as error:
        return Finding(reason=str(error))
    except RecursionError:
        return Finding(reason="its equations rewrite into each other without end")
    finally:
        if proof is not None:
            proof.theory.close()


@cache
def library_theorem(general: General, statement: Statement) -> Theorem:
    """Prove a lemma of the library along its outline, from the axioms and the lemmas before it."""
    order = list(library.PROOFS)
    barred = order[order.index(general.lemma) :]
    proof, prover = begin(statement.claim, statement.hypotheses, (), Budget(WORK, SECONDS), barred)
    for line in library.PROOFS[general.lemma](*general.arguments):
        for fact in [line] * prover.shows(line) if isinstance(line, Relation) else prover.conclude(*line):
            prover.learn(fact)
    if not prover.by_all_means(statement.claim):
        raise Unsupported(f"the lemma {general.lemma.__name__} has no proof at these shapes")
    certificate, lemmas = proof.certificate()
    return replay(certificate, statement.claim, statement.hypotheses, lemmas)
