"""Replay a file of certificates."""

from collections.abc import Iterator, Sequence

from rpsym.certificates.format import Entry
from rpsym.kernel.replay import Rejected, Theorem, replay


def faults(entries: Sequence[Entry], scale: float = 1.0) -> Iterator[str]:
    """For each proof in turn, why it does not hold, or an empty string if it does."""
    theorems: dict[int, Theorem] = {}
    for number, (proof, _, _) in enumerate(entries):
        if failed := [lemma for lemma in proof.lemmas if lemma not in theorems]:
            yield f"it rests on proof {failed[0]}, which does not hold"
            continue
        statement, lemmas = proof.statement, [theorems[lemma] for lemma in proof.lemmas]
        try:
            theorem = replay(proof.certificate, statement.claim, statement.hypotheses, lemmas, scale)
        except Rejected as error:
            yield str(error)
            continue
        if theorem.statement == statement:
            theorems[number] = theorem
        yield "" if number in theorems else "it needs a hypothesis or a source that its statement does not list"
