"""From a claim to a theorem: search proposes a certificate, and the kernel replays it against that very claim."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

from rpsym.cache.notes import noted
from rpsym.kernel.budget import Budget
from rpsym.kernel.certificate import Certificate
from rpsym.kernel.replay import Rejected, Theorem, replay
from rpsym.numeric.groups import MANY, closest, separated
from rpsym.records.document import Advice
from rpsym.search.prove import WORK, Finding, Lemma, find_proof
from rpsym.terms.nodes import Node, Relation


@dataclass(frozen=True)
class Attempt:
    theorem: Theorem | None = None
    # What search says of its work. None of it is believed.
    finding: Finding = field(default_factory=Finding)
    # Why the kernel did not accept the certificate, if it did not.
    rejection: str = ""


def attempt(
    claim: Relation,
    hypotheses: Sequence[Relation],
    budget: Budget,
    lemmas: Sequence[Lemma] = (),
    hints: Sequence[Advice] = (),
) -> Attempt:
    """Of many hypotheses, the closest are tried first, and those that have nothing to do with the claim never."""
    if len(hypotheses) <= MANY:
        return _attempt(claim, hypotheses, budget, lemmas, hints)
    subjects = list(_subjects(claim, lemmas, hints))
    near = separated(subjects, hypotheses)[0]
    close = closest(subjects, near)
    if 2 * len(close.hypotheses) < len(near.hypotheses):
        # Only a success is charged, so that a failure leaves the second try all that it would have had.
        first = _attempt(claim, close.hypotheses, Budget(budget.left // 4, budget.seconds_left / 4), lemmas, hints)
        if first.theorem is not None and not first.theorem.statement.conditions:
            budget.left -= first.finding.work
            return first
    return _attempt(claim, near.hypotheses, budget, lemmas, hints)


def _subjects(claim: Relation, lemmas: Sequence[Lemma], hints: Sequence[Advice]) -> Iterator[Node]:
    yield claim
    for theorem, values in lemmas:
        yield from (theorem.statement.claim, *theorem.statement.hypotheses, *theorem.statement.conditions)
        yield from (value for value in values.values() if isinstance(value, Node))
    for hint in hints:
        yield from vars(hint).values()


def _attempt(
    claim: Relation, hypotheses: Sequence[Relation], budget: Budget, lemmas: Sequence[Lemma], hints: Sequence[Advice]
) -> Attempt:
    scale = max(1.0, budget.left / WORK)
    found = _search(claim, tuple(hypotheses), budget, lemmas, hints)
    if found.certificate is None:
        return Attempt(None, found)
    try:
        return Attempt(replay(found.certificate, claim, hypotheses, found.lemmas, scale), found)
    except Rejected as error:
        return Attempt(None, replace(found, used=()), str(error))


def _search(
    claim: Relation, hypotheses: tuple[Relation, ...], budget: Budget, lemmas: Sequence[Lemma], hints: Sequence[Advice]
) -> Finding:
    """A search that is recalled costs the budget what it cost when it was made."""
    own = copy(budget)  # z3 has a context for each budget, and no search may depend on those before it.
    stated = [(tuple(vars(theorem.statement).values()), tuple(values.items())) for theorem, values in lemmas]
    found, budget.left = noted(
        ("search", claim, hypotheses, stated, tuple(hints), budget.left, budget.available),
        lambda: (find_proof(claim, hypotheses, own, lemmas, hints), own.left),
        lambda _: own.seconds_left > 0,
        held=[theorem for theorem, _ in lemmas],
    )
    return found


def cited(claim: Relation, hypotheses: Sequence[Relation], source: str) -> Attempt:
    return Attempt(replay(Certificate(source=source), claim, hypotheses))
