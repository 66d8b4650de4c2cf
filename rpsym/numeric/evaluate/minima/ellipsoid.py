"""The least value of any quadratic in or on an ellipsoid.

With one such constraint there is no duality gap, convex or not. So bisection on its multiplier encloses the answer.
"""

from fractions import Fraction

from rpsym.numeric.arithmetic import matrices, scalars
from rpsym.numeric.arithmetic.intervals import Interval
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined, Work
from rpsym.numeric.evaluate.minima.quadratic import Quadratic, Vector

BISECTIONS = 44


def least_in_ball(f: Quadratic, q: Quadratic, on_surface: bool, work: Work) -> tuple[Scalar, Vector | None]:
    """The least f where q <= 0, or q = 0, for strictly convex q. And its point, if that is seen to be unique."""
    count = len(f.curvature)

    def least(weight: scalars.Rational, of_f: int = 1) -> Vector | None:
        work.spend(50 + 2 * count**3 + 15 * count**2)
        bent = matrices.add(matrices.scaled(of_f, f.curvature), matrices.scaled(weight, q.curvature))
        if len(matrices.factored(bent) or ()) < count:
            return None
        slope = [-of_f * a - weight * b for a, b in zip(f.linear.slope, q.linear.slope, strict=True)]
        solved = matrices.solutions(bent, slope, count)
        return solved[0] if solved else None

    def inside(weight: scalars.Rational) -> bool:
        x = least(weight)
        return x is not None and q.at(x) <= 0

    centre = least(1, of_f=0)
    if centre is None:
        raise Undecided("the constraint is not an ellipsoid")
    if q.at(centre) > 0:
        raise Undefined("no point meets the constraints")
    if q.at(centre) == 0 or (not on_surface and inside(0)):
        point = centre if q.at(centre) == 0 else least(0) or centre
        return f.at(point), point
    low, high = Fraction(-on_surface), Fraction(1)
    while not inside(high):
        high *= 4
    while inside(low):
        low *= 4
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        low, high = (low, middle) if inside(middle) else (middle, high)
    x, other = least(high) or centre, least(low)
    # The dual function is concave, with slope q(x) at `high`.
    error = -q.at(x) * (high - low)
    value = Interval.around(f.at(x) + high * q.at(x), error)
    if other is None:
        return value, None
    # Along the ellipsoid's axes each coordinate is monotone in the multiplier, so the point lies between the two.
    (gap,) = matrices.subtract([x], [other])
    spread = matrices.dot(gap, [matrices.dot(row, gap) for row in q.curvature])
    radius = scalars.apply("sqrt", spread * matrices.trace(matrices.inverse(q.curvature)))
    return value, [Interval.around(entry, radius) for entry in x]
