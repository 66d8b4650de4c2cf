"""Scalars that depend on the entries of a bound variable: as polynomials, or to first order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from rpsym.numeric.arithmetic import kinds, scalars
from rpsym.numeric.arithmetic.kinds import Extended, Scalar
from rpsym.numeric.arithmetic.limits import Exhausted, Undecided, Work
from rpsym.numeric.arithmetic.matrices import cleared, is_rational
from rpsym.numeric.arithmetic.scalars import is_zero

# A monomial is an integer with one byte for each variable's exponent, so that multiplying is adding.
MAX_DEGREE = 255
MAX_TERMS = 200_000


class NotPolynomial(Undecided):
    """`culprit` is the polynomial of which a function was asked for, if there is one."""

    def __init__(self, level: int, culprit: Polynomial | None = None) -> None:
        super().__init__("it is not a polynomial")
        self.level = level
        self.culprit = culprit


def monomial(variable: int) -> int:
    return 1 << 8 * variable


def exponents(of: int, count: int) -> bytes:
    return of.to_bytes(count, "little")


def _merged(first: dict[int, Scalar], second: dict[int, Scalar]) -> dict[int, Scalar]:
    if len(first) < len(second):
        first, second = second, first
    merged = dict(first)
    for key, value in second.items():
        merged[key] = merged[key] + value if key in merged else value
    return merged


def _cleared(terms: dict[int, Scalar]) -> tuple[dict[int, Scalar], int]:
    (whole,), below = cleared([list(terms.values())])
    return dict(zip(terms, whole, strict=True)), below


def _accumulate(terms: dict[int, Scalar], left: int, a: Scalar, others: Iterable[tuple[int, Scalar]]) -> None:
    for right, b in others:
        key = left + right
        terms[key] = terms[key] + a * b if key in terms else a * b
    if len(terms) > MAX_TERMS:
        raise Exhausted("the expansion has too many terms")


def _product(first: dict[int, Scalar], second: dict[int, Scalar]) -> dict[int, Scalar]:
    terms: dict[int, Scalar] = {}
    for left, a in first.items():
        _accumulate(terms, left, a, second.items())
    return terms


def _square(of: dict[int, Scalar]) -> dict[int, Scalar]:
    terms = {2 * key: scalars.square(value) for key, value in of.items()}
    items = list(of.items())
    for k in range(1, len(items)):
        _accumulate(terms, items[k][0], items[k][1] + items[k][1], items[:k])
    return terms


class Polynomial(Extended):
    """`degree` is an upper bound, since terms may have cancelled."""

    __slots__ = ("degree", "level", "terms", "work")
    cost = 2

    def __init__(self, terms: dict[int, Scalar], degree: int, level: int, work: Work) -> None:
        self.terms = terms
        self.degree = degree
        self.level = level
        self.work = work

    @staticmethod
    def variable(number: int, level: int, work: Work) -> Polynomial:
        work.spend(1 + number / 10)
        return Polynomial({monomial(number): 1}, 1, level, work)

    def _charge(self, operations: float, other: Scalar) -> None:
        each = max(scalars.cost(next(iter(self.terms.values()), 0)), scalars.cost(other))
        self.work.spend(operations * (0.15 + 2 * each))

    def plus(self, other: Scalar) -> Scalar:
        terms, degree = (other.terms, other.degree) if kinds.level(other) == self.level else ({0: other}, 0)
        self._charge(min(len(terms), len(self.terms)) / 2, next(iter(terms.values()), 0))
        self.work.spend(max(len(terms), len(self.terms)) / 50)
        return Polynomial(_merged(self.terms, terms), max(self.degree, degree), self.level, self.work)

    def times(self, other: Scalar) -> Scalar:
        if kinds.level(other) != self.level:
            self._charge(len(self.terms) / 2, other)
            return self.mapped(lambda value: value * other)
        if self.degree + other.degree > MAX_DEGREE:
            raise Exhausted("the degree is too high")
        self._charge(
            len(self.terms) * len(other.terms) / (1.5 if other is self else 1), next(iter(other.terms.values()), 0)
        )
        # Fractions are slow, so they are cleared first if that is possible.
        first, second = self.terms, other.terms
        below = 1
        if len(first) > 1 < len(second) and is_rational([list(first.values()), list(second.values())]):
            (first, below_first), (second, below_second) = _cleared(first), _cleared(second)
            below = below_first * below_second
        terms = _square(first) if other is self else _product(first, second)
        if below > 1:
            terms = {key: scalars.ratio(value, below) for key, value in terms.items()}
        return Polynomial(terms, self.degree + other.degree, self.level, self.work)

    def mapped(self, change: Callable[[Scalar], Scalar]) -> Polynomial:
        terms = {key: change(value) for key, value in self.terms.items()}
        return Polynomial(terms, self.degree, self.level, self.work)

    def apply(self, function: str) -> Scalar:
        if any(terms_of(self, self.level)):
            raise NotPolynomial(self.level, self)
        return scalars.apply(function, self.terms.get(0, 0))

    def sign(self) -> int:
        raise NotPolynomial(self.level)


def terms_of(x: Scalar, level: int) -> dict[int, Scalar]:
    """The coefficients of x as a polynomial in the variables of one level."""
    terms = x.terms if kinds.level(x) == level else {0: x}
    return {key: value for key, value in terms.items() if not is_zero(value)}


class Dual(Extended):
    """A value with its partial derivatives. It stays a `Dual` when they vanish, since higher ones may not."""

    __slots__ = ("level", "slopes", "value")

    def __init__(self, value: Scalar, slopes: dict[int, Scalar], level: int) -> None:
        self.value = value
        self.slopes = slopes
        self.level = level

    @property
    def cost(self) -> float:  # type: ignore[override]
        return 2 + (1 + len(self.slopes)) * (0.3 + scalars.cost(self.value))

    def _scaled(self, factor: Scalar) -> dict[int, Scalar]:
        return {key: slope * factor for key, slope in self.slopes.items()}

    def plus(self, other: Scalar) -> Scalar:
        if kinds.level(other) != self.level:
            return Dual(self.value + other, self.slopes, self.level)
        return Dual(self.value + other.value, _merged(self.slopes, other.slopes), self.level)

    def times(self, other: Scalar) -> Scalar:
        if kinds.level(other) != self.level:
            return Dual(self.value * other, self._scaled(other), self.level)
        return Dual(self.value * other.value, _merged(self._scaled(other.value), other._scaled(self.value)), self.level)

    def mapped(self, change: Callable[[Scalar], Scalar]) -> Dual:
        return Dual(change(self.value), {key: change(slope) for key, slope in self.slopes.items()}, self.level)

    def apply(self, function: str) -> Scalar:
        value = scalars.apply(function, self.value)
        if function in ("sqrt", "abs") and is_zero(value):
            raise Undecided("it may have no derivative here")
        match function:
            case "reciprocal":
                slope = -scalars.square(value)
            case "sqrt":
                slope = scalars.reciprocal(2 * value)
            case "log":
                slope = scalars.reciprocal(self.value)
            case "abs":
                slope = value * scalars.reciprocal(self.value)
            case _:
                slope = value
        return Dual(value, self._scaled(slope), self.level)

    def sign(self) -> int:
        if found := scalars.sign(self.value):
            return found
        raise Undecided("a quantity is 0 here, but perhaps not nearby")


def map_leaves(x: Scalar, change: Callable[[Scalar], Scalar]) -> Scalar:
    """Change the numbers inside x, however deep in polynomials and derivatives they lie."""
    return x.mapped(lambda part: map_leaves(part, change)) if isinstance(x, Polynomial | Dual) else change(x)


def leaves(x: Scalar, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Scalar]]:
    """The numbers inside x, each with its place. The constant part of a polynomial has the polynomial's own."""
    if isinstance(x, Polynomial):
        for key, value in x.terms.items():
            yield from leaves(value, (*path, x.level, key) if key else path)
    elif isinstance(x, Dual):
        yield from leaves(x.value, path)
        for key, slope in x.slopes.items():
            yield from leaves(slope, (*path, x.level, key))
    else:
        yield path, x


def has_slopes(x: Scalar) -> bool:
    """Whether x is being differentiated."""
    return isinstance(x, Dual) or (isinstance(x, Polynomial) and any(map(has_slopes, x.terms.values())))
