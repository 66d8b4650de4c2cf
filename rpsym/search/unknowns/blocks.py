"""The Gram matrices of a goal: lists of vectors or scalars, of which every combination has a nonnegative square.

Under a sum or a mean the list is centred, and the averages go to the list of the level above.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from rpsym.kernel.conditions import inner
from rpsym.kernel.normal.scalars import Scalar
from rpsym.kernel.rules import order
from rpsym.kernel.syntax import is_known
from rpsym.search.notation.polynomials import collected
from rpsym.search.notation.words import flipped, product, written_factors
from rpsym.search.state import DEAD_END, QUICK, Search, calls
from rpsym.search.unknowns.lifting import Lifter
from rpsym.search.unknowns.parts import distinct, of_kind, parts
from rpsym.terms import nodes as n
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Compare, Relation, Term
from rpsym.terms.probability import Conditional, mean_given

_MOST_VECTORS = 10


@dataclass(frozen=True)
class Block:
    """With a `given`, the squares are averaged."""

    lifter: Lifter
    vectors: tuple[Term, ...]
    given: tuple[Term, ...] | None

    def product(self, a: Term, b: Term) -> Term:
        total = self.lifter.summed(inner(a, b))
        return total if self.given is None or not total.randoms else mean_given(total, self.given)

    def entry(self, a: Term, b: Term) -> Scalar | None:
        with suppress(*DEAD_END):
            return self.lifter.search.value(self.product(a, b))
        return None

    def square(self, vector: Term) -> Compare | None:
        """The fact that this square is not negative."""
        lifter = self.lifter
        own = lifter.search.conclude(order.quadratic_form, vector, n.Eye(vector.shape[0]), False, effort=QUICK)
        wanted = self.entry(vector, vector)
        found = (each for fact in own for each in lifter.lifted(fact))
        return next((each for each in found if wanted is not None and not lifter.search.excess(each) - wanted), None)


def blocks(lifter: Lifter, relations: Sequence[Relation], is_variable: Callable[[int], bool]) -> list[Block]:
    search = lifter.search
    values = [search.theory.constraint(each).value for each in relations]
    known = {g for value in values for g in value.generators}
    scalars = [*_scalars(lifter, values, is_variable)]
    vectors = distinct(search, [*_vectors(lifter, relations, is_variable), *scalars, *[n.as_term(1)] * bool(scalars)])

    def is_useful(block: Block, vector: Term) -> bool:
        square = block.entry(vector, vector)
        return square is not None and bool(square) and all(g in known or not is_variable(g) for g in _leading(square))

    def _leading(square: Scalar) -> list[int]:
        return [
            g for g in square.numerator.generators if not any(e > 1 for m, _ in square.terms for h, e in m if h == g)
        ][-1:]

    found = []
    for shape in dict.fromkeys(vector.shape for vector in vectors):
        level = [vector for vector in vectors if vector.shape == shape]
        for moves, average, given in _levels(lifter):
            moving = [vector for vector in level if moves(vector)]
            whole = Block(lifter, (), given)
            moving = [vector for vector in moving if is_useful(whole, vector)][:_MOST_VECTORS]
            means = [search.tidied(average(vector)) for vector in moving]
            centred = tuple(vector - mean for vector, mean in zip(moving, means, strict=True))
            found += [Block(lifter, centred, given)] * bool(moving)
            pieces = [piece for mean in means for piece in _pieces(search, mean, is_variable)]
            level = distinct(search, [*(vector for vector in level if not moves(vector)), *pieces])
        whole = Block(lifter, (), None)
        fixed = [vector for vector in level if is_useful(whole, vector) or _is_a_mean(search, vector)]
        found += [Block(lifter, tuple(fixed[: _MOST_VECTORS + 2]), None)] * bool(fixed)
    return found


def _is_a_mean(search: Search, vector: Term) -> bool:
    return any(isinstance(part, n.Expect | Conditional | n.Sum | n.Ones) for part in parts(search, vector))


Level = tuple[Callable[[Term], bool], Callable[[Term], Term], tuple[Term, ...] | None]


def _levels(lifter: Lifter) -> Iterator[Level]:
    """For the sum and for the mean: what varies under it, its average, and the mean that goes with its squares."""
    given = lifter.givens[0] if not lifter.is_random or lifter.givens[0] else None

    def average(vector: Term) -> Term:
        return lifter.summed(vector) / product([n.as_term(i.dim) for i in lifter.rename.summed(vector)])

    yield (lambda vector: bool(lifter.rename.summed(vector))), average, given
    if given is not None:
        yield (lambda vector: not is_known(vector, given)), partial(mean_given, given=given), given


def _vectors(lifter: Lifter, relations: Sequence[Relation], is_variable: Callable[[int], bool]) -> Iterator[Term]:
    search = lifter.search
    written = parts(search, *relations)
    found = [call.arg for call in calls(written, "norm")]
    for part in of_kind(n.MatMul, written):
        if part.is_scalar and len(factors := written_factors(part)[1]) > 1:
            found += [flipped(factors[0]), product(factors[1:])]
        elif isinstance(part.right, n.Transpose) and part.right.arg == part.left:
            found.append(part.left)
    found += of_kind(Value, written)
    for term in dict.fromkeys(found):
        with suppress(*DEAD_END):
            if not term.is_scalar and not any(x.law and x.is_uniform for x in term.randoms):
                yield from _pieces(search, lifter.rename(term), is_variable)


def _pieces(search: Search, term: Term, is_variable: Callable[[int], bool]) -> Iterator[Term]:
    """The monomials of a term, without their coefficients."""
    form = search.theory.form(term)
    for diagram, scalar in form.terms.items():
        for monomial in collected(
            scalar.numerator, lambda g: is_variable(g) and (term.is_scalar or bool(search.reader.generator(g).randoms))
        ):
            piece = search.algebra.finish(form.ports, {diagram: Scalar.polynomial([(monomial, 1)])})
            yield search.reader.term(piece, term.shape)


def _scalars(lifter: Lifter, values: list[Scalar], is_variable: Callable[[int], bool]) -> Iterator[Term]:
    """Those whose squares occur, also under a sum or a mean."""
    search = lifter.search
    inside = [each for value in values for each in lifter.summands(value)]
    inside += [each for value in inside for each in lifter.summands(value)]
    for value in (*values, *inside):
        for monomial in collected(value, lambda g: is_variable(g) or _varies(search, g)):
            if monomial and all(exponent % 2 == 0 for _, exponent in monomial):
                root = search.reader.scalar(Scalar.polynomial([(tuple((g, e // 2) for g, e in monomial), 1)]))
                if len(root.indices) < 2 and not _is_an_entry(root):
                    yield lifter.rename(root)


def _varies(search: Search, generator: int) -> bool:
    term = search.reader.generator(generator)
    return bool(term.indices or term.randoms)


def _is_an_entry(term: Term) -> bool:
    """An entry of a vector that is random or has an index of its own, since the vector has a list."""
    return isinstance(term, n.Entry) and bool(term.arg.randoms or term.arg.indices)


def minors(block: Block) -> Iterator[Relation]:
    """For arithmetic: each square is nonnegative, and each pair meets the inequality of Cauchy and Schwarz."""
    yield from (square for square in map(block.square, block.vectors) if square is not None)
    for a, b in itertools.combinations(block.vectors[:4], 2):
        yield from cauchy_schwarz(block, a, b)


def cauchy_schwarz(block: Block, a: Term, b: Term) -> Iterator[Relation]:
    """From the squares of (b'b) a - (a'b) b and, in case b is null, of (a'a + 1) b - (a'b) a."""
    search = block.lifter.search
    with suppress(*DEAD_END):
        aa, ab, bb = (block.product(x, y) for x, y in ((a, a), (a, b), (b, b)))
        if (aa, ab, bb) == (inner(a, a), inner(a, b), inner(b, b)):
            yield from search.conclude(order.cauchy_schwarz, a, b, n.Eye(a.shape[0]), effort=QUICK)
            return
        squares = [block.square(x) for x in (a, b, bb * a - ab * b, (aa + 1) * b - ab * a)]
        bound = ab**2 <= aa * bb
        if search.theory.arithmetic(bound, [each for each in squares if each is not None], 1_000):
            yield bound
