"""The law of a random symbol at one instance: independent sources, and how the symbol is made of them."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import cycle
from operator import mul
from random import Random

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.scalars import Rational, sign
from rpsym.numeric.evaluate.scope import Scope
from rpsym.terms.nodes import Law, Symbol, cached_property

# Values with their probabilities, of mean 0 and variance 1.
Atoms = tuple[tuple[Scalar, Scalar], ...]
_HALF = Fraction(1, 2)
_SIGNS: Atoms = ((1, _HALF), (-1, _HALF))


@dataclass(frozen=True)
class Distribution:
    """The symbol is `mean` plus the sources, each row of which is mixed by `mixing`.

    The sources are independent, and the k-th of each row has variance `variances[k]`. They are scaled `atoms`, or else
    normal. A Haar matrix is its own sources, which are not independent.
    """

    shape: tuple[int, int]
    variances: tuple[Scalar, ...]
    haar: bool = False
    atoms: Atoms = ()
    mean: Matrix | None = None
    mixing: Matrix | None = None
    # A column with a covariance is built as one row.
    turned: bool = False
    # Says which law was chosen, where the declaration leaves a choice. It matters for moments not of these orders.
    choice: str = ""
    declared_orders: tuple[int, ...] = (1, 2)

    @property
    def count(self) -> int:
        return len(self.variances) * (1 if self.turned else self.shape[0])

    @cached_property
    def deviations(self) -> list[Scalar]:
        return [scalars.apply("sqrt", variance) for variance in self.variances]

    def variance(self, source: int) -> Scalar:
        return self.variances[source % len(self.variances)]

    def assembled(self, sources: Sequence[Scalar]) -> Matrix:
        if not (width := len(self.variances)):
            return self.mean or matrices.zeros(*self.shape)
        a = [list(sources[k : k + width]) for k in range(0, len(sources), width)]
        a = matrices.product(a, self.mixing) if self.mixing else a
        a = matrices.transpose(a) if self.turned else a
        return matrices.add(a, self.mean) if self.mean else a

    def from_standard(self, sources: Sequence[Scalar]) -> Matrix:
        """The symbol, given sources of variance 1."""
        return self.assembled(list(map(mul, sources, cycle(self.deviations))))

    def moment(self, source: int, order: int) -> Scalar:
        if self.atoms:
            standard = sum(chance * scalars.power(x, order) for x, chance in self.atoms)
        else:
            standard = 0 if order % 2 else math.prod(range(1, order, 2))
        if scalars.is_zero(standard):
            return 0
        return scalars.tidy(standard * scalars.power(self.variance(source), Fraction(order, 2)))

    def point(self, seed: int, nudge: int = 0) -> Matrix:
        """A simple point of the support. With `nudge` it is moved a little, at random, and so off any null set."""
        random, shift = Random(seed), Random(seed + nudge)
        if self.atoms:
            return self.from_standard([random.choice(self.atoms)[0] for _ in range(self.count)])
        reach = random.choice((1, 2, 3, 3, 10, 100))
        sources: list[Scalar] = [random.randint(-reach, reach) for _ in range(self.count)]
        if nudge:
            sources = [x + Fraction(shift.randint(-(2**30), 2**30), 2**36) for x in sources]
        if not self.haar:
            return self.assembled(sources)
        rows, columns = self.shape
        a = [[random.choice((1, -1)) if i == j else 0 for j in range(columns)] for i in range(rows)]
        for j in reversed(range(columns)):
            a = matrices.reflected(a, [0] * j + sources[j * rows + j : (j + 1) * rows])
        return a

    def extreme(self, seed: int, way: int) -> Matrix:
        """A point of the support that is off any null set, and is either far out or made of one atom only."""
        if self.atoms:
            return self.from_standard([self.atoms[way % len(self.atoms)][0]] * self.count)
        if self.haar:
            return self.point(seed + way, nudge=1)
        random, reach = Random(seed + way // 2), (-1) ** way * 10 ** (15 * (way // 2))
        return self.assembled([reach * Fraction(random.randint(-(2**30), 2**30), 2**28) for _ in range(self.count)])


Integrand = Callable[[Scope], Matrix]
Laws = dict[Symbol, Distribution]


def distribution(scope: Scope, symbol: Symbol) -> Distribution:
    law, shape = symbol.law, scope.shape(symbol)
    if law is None:
        raise Undecided(f"{symbol} has no law")
    if law.kind == "haar":
        if shape[1] > shape[0]:
            raise Undefined(f"{symbol} has more columns than rows")
        return Distribution(shape, (1,) * shape[1], haar=True)
    variance = scope.scalar(law.var)
    if (spread := sign(variance)) < 0:
        raise Undefined(f"the variance of {symbol} is negative")
    mean = None if law.mean is None else scope.value(law.mean)
    if mean and law.mean is not None and law.mean.is_scalar:
        mean = [mean[0] * shape[1] for _ in range(shape[0])]
    variances = (variance,) * shape[1] * spread
    if law.kind == "iid":
        atoms, orders = _chosen_atoms(scope, symbol.name, law), (1, 2) if law.kurtosis is None else (1, 2, 4)
        listed = ", ".join(f"{_shown(x)} with probability {_shown(chance)}" for x, chance in atoms)
        choice = f"an entry of {symbol}, over its standard deviation, is {listed}"
        return Distribution(shape, variances, atoms=atoms, choice=choice, declared_orders=orders)
    if law.cov is None:
        return Distribution(shape, variances, atoms=_SIGNS if law.kind == "rademacher" else (), mean=mean)
    covariance = scope.value(law.cov)
    scope.run.work.spend(2 * len(covariance) ** 3)
    parts = matrices.factored(covariance) if matrices.is_symmetric(covariance) else None
    if parts is None:
        raise Undefined(f"the covariance of {symbol} is not semidefinite")
    variances = tuple(variance * weight for weight, _ in parts) * spread
    return Distribution(shape, variances, mean=mean, mixing=[row for _, row in parts], turned=symbol.shape[1] == 1)


def _chosen_atoms(scope: Scope, name: str, law: Law) -> Atoms:
    scope.run.work.spend(40)
    choice = scope.run.variant + zlib.crc32(name.encode())
    if law.kurtosis is not None:
        return _of_kurtosis(scope.scalar(law.kurtosis), choice % 4, name)
    sparse = ((2, Fraction(1, 8)), (0, Fraction(3, 4)), (-2, Fraction(1, 8)))
    return (_skewed(2), _skewed(-2), _skewed(3), _SIGNS, sparse, _skewed(-5))[choice % 6]


def _shown(x: Scalar) -> str:
    if isinstance(x, scalars.Surd):
        return f"{'-' * (sign(x) < 0)}sqrt({_shown(x * x)})"
    return str(x) if kinds.level(x) == 0 and scalars.bits(x) < 200 else "an inexact number"


def _skewed(far: int) -> Atoms:
    chance = Fraction(1, 1 + far**2)
    return (far, chance), (Fraction(-1, far), 1 - chance)


def _of_kurtosis(kurtosis: Scalar, choice: int, name: str) -> Atoms:
    excess = sign(kurtosis - 1)
    if excess < 0:
        raise Undefined(f"the kurtosis of {name} is below 1")
    if excess == 0:
        return _SIGNS
    if choice == 0 or kinds.level(kurtosis):
        far, chance = scalars.apply("sqrt", kurtosis), scalars.reciprocal(kurtosis)
        return (far, chance * _HALF), (0, 1 - chance), (-far, chance * _HALF)
    # Signs have kurtosis 1, and a mixture of standardised laws has the mixture of their kurtoses.
    far = math.isqrt(math.ceil(kurtosis) + 1) + 1 + choice // 3
    weight = (kurtosis - 1) / (far - Fraction(1, far)) ** 2
    parts = ((weight, _skewed(far if choice % 2 else -far)), (1 - weight, _SIGNS))
    return tuple((x, share * chance) for share, atoms in parts for x, chance in atoms)


def haar_moment(size: int, columns: Sequence[Sequence[int]]) -> Rational:
    """The mean of the product of the entries of a Haar matrix with `size` rows, raised to these powers."""
    rows = sorted(row for row in zip(*columns, strict=True) if any(row))
    if any(sum(line) % 2 for line in (*rows, *columns)):
        return 0
    # The recursion moves degree out of the last column, so it ends if that column has the least.
    used = (column for column in zip(*rows, strict=True) if any(column))
    return _haar_moment(size, tuple(sorted(used, key=lambda column: (-sum(column), column))))


@lru_cache(maxsize=20_000)
def _haar_moment(size: int, columns: tuple[tuple[int, ...], ...]) -> Rational:
    # Given the other columns U, the last is uniform on the sphere in the range of P = I - U U'. On that sphere,
    # integration by parts gives E u_i f(u) = E (P grad f)_i / (dimension + degree of f - 1).
    if not columns:
        return 1
    *others, last = map(list, columns)
    divisor = size - len(others) + sum(last) - 2
    i = next(i for i, power in enumerate(last) if power)
    last[i] -= 1
    total: Rational = 0
    for j, power in enumerate(last):
        if not power:
            continue
        lower = [x - (k == j) for k, x in enumerate(last)]
        if i == j:
            total += power * haar_moment(size, [*others, lower])
        for c, other in enumerate(others):
            raised = [x + (k == i) + (k == j) for k, x in enumerate(other)]
            total -= power * haar_moment(size, [*others[:c], raised, *others[c + 1 :], lower])
    return Fraction(total) / divisor
