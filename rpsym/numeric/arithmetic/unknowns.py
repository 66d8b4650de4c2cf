"""Scalars that depend on unknown reals, as terms of z3. A sign or a domain counts only if it holds for all of them.

A root, an exponential and an inexact number become further unknowns, of which less is assumed than is true.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import Any

from mpmath import libmp

from rpsym.numeric.arithmetic import kinds, scalars
from rpsym.numeric.arithmetic.intervals import Interval
from rpsym.numeric.arithmetic.kinds import Extended, Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Work

_QUERY = 1_500  # work
_RESOURCES = 300_000
_MILLISECONDS = 1_000


@cache
def _context() -> Any:
    import z3

    return z3.Context()


class Unknowns:
    """Some unknowns, and what is assumed of them."""

    def __init__(self, level: int, work: Work) -> None:
        import z3

        self.z3, self.level, self.work = z3, level, work
        self._assumed: list[Any] = []
        self._count = 0
        self._named: dict[tuple[str, int], tuple[Any, Any]] = {}

    def new(self) -> Unknown:
        self._count += 1
        return Unknown(self.z3.Real(f"u{self._count}", _context()), self)

    def assume(self, *formulas: Any) -> None:
        self._assumed += formulas

    def shows(self, formula: Any) -> bool:
        self.work.spend(_QUERY)
        solver = self.z3.Then("simplify", "elim-term-ite", "qfnra-nlsat", ctx=_context()).solver()
        solver.set(rlimit=_RESOURCES, timeout=_MILLISECONDS, ctrl_c=False)
        solver.add(*self._assumed, self.z3.Not(formula))
        return bool(solver.check() == self.z3.unsat)

    def term(self, x: Scalar) -> Any:
        if isinstance(x, Unknown):
            return x.term
        if isinstance(x, scalars.Surd):
            return self.term(x.factor) * self.applied("sqrt", self.term(x.radicand))
        if isinstance(x, Interval) and x.is_bounded():
            low, high = (self.term(Fraction(*map(int, libmp.to_rational(end)))) for end in x.ends)
            self.assume(low <= (inside := self.new().term), inside <= high)
            return inside
        if kinds.level(x):
            raise Undecided("a value is neither exact nor enclosed")
        return self.z3.Q(x.numerator, x.denominator, _context())

    def applied(self, function: str, x: Any) -> Any:
        x = self.z3.simplify(x, som=True)
        if (key := (function, x.get_id())) not in self._named:
            domain = {"reciprocal": x != 0, "sqrt": x >= 0, "log": x > 0}.get(function)
            if domain is not None and not self.shows(domain):
                raise Undecided("a term may not exist at every value")
            y = self.new().term
            facts = {
                "reciprocal": [x * y == 1],
                "sqrt": [y >= 0, y * y == x],
                "log": [y <= x - 1, x * y >= x - 1],
                "exp": [y > 0, y >= 1 + x, y * (1 - x) <= 1],
            }
            self.assume(*facts[function])
            self._named[key] = x, y  # The argument is kept, so that its number is not used again.
        return self._named[key][1]


class Unknown(Extended):
    __slots__ = ("level", "owner", "term")
    cost = 12

    def __init__(self, term: Any, owner: Unknowns) -> None:
        self.term, self.owner, self.level = term, owner, owner.level

    def plus(self, other: Scalar) -> Unknown:
        return Unknown(self.term + self.owner.term(other), self.owner)

    def times(self, other: Scalar) -> Unknown:
        return Unknown(self.term * self.owner.term(other), self.owner)

    def apply(self, function: str) -> Unknown:
        if function == "abs":
            return Unknown(self.owner.z3.If(self.term >= 0, self.term, -self.term), self.owner)
        return Unknown(self.owner.applied(function, self.term), self.owner)

    def rank(self) -> Unknown:
        """0 where it is 0, and 1 elsewhere."""
        return Unknown(self.owner.z3.If(self.term == 0, self.owner.term(0), self.owner.term(1)), self.owner)

    def sign(self) -> int:
        for sign, formula in ((1, self.term > 0), (-1, self.term < 0), (0, self.term == 0)):
            if self.owner.shows(formula):
                return sign
        raise Undecided("a sign depends on the value of a variable")

    def __float__(self) -> float:
        raise Undecided("a size depends on the value of a variable")
