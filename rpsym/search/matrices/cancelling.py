"""Write a matrix as a short combination of given ones, by cancelling one of its monomials at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form
from rpsym.kernel.normal.scalars import Scalar
from rpsym.search.state import DEAD_END, Search
from rpsym.terms.nodes import Term

Combination = tuple[tuple[Scalar, Term], ...]

_MOST_PIVOTS = 2


def combinations(
    search: Search,
    matrix: Term,
    offers: Callable[[Form, Diagram], Iterable[Term]],
    allowed: Callable[[Scalar], bool],
    depth: int,
    free: Term | None = None,
) -> Iterator[Combination]:
    """`offers` gives terms that may hold a monomial of a form. The multiple of `free`, of any sign, comes last."""
    algebra, seen = search.algebra, set[object]()
    spare = None if free is None else search.theory.form(free)

    def cancelled(form: Form, share: Scalar, other: Form) -> Form:
        return algebra.add([form, algebra.multiply(Form.of(-share), other)])

    def undoes(offer: Form, earlier: Term) -> bool:
        """Whether the two have the same monomials, but for those that are free."""
        return (offer.terms.keys() ^ search.theory.form(earlier).terms.keys()) <= set(spare.terms if spare else ())

    def choices(form: Form, pivot: Diagram, used: Combination) -> list[tuple[Scalar, Term]]:
        found: dict[object, tuple[Scalar, Term]] = {}
        for offer in offers(form, pivot):
            with suppress(*DEAD_END):
                other = search.theory.form(offer)
                if other.ports == form.ports and pivot in other.terms and not any(undoes(other, x) for _, x in used):
                    share = form.terms[pivot] * other.terms[pivot].inverse()
                    if allowed(share):
                        found.setdefault((offer, other.key), (share, offer))
        return list(found.values())

    def visit(form: Form, used: Combination, most: int) -> Iterator[Combination]:
        if free is not None and spare is not None and (share := _multiple(form, spare)) is not None:
            yield (*used, (share, free))
        elif not form:
            yield used
        elif len(used) < most:
            pivots = [diagram for diagram in form.terms if spare is None or diagram not in spare.terms]
            ways = sorted((choices(form, pivot, used) for pivot in pivots or form.terms), key=len)
            for share, offer in (choice for way in ways[:_MOST_PIVOTS] for choice in way) if ways[0] else ():
                rest = cancelled(form, share, search.theory.form(offer))
                if (key := (most, frozenset((offer, *(term for _, term in used))), rest.key)) not in seen:
                    seen.add(key)
                    yield from visit(rest, (*used, (share, offer)), most)

    given = set[object]()
    for most in range(1, depth + 1):
        for found in visit(search.theory.form(matrix), (), most):
            if (key := frozenset((share.key, term) for share, term in found)) not in given:
                given.add(key)
                yield found


def _multiple(form: Form, unit: Form) -> Scalar | None:
    if not form:
        return Scalar.number(0)
    if form.ports != unit.ports or form.terms.keys() != unit.terms.keys():
        return None
    first, *others = (form.terms[diagram] * unit.terms[diagram].inverse() for diagram in form.terms)
    return None if any(other - first for other in others) else first
