"""Close rational bounds on a constant such as e^4 or log 2, which the prover's own bounds are too loose for."""

import math
from collections.abc import Iterator
from fractions import Fraction

from rpsym.terms import nodes as n
from rpsym.terms.traversal import constant, walk

_LARGEST = 30
# Far wider than the error of a float.
_MARGIN = 1e-6


def enclosures(formula: n.Node) -> Iterator[n.Relation]:
    for part in walk(formula):
        if not (isinstance(part, n.Apply) and part.function in ("exp", "log")) or not (x := constant(part.arg)):
            continue
        if (
            abs(x) <= _LARGEST
            if part.function == "exp"
            else x > 0 and abs(x - 1) > Fraction(1, 100) and x < 10**_LARGEST
        ):
            value = math.exp(x) if part.function == "exp" else math.log(x.numerator) - math.log(x.denominator)
            low, high = (Fraction(f"{value + side * abs(value) * _MARGIN:.7e}") for side in (-1, 1))
            yield from (part >= n.as_term(low), part <= n.as_term(high))
