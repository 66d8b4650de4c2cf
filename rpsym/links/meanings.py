"""A verdict may not depend on a guess at what a notation means, so a link is judged under each meaning.

A proof may take a meaning that is usual. A refutation or a suspicion has to stand under all.
"""

from collections.abc import Collection, Sequence
from itertools import product

from rpsym.paper.facts.conventions import Convention
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Setting
from rpsym.records.document import SymbolReading

MOST = 7  # other ways to read one link
Meanings = dict[Convention, int]


def others(scope: Scope, proof: Collection[Setting] | None) -> list[Meanings]:
    """The other ways to read the link. Of a `proof`, only the formulas that it uses count."""
    guessed = dict.fromkeys(
        convention
        for convention, setting, given in scope.met
        if given is None and (proof is None or (setting in proof and not convention.is_usual))
    )
    choices = product(*(range(len(each.meanings)) for each in guessed))
    return [dict(zip(guessed, each, strict=True)) for each in choices][1:]


def readings(scope: Scope, formulas: Collection[Setting]) -> tuple[SymbolReading, ...]:
    """How the notation in these formulas was read."""
    found = {}
    for each, setting, given in scope.met:
        meanings: Sequence[str] = each.meanings[:1] if each.is_usual else each.meanings
        if setting in formulas:
            shown = " or ".join(meanings) if given is None else each.meanings[given]
            found[each] = SymbolReading(each.notation, shown, "inferred" if given is None else "stated")
    return tuple(found.values())


def worded(meanings: Meanings) -> str:
    return " and ".join(f"${each.notation}$ as the {each.meanings[at]}" for each, at in meanings.items() if at)
