"""Guess an F with F(t + 1) - F(t) equal to a given term, or near it. The kernel checks each guess."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

from rpsym.search.notation.words import product, total
from rpsym.terms import nodes as n
from rpsym.terms.build import exp, log, sqrt
from rpsym.terms.nodes import Symbol, Term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, unfolded

_LARGEST = 60  # parts of a term
_HIGHEST_DEGREE = 6


class _Otherwise(Exception):
    """The term is of another kind."""


class _Conversion:
    """A term as a polynomial in geometric factors, whose coefficients are rational in t."""

    def __init__(self, t: Symbol) -> None:
        import sympy

        self.sympy, self._t, self.t = sympy, t, sympy.Symbol("t")
        self.terms: dict[Any, Term] = {self.t: t}
        self.ratios: dict[Any, Any] = {}

    def _named(self, term: Term) -> Any:
        name = next((name for name, known in self.terms.items() if known == term), None)
        self.terms[name := name or self.sympy.Symbol(f"c{len(self.terms)}")] = term
        return name

    def _slope(self, exponent: Term) -> Any:
        slope = self.exported(exponent).diff(self.t)
        if slope.has(self.t, *self.ratios):
            raise _Otherwise
        return slope

    def exported(self, term: Term) -> Any:
        term = unfolded(term)
        if (value := constant(term)) is not None:
            return self.sympy.Rational(value.numerator, value.denominator)
        match term:
            case n.Add(terms):
                return sum(map(self.exported, terms))
            case n.Neg(arg):
                return -self.exported(arg)
            case n.Mul(left, right) | n.MatMul(left, right) if left.is_scalar and right.is_scalar:
                return self.exported(left) * self.exported(right)
            case n.Div(top, bottom):
                return self.exported(top) / self.exported(bottom)
            case n.Pow(base, exponent) if (k := constant(exponent)) is not None and k in range(-4, _HIGHEST_DEGREE):
                return self.exported(base) ** int(k)
            case _ if term == self._t or self._t not in term.free:
                return self._named(term)
            case n.Pow(base, exponent) if self._t not in base.free and (slope := self._slope(exponent)).is_Integer:
                self.ratios[self._named(term)] = self.exported(base) ** slope
            case n.Pow(base, exponent) if self._t not in base.free:
                self.ratios[self._named(term)] = self._named(base ** self.imported(self._slope(exponent)))
            case n.Apply("exp", arg):
                self.ratios[self._named(term)] = self._named(exp(self.imported(self._slope(arg))))
            case n.Apply("sqrt", n.Pow() as power) if (name := self.exported(power)) in self.ratios:
                self.ratios[self._named(term)] = self._named(sqrt(self.imported(self.ratios[name])))
            case _:
                raise _Otherwise
        return self._named(term)

    def imported(self, x: Any) -> Term:
        if x.is_Rational:
            return n.as_term(x)
        if x.is_Add or x.is_Mul:
            parts = list(map(self.imported, x.args))
            return total(parts) if x.is_Add else product(parts)
        if x.is_Pow and x.exp.is_Integer:
            return self.imported(x.base) ** int(x.exp) if x.exp > 0 else 1 / self.imported(x.base) ** int(-x.exp)
        if x not in self.terms:
            raise _Otherwise
        return self.terms[x]


@lru_cache(maxsize=256)
def antidifference(body: Term, t: Symbol) -> Term | None:
    """By Gosper's algorithm, for sums of rational functions times geometric factors."""
    if body.node_count > _LARGEST or not body.is_scalar:
        return None
    from sympy.concrete.gosper import gosper_term

    try:
        conversion = _Conversion(t)
        sympy, x = conversion.sympy, conversion.t
        whole = conversion.exported(body)
        names = list(conversion.ratios)
        groups: dict[Any, Any] = {}
        for summand in sympy.Add.make_args(whole.expand()) if names else [whole]:
            rational, geometric = (
                sympy.factor(summand).as_independent(*names, as_Add=False) if names else (summand, sympy.S.One)
            )
            groups[geometric] = groups.get(geometric, 0) + rational
        found = []
        for geometric, rational in groups.items():
            ratio = sympy.cancel(geometric.xreplace(conversion.ratios))
            r = ratio if ratio.is_Rational else sympy.Symbol("r")
            if geometric.has(sympy.Add) or (factor := gosper_term(sympy.cancel(rational) * r**x, x)) is None:
                return None
            factor = sympy.factor((factor * rational).xreplace({r: ratio} if r.is_Symbol else {}))
            found.append(conversion.imported(factor) * conversion.imported(geometric))
    except (_Otherwise, ArithmeticError, sympy.PolynomialError):
        return None
    return total(found)


def antiderivative(body: Term, t: Symbol) -> Term | None:
    """Of c (a t + b)^p, which bounds its sum on either side."""
    try:
        weight, base, power = _as_power(unfolded(body), t)
    except _Otherwise:
        return None
    if base is None:
        return None
    slope = substitute(base, {t: n.as_term(1)}) - substitute(base, {t: n.as_term(0)})
    return weight / slope * (log(base) if power == -1 else base ** (power + 1) / (power + 1))


def _as_power(term: Term, t: Symbol) -> tuple[Term, Term | None, Fraction]:
    if t not in term.free:
        return term, None, Fraction(0)
    match term:
        case n.Mul(left, right) | n.MatMul(left, right) | n.Div(left, right):
            (a, first, p), (b, second, q) = _as_power(left, t), _as_power(right, t)
            if first is not None and second is not None and first != second:
                raise _Otherwise
            base = second if first is None else first
            return (a / b, base, p - q) if isinstance(term, n.Div) else (a * b, base, p + q)
        case n.Apply("sqrt", arg):
            weight, base, p = _as_power(arg, t)
            return sqrt(weight), base, p / 2
        case n.Pow(arg, exponent) if (k := constant(exponent)) is not None:
            weight, base, p = _as_power(arg, t)
            return weight**exponent, base, p * k
        case n.Add() | n.Symbol():
            return n.as_term(1), term, Fraction(1)
    raise _Otherwise
