"""Whether a term is convex in a variable, by the rules of composition. "No" only means that they do not show it."""

from __future__ import annotations

from typing import NamedTuple

from rpsym.numeric.arithmetic import matrices, scalars
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Exhausted, Undecided
from rpsym.numeric.arithmetic.scalars import sign
from rpsym.numeric.evaluate.minima import quadratic
from rpsym.numeric.evaluate.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.traversal import unfolded


class Bend(NamedTuple):
    """Both hold of an affine function."""

    convex: bool = False
    concave: bool = False

    def times(self, factor: Scalar) -> Bend:
        return self if sign(factor) >= 0 else Bend(self.concave, self.convex)


class Convexity:
    """Reads terms in scopes in which `variable` holds `count` unknowns of the given level."""

    def __init__(self, variable: n.Symbol, level: int, count: int) -> None:
        self.variable = variable
        self.level = level
        self.count = count

    def bend(self, scope: Scope, term: n.Term) -> Bend:
        try:
            bent = quadratic.Quadratic.of(scope.scalar(term), self.level, self.count).curvature
            return Bend(matrices.factored(bent) is not None, matrices.factored(matrices.scaled(-1, bent)) is not None)
        except Exhausted:
            raise
        except Undecided:
            pass
        try:
            return self._composed(scope, unfolded(term))
        except Undecided:
            return Bend()

    def _affine(self, scope: Scope, term: n.Term) -> list[quadratic.Affine]:
        return [quadratic.affine(x, self.level, self.count) for x in matrices.flat(scope.value(term))]

    def _nonnegative(self, scope: Scope, term: n.Term) -> bool:
        if isinstance(term, n.Apply) and term.function in ("norm", "abs", "exp", "spectral", "nuclear"):
            return True
        (line,) = self._affine(scope, term)
        return "nonnegative" in self.variable.flags and all(sign(x) >= 0 for x in (*line.slope, line.offset))

    def _composed(self, scope: Scope, term: n.Term) -> Bend:
        match term:
            case n.Add(terms):
                return Bend(*map(all, zip(*(self.bend(scope, part) for part in terms), strict=True)))
            case n.Sum(body, index):
                return Bend(*map(all, zip(*(self.bend(inner, body) for inner in scope.each((index,))), strict=True)))
            case n.Neg(arg):
                return self.bend(scope, arg).times(-1)
            case n.Mul(factor, other) if self.variable not in factor.free:
                return self.bend(scope, other).times(scope.scalar(factor))
            case n.Mul(other, factor) | n.Div(other, factor) if self.variable not in factor.free:
                return self.bend(scope, other).times(scope.scalar(factor))
            case n.Mul(x, n.Apply("log", y)) if x == y:
                return Bend(bool(self._affine(scope, x)))
            case n.Div(factor, other) if self.variable not in factor.free:
                if isinstance(other, n.Pow) and self.variable not in other.exponent.free:
                    return self._power(scope, other.base, -scope.scalar(other.exponent)).times(scope.scalar(factor))
                return self._power(scope, other, -1).times(scope.scalar(factor))
            case n.Pow(base, exponent) if self.variable not in exponent.free:
                return self._power(scope, unfolded(base), scope.scalar(exponent))
            case n.Apply("norm" | "abs" | "spectral" | "nuclear" | "eigmax" | "largest", arg):
                return Bend(bool(self._affine(scope, arg)))
            case n.Apply("eigmin" | "logdet", arg):
                return Bend(concave=bool(self._affine(scope, arg)))
            case n.Apply("exp", arg):
                return Bend(self.bend(scope, arg).convex)
            case n.Apply("log", n.Apply("det", arg)) if arg == self.variable:
                return Bend(concave="psd" in self.variable.flags)
            case n.Apply("log", arg) if self._log_convex(scope, unfolded(arg)):
                return Bend(convex=True)
            case n.Apply("log" | "sqrt", arg):
                return Bend(concave=self.bend(scope, arg).concave)
        return Bend()

    def _power(self, scope: Scope, base: n.Term, exponent: Scalar) -> Bend:
        inner = self.bend(scope, base)
        if isinstance(exponent, int) and exponent > 0 and exponent % 2 == 0 and all(inner):
            return Bend(convex=True)
        if not self._nonnegative(scope, base):
            return Bend()
        if sign(exponent - 1) >= 0:
            return Bend(inner.convex)
        return Bend(concave=inner.concave) if sign(exponent) > 0 else Bend(inner.concave)

    def _log_convex(self, scope: Scope, term: n.Term) -> bool:
        """A sum of exponentials of convex functions, and of constants that are not negative."""
        match term:
            case n.Add(terms):
                return all(self._log_convex(scope, part) for part in terms)
            case n.Sum(body, index):
                return all(self._log_convex(inner, body) for inner in scope.each((index,)))
            case n.Apply("exp", arg):
                return self.bend(scope, arg).convex
        return self.variable not in term.free and scalars.sign(scope.scalar(term)) >= 0
