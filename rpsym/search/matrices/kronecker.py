"""Kronecker and Hadamard products, taken factor by factor."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

from rpsym.kernel.rules import layouts
from rpsym.search.matrices import rewriting
from rpsym.search.notation.words import summands, total
from rpsym.search.state import DEAD_END, Search
from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation


def explain(search: Search, pair: Kron) -> None:
    """The product of two basis vectors has become a letter."""
    first, second = pair.left.shape[0], pair.right.shape[0]
    rewriting.adopt_laws(search, search.conclude(layouts.paired, first, second))
    met = [(x.left.shape[0], x.right.shape[0]) for x in search.terms_of() if isinstance(x, Kron)]
    for a, b in met:
        for ab, c in met:
            if sizes.product(a, b) == ab and (b, c) in met and (a, sizes.product(b, c)) in met:
                rewriting.adopt_laws(search, search.conclude(layouts.associated, a, b, c))


def factors(term: Term) -> tuple[Term, Term] | None:
    """A and B such that the term, as it is written, is their Kronecker product."""
    match term:
        case Kron(left, right):
            return left, right
        case n.Defined(body=body):
            return factors(body)
        case n.MatMul(left, right) if (x := factors(left)) and (y := factors(right)) and x[0].shape[1] == y[0].shape[0]:
            return x[0] @ y[0], x[1] @ y[1]
        case n.Transpose(arg) if x := factors(arg):
            return x[0].T, x[1].T
        case n.Apply("inv" | "pinv" | "sqrtm" as function, arg) if (x := factors(arg)) and (
            function == "pinv" or x[0].is_square
        ):
            return n.Apply(function, x[0]), n.Apply(function, x[1])
        case n.Neg(arg) if x := factors(arg):
            return -x[0], x[1]
        case n.Div(top, bottom) if x := factors(top):
            return x[0] / bottom, x[1]
        case n.Mul(left, right) if x := factors(right if left.is_scalar else left):
            return (left if left.is_scalar else right) * x[0], x[1]
    return None


def _summands(search: Search, matrix: Term) -> list[tuple[Term, Term]]:
    """The factors of each part of a written sum, in which a multiple of the identity is split like the others."""
    parts = [part if sign > 0 else -part for sign, part in summands(matrix)]
    found = [pair for pair in map(factors, parts) if pair]
    for part in (part for part in parts if found and not factors(part)):
        if not part.is_square or (ratio := search.ratio(part, n.Eye(part.shape[0]))) is None:
            return []
        a, b, scale = n.Eye(found[0][0].shape[0]), n.Eye(found[0][1].shape[0]), search.reader.scalar(ratio)
        found.append((a, scale * b) if search.same(found[0][0], a) else (scale * a, b))
    return found if len({(a.shape, b.shape) for a, b in found}) == 1 else []


def splits(search: Search, matrix: Term) -> Iterator[tuple[Term, Term]]:
    """The same, also for a sum with a common factor, and by comparing it with the products in the claim."""
    if not search.products:
        return
    if pairs := _summands(search, matrix):
        for common in (0, 1):
            ratios = [search.ratio(pair[common], pairs[0][common]) for pair in pairs]
            if all(ratio is not None for ratio in ratios):
                scaled = [
                    pair[1 - common] if ratio.constant == 1 else search.reader.scalar(ratio) * pair[1 - common]
                    for pair, ratio in zip(pairs, ratios, strict=True)
                    if ratio is not None
                ]
                yield (total(scaled), pairs[0][1]) if common else (pairs[0][0], total(scaled))
                return
    for known in list(search.products):
        with suppress(*DEAD_END):
            if known.shape == matrix.shape and (ratio := search.ratio(matrix, known)) is not None:
                yield search.reader.scalar(ratio) * known.left, known.right
                return


def factorwise(search: Search, function: str, matrix: Term) -> Iterator[Term]:
    for a, b in splits(search, matrix):
        if function == "pinv" or a.is_square:
            yield Kron(n.Apply(function, a), n.Apply(function, b))


def simplify(search: Search, call: n.Apply) -> bool:
    if any(search.apply(layouts.of_kronecker, call, a, b) for a, b in splits(search, call.arg)):
        return True
    pairs = _summands(search, call.arg) if search.products else []
    return any(search.apply(layouts.of_kronecker_sum, call, x[0], y[1]) for x, y in itertools.permutations(pairs, 2))


def definiteness(search: Search, matrix: Term, strict: bool) -> Iterator[object]:
    while isinstance(matrix, n.Defined):
        matrix = matrix.body
    if isinstance(matrix, Notation) and matrix.kind == "hadamard":
        yield search.apply(layouts.definite_product, *matrix.args, True, strict)
    for a, b in splits(search, matrix):
        yield search.apply(layouts.definite_product, a, b, False, strict)
