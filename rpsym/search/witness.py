"""Small whole numbers that meet some constraints. Most questions to z3 have such an answer, and it is found sooner."""

from collections.abc import Sequence
from math import lcm, prod

from rpsym.kernel.arithmetic import Constraint, Signs
from rpsym.kernel.normal.scalars import Monomial

_VALUES = (1, 0, 2, -1, 3)
_MOST_TRIES = 120

Terms = Sequence[tuple[Monomial, int]]


def has_witness(constraints: Sequence[Constraint], bits: set[int]) -> bool:
    """False says nothing. The generators in `bits` are 0 or 1. The last constraint should be the hardest to meet."""
    order = list(dict.fromkeys(g for each in reversed(constraints) for g in each.value.generators))
    place = {generator: k for k, generator in enumerate(order)}
    due: list[list[tuple[Terms, list[tuple[Terms, int]], Signs]]] = [[] for _ in range(len(order) + 1)]
    for value, signs in constraints:
        scale = lcm(*(number.denominator for _, number in value.terms))
        top = [(monomial, number.numerator * (scale // number.denominator)) for monomial, number in value.terms]
        due[1 + max(map(place.__getitem__, value.generators), default=-1)].append((top, [*value.bottom.items()], signs))
    values: dict[int, int] = {}
    tries = iter(range(_MOST_TRIES))

    def sign(terms: Terms) -> int:
        total = sum([number * prod([values[g] ** power for g, power in monomial]) for monomial, number in terms])
        return int(total > 0) - int(total < 0)

    def extends(known: int) -> bool:
        for top, bottom, signs in due[known]:
            below = prod([sign(factor) ** power for factor, power in bottom])
            if not below or sign(top) * below not in signs:
                return False
        if known == len(order):
            return True
        for value, _ in zip(_VALUES[:2] if order[known] in bits else _VALUES, tries, strict=False):
            values[order[known]] = value
            if extends(known + 1):
                return True
        return False

    return extends(0)
