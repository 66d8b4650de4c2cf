"""A symmetric matrix as a multiple of the identity plus matrices that are known to be semidefinite."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form
from rpsym.kernel.normal.scalars import ONE, Scalar
from rpsym.kernel.rules import order
from rpsym.library import lemmas
from rpsym.search.matrices.cancelling import combinations
from rpsym.search.notation.words import flipped, product
from rpsym.search.state import DEAD_END, FULL, QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import psd
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Term

_DEEPEST = 4
_MOST_LEVELS = 8


def floors(search: Search, matrix: Term, known: Sequence[Term]) -> Iterator[Term]:
    """Scalars c for which matrix - c I has been shown to be semidefinite."""
    one, congruent = n.Eye(matrix.shape[0]), dict[Term, tuple[Term, Term]]()

    def framed(b: Term, middle: Term) -> Term:
        congruent[whole := b.T @ middle @ b] = b, middle
        return whole

    # A matrix says less than its gap to its least eigenvalue does, so it comes later.
    known = sorted(known, key=lambda gap: len(search.theory.form(gap).terms) < 2)
    plain = [gap for gap in known if gap.shape == matrix.shape]
    plain += [framed(b, gap) for gap in known for b in _frames(search, gap) if b.shape[1] == one.dim]

    def offers(form: Form, pivot: Diagram) -> Iterator[Term]:
        yield from plain
        (monomial,) = search.reader.monomials(Form(form.ports, {pivot: ONE}), matrix.shape)
        factors = () if monomial.entries else monomial.factors
        for k in range(1, len(factors) // 2 + 1):
            if not search.same(flipped(factors[k - 1]), factors[-k]):
                break
            b = product(factors[-k:])
            yield from (framed(b, gap) for gap in known if gap.shape[0] == b.shape[0] and 2 * k < len(factors))
        if factors and search.shows(psd(word := product(factors)), QUICK):
            yield word

    def allowed(share: Scalar) -> bool:
        return (
            share.constant >= 0
            if share.constant is not None
            else search.shows(search.reader.scalar(share) >= 0, SOLVER)
        )

    for *parts, (level, _) in combinations(search, matrix, offers, allowed, _DEEPEST, free=one):
        scaled = [(search.reader.scalar(share), part) for share, part in parts]
        for share, part in scaled:
            if part in congruent:
                search.apply(order.congruence, *congruent[part], False, effort=SOLVER)
            search.apply(lemmas.scaling, share, part, False, effort=SOLVER)
        if scaled[1:]:
            search.apply(lemmas.addition, [share * part for share, part in scaled], False, effort=QUICK)
        if search.shows(psd(matrix - search.reader.scalar(level) * one), QUICK):
            yield search.reader.scalar(level)


def _frames(search: Search, gap: Term) -> Iterator[Term]:
    """What would strip the inverses from the ends of a monomial, or would cut a block out."""
    with suppress(*DEAD_END):
        for monomial in search.monomials(gap):
            yield from (call.arg for call in calls(monomial.factors[-1:], "inv") if len(monomial.factors) > 2)
    yield from (j for j in search.terms_of() if isinstance(j, Selector) and j.whole == gap.shape[0])


def attempts(search: Search, matrix: Term, strict: bool, known: Sequence[Term]) -> Iterator[object]:
    tried = []
    for level in itertools.islice(floors(search, matrix, known), _MOST_LEVELS):
        tried.append(level)
        yield _is_above(search, matrix, level, strict, SOLVER)
    yield from (_is_above(search, matrix, level, strict, FULL) for level in tried[:2])


def _is_above(search: Search, matrix: Term, level: Term, strict: bool, effort: int) -> bool:
    one = n.Eye(matrix.shape[0])
    return search.apply(lemmas.scaling, level, one, strict, effort=effort) and search.apply(
        lemmas.addition, [level * one, matrix - level * one], strict, effort=QUICK
    )
