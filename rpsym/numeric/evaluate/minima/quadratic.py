"""The least value of a quadratic under affine constraints, exactly."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined, Work
from rpsym.numeric.arithmetic.matrices import Matrix, dot
from rpsym.numeric.arithmetic.polynomials import NotPolynomial, exponents, leaves, terms_of
from rpsym.numeric.arithmetic.scalars import sign

Vector = list[Scalar]


@dataclass(frozen=True)
class Affine:
    """slope' x + offset."""

    slope: Vector
    offset: Scalar

    def at(self, x: Vector) -> Scalar:
        return dot(self.slope, x) + self.offset


@dataclass(frozen=True)
class Quadratic:
    """x' curvature x / 2 + linear."""

    curvature: Matrix
    linear: Affine

    @staticmethod
    def of(x: Scalar, level: int, count: int) -> Quadratic:
        """Read a polynomial in `count` variables."""
        curvature, slope, offset = matrices.zeros(count, count), [0] * count, 0
        for key, value in terms_of(x, level).items():
            match [k for k, power in enumerate(exponents(key, count)) for _ in range(power)]:
                case []:
                    offset = value
                case [i]:
                    slope[i] = value
                case [i, j]:
                    curvature[i][j] = curvature[j][i] = value * (1 + (i == j))
                case _:
                    raise NotPolynomial(level)
        return Quadratic(curvature, Affine(slope, offset))

    @staticmethod
    def distance_to(point: Vector) -> Quadratic:
        return Quadratic(matrices.identity(len(point)), Affine([-x for x in point], 0))

    def at(self, x: Vector) -> Scalar:
        bent = dot(x, [dot(row, x) for row in self.curvature])
        return scalars.tidy(bent * scalars.ratio(1, 2) + self.linear.at(x))

    def gradient(self, x: Vector) -> Vector:
        return [dot(row, x) + b for row, b in zip(self.curvature, self.linear.slope, strict=True)]


def affine(x: Scalar, level: int, count: int) -> Affine:
    slope, offset = [0] * count, 0
    for key, value in terms_of(x, level).items():
        powers = exponents(key, count)
        if sum(powers) > 1:
            raise NotPolynomial(level)
        if key:
            slope[powers.index(1)] = value
        else:
            offset = value
    return Affine(slope, offset)


def solutions(equations: Sequence[Affine], count: int) -> tuple[Vector, Matrix] | None:
    return matrices.solutions([e.slope for e in equations], [-e.offset for e in equations], count)


def minimise(
    f: Quadratic, zero: Sequence[Affine], nonpositive: Sequence[Affine], unique: bool, work: Work, quick: bool = False
) -> Vector:
    """A point at which f is least. Raises `Undefined` if there is none, or if `unique` and there are several.

    `quick` is for a strictly convex f, and gives up where the faces would have to be listed.
    """
    count = len(f.curvature)
    work.spend(40 + (count + len(zero)) * count**2 * max(1, scalars.cost(f.curvature[0][0])))
    if not (solved := solutions(zero, count)):
        raise Undefined("no point meets the constraints")
    origin, basis = solved
    if basis:
        # From here on x = origin + basis' y.
        bent = (
            matrices.product(matrices.product(basis, f.curvature), matrices.transpose(basis)) if zero else f.curvature
        )
        gradient = f.gradient(origin)
        g = Quadratic(bent, Affine([dot(row, gradient) for row in basis], 0))
        walls = [Affine([dot(row, wall.slope) for row in basis], wall.at(origin)) for wall in nonpositive]
        y = (
            _free(g, unique)
            if not walls
            else _by_exchange(g, walls, work)
            if quick
            else _walled(g, walls, unique, work)
        )
        if y is None:
            raise Undecided("no point was found that meets the constraints")
        return matrices.add([origin], matrices.product([y], basis))[0]
    if any(sign(wall.at(origin)) > 0 for wall in nonpositive):
        raise Undefined("no point meets the constraints")
    return origin


def _free(f: Quadratic, unique: bool) -> Vector:
    if matrices.level(f.curvature) == kinds.SAMPLED:
        from rpsym.numeric.arithmetic.sampled import least_of_quadratic

        return list(matrices.flat(least_of_quadratic(f.curvature, matrices.column(f.linear.slope), unique)))
    convex = matrices.factored(f.curvature) is not None
    solved = matrices.solutions(f.curvature, [-b for b in f.linear.slope], len(f.curvature)) if convex else None
    if not solved:
        raise Undefined("it has no least value")
    if unique and solved[1]:
        raise Undefined("it is least at more than one point")
    return solved[0]


def _stationary(f: Quadratic, active: Sequence[Affine], work: Work) -> tuple[Vector, Vector] | None:
    """A stationary point on the active walls, and its multipliers."""
    count, more = len(f.curvature), len(active)
    work.spend(30 + (count + more) ** 3 / 2 + 3 * (count + more) ** 2)
    rows = [[*row, *(wall.slope[i] for wall in active)] for i, row in enumerate(f.curvature)]
    rows += [[*wall.slope, *[0] * more] for wall in active]
    solved = matrices.solutions(rows, [-b for b in (*f.linear.slope, *(w.offset for w in active))], count + more)
    if not solved:
        return None
    return solved[0][:count], solved[0][count:]


def _faces(walls: Sequence[Affine], count: int) -> Iterator[tuple[Affine, ...]]:
    return itertools.chain.from_iterable(itertools.combinations(walls, k) for k in range(count + 1))


def _walled(f: Quadratic, walls: Sequence[Affine], unique: bool, work: Work) -> Vector:
    count = len(f.curvature)
    parts = matrices.factored(f.curvature)
    if parts is not None and len(parts) == count and (point := _by_exchange(f, walls, work)) is not None:
        return point
    # A least point is stationary on its face. If its face has a whole line of them, the line meets a smaller face.
    candidates: list[Vector] = []
    certain = False
    for active in _faces(walls, count):
        if (found := _stationary(f, active, work)) and all(sign(wall.at(found[0])) <= 0 for wall in walls):
            candidates.append(found[0])
            certain |= parts is not None and all(sign(weight) >= 0 for weight in found[1])
            if certain and (not unique or len(parts or ()) == count):
                return found[0]
    if not candidates or (parts is not None and not certain):
        raise Undefined("it has no least value")
    if not _bounded(walls, count, work):
        raise Undecided("the feasible set is unbounded and the objective not strictly convex")
    best = candidates[0]
    for point in candidates:
        if sign(f.at(point) - f.at(best)) < 0:
            best = point
    ties = (x for x in candidates if not sign(f.at(x) - f.at(best)))
    if unique and any(sign(a - b) for x in ties for a, b in zip(x, best, strict=True)):
        raise Undefined("it is least at more than one point")
    return best


def _by_exchange(f: Quadratic, walls: Sequence[Affine], work: Work) -> Vector | None:
    """Guess the active walls of a strictly convex problem. An answer meets the Karush-Kuhn-Tucker conditions."""
    active: list[Affine] = []
    for _ in range(4 * len(walls)):
        if not (found := _stationary(f, active, work)):
            return None
        point, weights = found
        if any(sign(weight) < 0 for weight in weights):
            pulls = list(map(_roughly, weights))
            del active[pulls.index(min(pulls))]
            continue
        work.spend(2 * len(walls) * len(point))
        crossed = [wall for wall in walls if not any(wall is other for other in active) and sign(wall.at(point)) > 0]
        if not crossed:
            return point
        depths = [_roughly(wall.at(point)) for wall in crossed]
        active.append(crossed[depths.index(max(depths))])
    return None


def _roughly(x: Scalar) -> float:
    """A float near x, which under a gradient carries slopes too."""
    return scalars.rounded(next(leaves(x))[1])


def _bounded(walls: Sequence[Affine], count: int, work: Work) -> bool:
    """Whether no ray stays within the walls, that is, every axis projects to 0 on the cone of such rays."""
    cone = [Affine(wall.slope, 0) for wall in walls]
    axes = [*matrices.identity(count), [-1] * count]
    return not any(sign(x) for axis in axes for x in _walled(Quadratic.distance_to(axis), cone, False, work))
