"""Bound the norm of a matrix by writing it as a sum of products of those whose norms are in play."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form
from rpsym.kernel.rules import norms
from rpsym.search.matrices.cancelling import combinations
from rpsym.search.notation.words import Factors, flipped, product, summands, written_factors
from rpsym.search.state import DEAD_END, QUICK, Search
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Node, Relation, Term
from rpsym.terms.notation import Notation

_MOST_FACTORS = 8
_MOST_WAYS = 6
_LONGEST = 3


class Norm(NamedTuple):
    kind: str
    of: Term


def norms_in(parts: Sequence[Node]) -> list[Norm]:
    found = [Norm(x.kind, x.args[0]) for x in parts if isinstance(x, Notation) and x.kind in norms.OF_FACTORS]
    found += [Norm(x.function, x.arg) for x in parts if isinstance(x, n.Apply) and x.function in norms.OF_FACTORS]
    return list(dict.fromkeys(found))


def bounds(search: Search, target: Norm, stated: Sequence[Norm]) -> Iterator[Relation]:
    for way in itertools.islice(_ways(search, target, stated), _MOST_WAYS):
        for places in itertools.islice(itertools.product(*(_own(search, target, f, stated) for _, f in way)), 3):
            products = [(c, factors, own) for (c, factors), own in zip(way, places, strict=True)]
            yield from search.conclude(norms.of_combination, target.kind, target.of, products, effort=QUICK)


def _own(search: Search, target: Norm, factors: Factors, stated: Sequence[Norm]) -> list[int]:
    """The factors that might be measured in the target's own norm."""
    thin = [k for k, factor in enumerate(factors) if 1 in factor.shape]
    if norms.OF_FACTORS[target.kind] == target.kind or thin:
        return thin[-1:] or [0]
    alike = [x.of for x in stated if x.kind == target.kind]
    chosen = [k for k, f in enumerate(factors) if any(search.same(x, y) for x in alike for y in (f, f.T, -f))]
    return chosen or list(range(len(factors)))


def _ways(search: Search, target: Norm, stated: Sequence[Norm]) -> Iterator[list[tuple[Term, Factors]]]:
    written = []
    for sign, part in summands(target.of):
        scalars, factors = written_factors(part)
        written.append((sign * product(scalars), factors))
    if written[1:] or written[0][1][1:]:
        yield written
    if target.of.is_scalar or not search.theory.form(target.of):
        return
    words = _words(search, target, stated)

    def offers(form: Form, pivot: Diagram) -> Iterator[Term]:
        yield from words

    for found in combinations(search, target.of, offers, lambda share: True, _LONGEST):
        if len(found) != 1 or len(words[found[0][1]]) > 1 or not search.same(found[0][1], target.of):
            yield [(search.reader.scalar(share), words[word]) for share, word in found]
    monomials = search.monomials(target.of)
    if not any(monomial.entries for monomial in monomials) and (monomials[1:] or monomials[0].factors[1:]):
        yield [(search.reader.scalar(c), factors or (n.Eye(target.of.shape[0]),)) for c, _, factors in monomials]


def _words(search: Search, target: Norm, stated: Sequence[Norm]) -> dict[Term, Factors]:
    """The short products that have the target's shape. The target may be a factor, but not a word of its own."""
    plain = [x.of for x in stated if x != target]
    plain += [
        f for m in search.monomials(target.of) for f in m.factors if isinstance(f, n.Apply) and f.function != "diag"
    ]
    plain += [f for m in search.monomials(target.of) for f in m.factors if not isinstance(f, n.Apply)]
    ends = [
        product(part)
        for m in search.monomials(target.of)
        for k in (1, 2, 3)
        for part in (m.factors[:k], m.factors[-k:])
        if part
    ]
    plain += [n.Eye(p.shape[0]) - p for p in dict.fromkeys(ends) if not p.is_scalar and search.is_projector(p)]
    basis: dict[object, Term] = {}
    for factor in (x for each in plain for x in (each, flipped(each)) if not x.is_scalar):
        with suppress(*DEAD_END):
            if form := search.theory.form(factor):
                basis.setdefault((factor.shape, min(form.key, (-form).key)), factor)
    used = set(target.of.free)
    chosen = [x for x in basis.values() if used & set(x.free)][:_MOST_FACTORS]
    rows, columns = target.of.shape
    found: dict[Term, Factors] = {n.Eye(rows): (n.Eye(rows),)} if rows == columns else {}
    outer = 1 not in (rows, columns)
    level: list[Factors] = [(x,) for x in chosen if x.shape[0] == rows]
    for _ in range(_LONGEST):
        found |= {product(word): word for word in level if word[-1].shape[1] == columns}
        level = [
            (*word, x)
            for word in level
            for x in chosen
            if x.shape[0] == word[-1].shape[1] and (outer or x.shape[0] != 1)
        ]
    return {word: factors for word, factors in found.items() if factors[1:] or search.ratio(word, target.of) is None}
