"""Bracket a sum, by taking out what some of its terms share: a matrix on the left or on the right, or a scalar."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations

from rpsym.kernel.normal.scalars import ONE, Scalar
from rpsym.search.closed_form.folding import Summand, linear_words
from rpsym.search.closed_form.skeleton import Skeleton
from rpsym.search.notation.polynomials import factorised, powers_of, signed_sum, times
from rpsym.search.notation.words import Factors, between, summands, transposed
from rpsym.terms import nodes as n
from rpsym.terms.build import norm
from rpsym.terms.nodes import Shape, Term

_LONGEST = 12  # terms of a sum for which there is a search


def joined(parts: Sequence[Term], shape: Shape = n.SCALAR) -> Term:
    """A sum with no sum directly in it."""
    return signed_sum([x for part in parts for x in (part.terms if isinstance(part, n.Add) else (part,))], shape)


def size(parts: list[Summand]) -> int:
    """The number of monomials, above and below."""
    return sum(len(value) + sum(len(factor) - 1 for factor in value.bottom) for value, _ in parts)


class Factoring:
    """Of two ways that `cost` the same, the one with fewer brackets is kept."""

    def __init__(self, skeleton: Skeleton, cost: Callable[[Term], int]) -> None:
        self.skeleton = skeleton
        self._reader = skeleton.reader
        self._cost = cost
        self._scalars: dict[object, Term] = {}
        self._bracketed_scalars: dict[object, Term] = {}
        self._sums: dict[object, list[Summand]] = {}

    def written(self, parts: list[Summand], shape: Shape) -> Term:
        if shape == n.SCALAR:
            return self._scalar(parts[0][0])
        return self._sum(self._grouped([part for part in parts if part[0]], shape), shape)

    # Scalars

    def _plain(self, value: Scalar) -> Term:
        if value.key not in self._scalars:
            self.skeleton.algebra.budget.spend(5 * len(value))
            self._scalars[value.key] = self._reader.scalar(value)
        return self._scalars[value.key]

    def _scalar(self, value: Scalar) -> Term:
        if value.key not in self._bracketed_scalars:
            is_small = 1 < size([(value, ())]) <= _LONGEST
            self._bracketed_scalars[value.key] = self._shortest(value) if is_small else self._plain(value)
        return self._bracketed_scalars[value.key]

    def _shortest(self, value: Scalar) -> Term:
        unit, factors = factorised(value)
        ways = [self._plain(value), self._quotient(unit, factors)]
        if (fewer := _conjugates_together(factors)) != factors:
            ways.append(self._quotient(unit, fewer))
        if len(value) > 1 and all(len(factor) == 1 for factor in value.bottom):
            ways.append(self._termwise(value))
        return min((*ways, *(self._split(value) if value.bottom else ())), key=self._cost)

    def _termwise(self, value: Scalar) -> Term:
        return signed_sum([self._plain(Scalar.polynomial([term]).over(value)) for term in value.terms])

    def _split(self, value: Scalar) -> Iterator[Term]:
        """By the powers of one quantity, or with the inner products that share a vector together."""
        for g in value.numerator.generators:
            parts = powers_of(value, g)
            if 1 < len(parts) < len(value) and max(len(part) for k, part in parts.items() if k) > 1:
                yield joined([self._plain(part * Scalar.generator(g) ** k) for k, part in parts.items()])
        words, rest = linear_words(self.skeleton, value)
        if len(words) > 1:
            ends = Counter(end for _, word in words for end in dict.fromkeys((word[0], transposed(word)[0])))
            common = ends.most_common(1)[0][0]
            words = [(c, transposed(word) if word[0] != common == transposed(word)[0] else word) for c, word in words]
            if len(grouped := self._grouped(words, n.SCALAR)) < len(words):
                yield joined([self._sum(grouped, n.SCALAR), *([self._plain(rest)] if rest else [])])

    def _quotient(self, unit: Fraction, factors: list[tuple[Scalar, int]]) -> Term:
        above, below = [n.as_term(abs(unit.numerator))], [n.as_term(unit.denominator)]
        for factor, k in sorted(factors, key=lambda pair: len(pair[0]) > 1):
            if unit < 0 and k % 2 and any(c < 0 for _, c in factor.terms):
                factor, unit = -factor, -unit
            if len(factor) == 1:
                (above if k > 0 else below).append(self._plain(factor ** abs(k)))
            else:
                base = min((self._plain(factor), self._termwise(factor), *self._split(factor)), key=self._cost)
                (above if k > 0 else below).append(base ** abs(k) if abs(k) > 1 else base)
        top, bottom = (times(n.as_term(1), side) for side in (above, below))
        whole = top if bottom == n.as_term(1) else n.Div(top, bottom)
        return whole if unit > 0 else n.Neg(whole)

    # Sums of words

    def _sum(self, parts: Sequence[Summand], shape: Shape) -> Term:
        return joined([times(self._scalar(c), [self._word(word, shape)]) for c, word in parts], shape)

    def _word(self, word: Factors, shape: Shape) -> Term:
        half = word[len(word) // 2 :]
        if shape == n.SCALAR and half and word == transposed(half) + half:
            return norm(self._reader.product(half)) ** 2
        return self._reader.product(word, shape[0])

    def _grouped(self, parts: list[Summand], shape: Shape) -> list[Summand]:
        """The same sum with fewer terms, some of whose factors are sums."""
        key = shape, *((c.key, word) for c, word in parts)
        if key not in self._sums:
            self.skeleton.algebra.budget.spend(5 * len(parts))
            ways = [parts, *(self._groupings(parts, shape) if 1 < len(parts) <= _LONGEST else ())]
            self._sums[key] = min(ways, key=lambda way: self._cost(self._sum(way, shape))) if ways[1:] else parts
        return self._sums[key]

    def _groupings(self, parts: list[Summand], shape: Shape) -> Iterator[list[Summand]]:
        for left, right in _sides([word for _, word in parts], shape):
            inside = {
                k: word for k, (_, whole) in enumerate(parts) if (word := between(whole, left, right)) is not None
            }
            inner = left[0].shape[1] if left else shape[0], right[0].shape[0] if right else shape[1]
            c, word = self._bracketed(self._grouped([(parts[k][0], word) for k, word in inside.items()], inner), inner)
            rest = self._grouped([part for k, part in enumerate(parts) if k not in inside], shape)
            way = [(c, (*left, *word, *right)), *rest] if 0 in inside else [*rest, (c, (*left, *word, *right))]
            yield from (way, [self._bracketed(way, shape)])
        yield [self._bracketed(parts, shape)]

    def _bracketed(self, parts: list[Summand], shape: Shape) -> Summand:
        """One multiple of one word. No scalar is taken out that would leave a new divisor behind."""
        if len(parts) == 1:
            return parts[0]
        ways: list[tuple[Scalar, Factors]] = []
        for common in {c.key: c for c in (ONE, *(c for c, _ in parts if len(c) == 1))}.values():
            common = -common if common.terms[0][1] < 0 else common
            left = [(c * common.inverse(), word) for c, word in parts]
            if all(new.bottom.keys() <= old.bottom.keys() for (new, _), (old, _) in zip(left, parts, strict=True)):
                inside = self._sum(left, shape)
                if all(sign < 0 for sign, _ in summands(inside)):
                    common, inside = -common, self._sum([(-c, word) for c, word in left], shape)
                ways.append((common, (inside,)))
        return min(ways, key=lambda way: self._cost(self._sum([way], shape)))


def _conjugates_together(factors: list[tuple[Scalar, int]]) -> list[tuple[Scalar, int]]:
    """(1 - a)(1 + a) as 1 - a^2."""
    for (a, k), (b, other) in combinations(factors, 2):
        if k == other and len(a) > 1 < len(b) and len(a * b) == 2:
            return _conjugates_together([(a * b, k), *(pair for pair in factors if pair[0] not in (a, b))])
    return factors


def _sides(words: list[Factors], shape: Shape) -> Iterator[tuple[Factors, Factors]]:
    """What several words begin or end with. A symmetric sum stays so to the eye: it loses both ends or neither."""
    if shape == n.SCALAR:
        is_symmetric = any(word == transposed(word) for word in words)
    else:
        is_symmetric = shape[0] == shape[1] and set(words) == set(map(transposed, words))
    both = Counter((word[:1], word[-1:]) for word in words if len(word) > 1 and word[:1] == transposed(word[-1:]))
    lefts, rights = (
        Counter((word[:1], ()) for word in words if word),
        Counter(((), word[-1:]) for word in words if word),
    )
    for shared in (both,) if is_symmetric else (lefts, rights):
        yield from (sides for sides, count in shared.most_common(2) if count > 1)
