"""Min and argmin, by the first solver that applies.

A quadratic under affine constraints is solved exactly, and one in an ellipsoid by bisection. Anything else is left to
descent, which gives an estimate. Unless the problem is seen to be convex, that is only an upper bound.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from rpsym.numeric.arithmetic import kinds, matrices, scalars, spaces
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import Dual, NotPolynomial, Polynomial
from rpsym.numeric.evaluate.minima import quadratic
from rpsym.numeric.evaluate.minima.convexity import Convexity
from rpsym.numeric.evaluate.minima.quadratic import Quadratic, Vector
from rpsym.numeric.evaluate.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.notation import Notation
from rpsym.terms.traversal import constant, unfolded

_LONGEST_L1 = 4
_FLIPPED = {">": "<", ">=": "<="}
# A comparison of a scalar with 0, by one of =, <= and <.
Limit = tuple[str, Scalar]


def _sides(relation: n.Compare) -> tuple[str, n.Term, n.Term]:
    if relation.op in _FLIPPED:
        return _FLIPPED[relation.op], relation.rhs, relation.lhs
    return relation.op, relation.lhs, relation.rhs


def residuals(scope: Scope, relation: n.Relation) -> Iterator[Limit]:
    """A comparison as limits, for every value of its indices."""
    if not isinstance(relation, n.Compare) or relation.op in ("!=", "loewner"):
        raise Undecided(f"the constraint {relation} is not one of =, <= and <")
    op, small, large = _sides(relation)
    for inner in scope.each(relation.indices):
        if op != "=" and (faces := _faces(inner, small)):
            yield from ((op, x - inner.scalar(large)) for x in faces)
        else:
            yield from ((op, x) for x in matrices.flat(matrices.subtract(inner.value(small), inner.value(large))))


def _faces(scope: Scope, term: n.Term) -> list[Scalar]:
    """For the l1 or the sup norm of a short column, the signed sums of which it is the greatest."""
    if not (isinstance(term, Notation) and term.kind in ("l1", "sup") and term.args[0].shape[1] == 1):
        return []
    entries = list(matrices.flat(scope.value(term.args[0])))
    if term.kind == "sup":
        return [sign * x for x in entries for sign in (1, -1)]
    signs = itertools.product((1, -1), repeat=len(entries)) if len(entries) <= _LONGEST_L1 else ()
    return [matrices.dot(each, entries) for each in signs]


def sign_residuals(symbol: n.Symbol, value: Matrix) -> list[Limit]:
    """What the symbol's flags say of the signs of its entries."""
    if "nonnegative" in symbol.flags:
        return [("<" if "positive" in symbol.flags else "<=", -x) for x in matrices.flat(value)]
    if "psd" in symbol.flags:
        return [("<" if "pd" in symbol.flags else "<=", -row[i]) for i, row in enumerate(value)]
    return []


def solve(scope: Scope, problem: n.Minimum) -> Matrix:
    body, sign = unfolded(problem.body), 1
    if isinstance(body, n.Neg):
        body, sign = unfolded(body.arg), -1
    inner, exponent = (unfolded(body.base), constant(body.exponent)) if isinstance(body, n.Pow) else (body, Fraction(1))
    if isinstance(inner, n.Apply) and inner.function in ("norm", "abs") and exponent and 0 < exponent != 2:
        # A power of a norm is least, or greatest, where its square is.
        found = solve(scope, replace(problem, body=inner**2 if sign > 0 else -(inner**2)))
        return found if problem.arg else [[sign * scalars.power(scalars.apply("sqrt", sign * found[0][0]), exponent)]]
    solver = _Solver(scope, problem)
    try:
        return solver.of_quadratic()
    except NotPolynomial as error:
        if error.level != solver.level:
            raise
    return solver.by_descent()


class _Solver:
    def __init__(self, scope: Scope, problem: n.Minimum) -> None:
        self.scope, self.problem, self.variable = scope, problem, problem.variable
        self.level, self.work = scope.level + 1, scope.run.work
        self.shape = scope.shape(self.variable)
        self.groups = spaces.coordinates(self.variable, *self.shape)
        self.count = len(self.groups)
        self.work.spend(self.count**2)
        if self.variable.flags & {"integer", "projector"} or (
            "orthonormal" in self.variable.flags and self.shape[1] > 1
        ):
            raise Undecided(f"there is no solver for a variable declared like {self.variable}")
        self.constraints = [self._squared(constraint) for constraint in problem.constraints]
        if "orthonormal" in self.variable.flags:
            self.constraints.append(n.Compare("=", n.Apply("norm", self.variable) ** 2, n.as_term(1)))
        self.symbolic = self._at([Polynomial.variable(k, self.level, self.work) for k in range(self.count)])

    def _squared(self, constraint: n.Relation) -> n.Relation:
        """A bound on a norm, as a bound on a polynomial."""
        if isinstance(constraint, n.Compare) and constraint.op not in ("!=", "loewner") and not constraint.indices:
            op, small, large = _sides(constraint)
            inner = unfolded(small)
            bounded = (
                isinstance(inner, n.Apply) and inner.function in ("norm", "abs") and self.variable not in large.free
            )
            if bounded and scalars.sign(self.scope.scalar(large)) >= 0:
                return n.Compare(op, small**2, large**2)
        return constraint

    def _value(self, point: Sequence[Scalar]) -> Matrix:
        return spaces.assembled(self.groups, point, *self.shape)

    def _at(self, point: Sequence[Scalar]) -> Scope:
        return self.scope.within({self.variable: self._value(point)})

    def _limits(self, scope: Scope, constraints: Sequence[n.Relation]) -> list[Limit]:
        signs = sign_residuals(self.variable, scope.value(self.variable))
        return [*signs, *(limit for constraint in constraints for limit in residuals(scope, constraint))]

    def of_quadratic(self) -> Matrix:
        objective = Quadratic.of(self.symbolic.scalar(self.problem.body), self.level, self.count)
        limits, flags = self._limits(self.symbolic, self.constraints), self.variable.flags
        if len(limits) == 1 and not flags & {"psd", "invertible"} and limits[0][0] != "<":
            surface = Quadratic.of(limits[0][1], self.level, self.count)
            if not all(map(scalars.is_zero, matrices.flat(surface.curvature))):
                return self._in_ball(objective, surface, limits[0][0] == "=")
        walls = [(op, quadratic.affine(x, self.level, self.count)) for op, x in limits]
        zero, nonpositive = [wall for op, wall in walls if op == "="], [wall for op, wall in walls if op != "="]
        # This solves a problem over a larger set, which is closed. Its answer stands if it lies in the true one.
        try:
            point = quadratic.minimise(objective, zero, nonpositive, self.problem.arg, self.work)
        except Undefined:
            if flags & {"psd", "invertible"}:
                raise NotPolynomial(self.level) from None
            if self.problem.arg and any(op == "<" for op, _ in walls):
                # If that raises too, no least value exists. Otherwise there was a tie.
                quadratic.minimise(objective, zero, nonpositive, False, self.work)
                raise Undecided("all least points but one may lie on a boundary that is excluded") from None
            raise
        if any(op == "<" and scalars.sign(wall.at(point)) == 0 for op, wall in walls):
            raise Undecided("the least value may be reached only on a boundary that is excluded")
        if flags & {"psd", "invertible"} and spaces.broken_flag(self.variable, self._value(point)):
            raise NotPolynomial(self.level)
        self.work.spend(2 * self.count**2 * scalars.cost(point[0]))
        return self._value(point) if self.problem.arg else [[objective.at(point)]]

    def _in_ball(self, objective: Quadratic, surface: Quadratic, on_surface: bool) -> Matrix:
        from rpsym.numeric.evaluate.minima.ellipsoid import least_in_ball

        parts = [row for f in (objective, surface) for row in (*f.curvature, f.linear.slope, [f.linear.offset])]
        if not matrices.is_rational(parts) or len(matrices.factored(surface.curvature) or ()) < self.count:
            raise NotPolynomial(self.level)
        value, point = least_in_ball(objective, surface, on_surface, self.work)
        self.scope.run.rough = True
        self.scope.run.note("a minimum was enclosed by bisection")
        if not self.problem.arg:
            return [[value]]
        if point is None:
            raise Undecided("it may be least at more than one point")
        return self._value(point)

    def by_descent(self) -> Matrix:
        from rpsym.numeric.arithmetic.intervals import Interval
        from rpsym.numeric.evaluate.minima.descent import RADIUS, descend, has_twin

        run = self.scope.run
        equations = [c for c in self.constraints if isinstance(c, n.Compare) and c.op == "="]
        others = [c for c in self.constraints if c not in equations]
        origin, basis = self._flat(equations)

        def point(y: Sequence[Scalar]) -> Vector:
            return matrices.add([origin], matrices.product([list(y)], basis))[0] if basis else origin

        def oracle(y: list[Fraction]) -> tuple[bool, float, list[float]]:
            scope = self._at(point([Dual(x, {k: 1}, self.level) for k, x in enumerate(y)]))
            broken = self._broken(scope, others)
            found = scope.scalar(self.problem.body) if broken is None else broken
            value, slopes = self._plain(found), getattr(found, "slopes", {})
            return broken is None, scalars.rounded(value), [scalars.rounded(slopes.get(k, 0)) for k in range(len(y))]

        try:
            landing = descend(oracle, len(basis), self.work) if basis else None
            best = point(landing.point if landing else ())
            at_best = self._at(best)
            limits = self._limits(at_best, others)
            value = at_best.scalar(self.problem.body)
        except Undefined as error:
            raise Undecided(f"the search for a minimum left the domain: {error}") from None
        if any(scalars.rounded(x) > (-1e-4 if op == "<" else 0) for op, x in limits) or self._near_singular(best):
            raise Undecided("the least value may be reached only on a boundary that is excluded")
        if landing is None:
            return self._value(best) if self.problem.arg else [[value]]
        run.rough, run.doubt = True, "a minimum was found by a numerical search"
        # Along a nearly flat valley the least point may lie outside the ball in which the search began.
        if landing.distance > RADIUS / 2 or not self._is_convex(others):
            run.local = True
            if run.cautious and self.problem.arg:
                raise Undecided("a local minimum says nothing of where the least value lies")
            if self.problem.arg and has_twin(oracle, landing, self.work):
                raise Undecided("it may be least at more than one point")
            if run.cautious:
                return [[Interval.between(None, value)]]
        if not self.problem.arg:
            return [[Interval.around(value, Fraction(landing.excess))]]
        if landing.distance > 1e-4:
            raise Undecided("it may be least at more than one point")
        return self._value(point([Interval.around(x, Fraction(landing.distance)) for x in landing.point]))

    def _flat(self, equations: Sequence[n.Relation]) -> tuple[Vector, Matrix]:
        """A point and directions that span the solutions of the equations."""
        try:
            limits = [x for equation in equations for _, x in residuals(self.symbolic, equation)]
            planes = [quadratic.affine(x, self.level, self.count) for x in limits]
        except NotPolynomial:
            raise Undecided("there is no solver for a minimum under this equation") from None
        if not (solved := quadratic.solutions(planes, self.count)):
            raise Undefined("no point meets the constraints")
        return solved

    def _plain(self, x: Scalar) -> Scalar:
        value = x.value if kinds.level(x) == self.level else x
        if kinds.level(value) > kinds.INTERVAL:
            raise Undecided("descent cannot run inside an expectation, a gradient or another minimum")
        return value

    def _broken(self, scope: Scope, constraints: Sequence[n.Relation]) -> Scalar | None:
        """A limit that the point breaks. Later limits may exist only where earlier ones hold."""
        a = scope.value(self.variable)
        for _, x in sign_residuals(self.variable, a):
            if scalars.sign(self._plain(x)) > 0:
                return x
        if "psd" in self.variable.flags and matrices.factored(plain := matrices.mapped(self._plain, a)) is None:
            from rpsym.numeric.evaluate.minima.descent import least_direction

            v = list(map(Fraction, least_direction(matrices.mapped(scalars.rounded, plain))))
            return -matrices.dot(v, [matrices.dot(row, v) for row in a])
        limits = (x for constraint in constraints for _, x in residuals(scope, constraint))
        return next((x for x in limits if scalars.sign(self._plain(x)) > 0), None)

    def _near_singular(self, point: Vector) -> bool:
        regular = "invertible" in self.variable.flags
        return regular and abs(scalars.rounded(matrices.determinant(self._value(point)))) < 1e-4

    def _is_convex(self, constraints: Sequence[n.Relation]) -> bool:
        reader = Convexity(self.variable, self.level, self.count)
        gaps = [_sides(c)[1] - _sides(c)[2] for c in constraints if isinstance(c, n.Compare)]
        return reader.bend(self.symbolic, self.problem.body).convex and all(
            reader.bend(inner, gap).convex for gap in gaps for inner in self.symbolic.each(gap.indices)
        )
