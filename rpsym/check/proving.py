"""From a claim to a theorem: search proposes a certificate, and the kernel replays it against that very claim."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rpsym.kernel.budget import Budget
from rpsym.kernel.certificate import Certificate
from rpsym.kernel.replay import Rejected, Theorem, replay
from rpsym.records.document import Advice
from rpsym.search.prove import WORK, Finding, Lemma, find_proof
from rpsym.terms.nodes import Relation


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
    scale = max(1.0, budget.left / WORK)
    found = find_proof(claim, tuple(hypotheses), budget, lemmas, hints)
    if found.certificate is None:
        return Attempt(None, found)
    try:
        return Attempt(replay(found.certificate, claim, hypotheses, found.lemmas, scale), found)
    except Rejected as error:
        return Attempt(None, replace(found, used=()), str(error))


def cited(claim: Relation, hypotheses: Sequence[Relation], source: str) -> Attempt:
    return Attempt(replay(Certificate(source=source), claim, hypotheses))
