"""The factor by which two terms differ, guessed from their values. Whatever is guessed here is then proved."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product

import numpy as np

from rpsym.links.means import atoms
from rpsym.links.model import Models, Undefined
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import constant, walk

_ONE = n.as_term(1)
_MOST = 8


def ratio(
    left: Term, right: Term, above: Sequence[Term], below: Sequence[Term], models: Models
) -> tuple[Fraction, Term, Term] | None:
    """A number c and one candidate of each list, such that left / right = c above / below."""
    model = next(models.defining(n.Compare("=", left, right)), None) if left.shape == right.shape else None
    with suppress(Undefined):
        a, b = (model.value(each).ravel() for each in (left, right)) if model else ((), ())
        if model is None or not (np.abs(a).max() > 1e-9 < np.abs(b).max()):
            return None
        found = float(np.dot(a, b) / np.dot(b, b))
        for top, bottom in product([_ONE, *above], [_ONE, *below]) if np.allclose(a, found * np.asarray(b)) else ():
            rest = found * float(model.value(bottom)[0, 0]) / (float(model.value(top)[0, 0]) or 1)
            number = Fraction(rest).limit_denominator(16)
            if 0 < abs(number) <= 16 and abs(number - rest) < 1e-8:
                return number, top, bottom
    return None


def _scales(relation: n.Compare) -> list[Term]:
    """Its denominators and its scalars."""
    below = [part.denominator for part in walk(relation) if isinstance(part, n.Div)]
    found = (x for x in (*below, *atoms(relation)) if x.is_scalar and constant(x) is None)
    return [x for x in dict.fromkeys(found) if set(x.free) <= set(relation.free)][:_MOST]


def rescalings(link: n.Compare, equation: n.Compare, models: Models) -> Iterator[tuple[n.Compare, Term]]:
    """An identity by which the link is the equation with its terms moved and scaled, and what is divided by."""
    if link.lhs.shape == equation.lhs.shape:
        own, given = link.lhs - link.rhs, equation.lhs - equation.rhs
        scales = list(dict.fromkeys((*_scales(link), *_scales(equation))))
        found = ratio(own, given, scales, scales, models)
        # What the equation makes 0 cannot be divided by.
        if found and ratio(given, found[2], (), (), models) is None:
            number, top, bottom = found
            yield n.Compare("=", bottom * own, n.as_term(number) * top * given), bottom
