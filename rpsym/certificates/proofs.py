"""A theorem and its lemmas as a flat list of plain data, which can leave the process."""

from dataclasses import dataclass
from typing import Literal

from rpsym.kernel.certificate import Certificate, Statement
from rpsym.kernel.replay import Theorem

# Of a link that rests on a paper's prose, only the algebra that is left once its facts are put in has a certificate.
Role = Literal["step", "core of a link", "lemma"]


@dataclass(frozen=True)
class Proof:
    """Its lemmas are the proofs at these places of the same list, which come before it."""

    statement: Statement
    certificate: Certificate
    lemmas: tuple[int, ...]
    role: Role = "lemma"


def flattened(theorem: Theorem, role: Role) -> tuple[Proof, ...]:
    """The theorem comes last. A long chain of lemmas would overflow Python's stack, so this does not recurse."""
    places: dict[Theorem, int] = {}
    proofs, waiting = [], [theorem]
    while waiting:
        if missing := [lemma for lemma in waiting[-1].lemmas if lemma not in places]:
            waiting += reversed(missing)
        elif (current := waiting.pop()) not in places:
            places[current], lemmas = len(places), tuple(places[lemma] for lemma in current.lemmas)
            proofs.append(
                Proof(current.statement, current.certificate, lemmas, role if current is theorem else "lemma")
            )
    return tuple(proofs)
