"""Equal forms of a term that do not overflow or cancel in floating point, or that spare a large matrix."""

from __future__ import annotations

from collections import Counter
from functools import reduce
from itertools import permutations
from operator import add, mul

from rpsym.code.calls import Reduced, each
from rpsym.code.operators import OPERATORS, signed_logdet
from rpsym.code.structure import is_diagonal, is_semidefinite, opened
from rpsym.terms import nodes as n
from rpsym.terms.analysis import sigmoid, vec
from rpsym.terms.build import diag, exp, inv, log
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import constant

# A higher power of a matrix is found by squaring.
_SPELLED_OUT = 4
_MOST_PAIRED = 12  # summands


def restated(term: Term) -> Term | None:
    """A better form, if one is known."""
    match term:
        case n.Apply("log", arg):
            return _log(arg)
        case n.Add() if term.is_scalar:
            return _difference(term)
        case n.Mul() | n.Div() | n.Pow() if term.is_scalar:
            return _quotient(term)
        case n.Mul(left, right):
            return _inside(*((left, right) if left.is_scalar else (right, left)))
        case n.Div(top, bottom):
            return _inside(1 / bottom, top)
        case n.Pow(base, exponent):
            return _matrix_power(base, exponent)
        case n.MatMul(left, right):
            return _mixed_product(opened(left), opened(right))
        case Kron(left, right) if left.is_scalar or right.is_scalar:
            return left * right
    return None


def _exponent(term: Term) -> Term | None:
    return whole.arg if isinstance(whole := opened(term), n.Apply) and whole.function == "exp" else None


def _negated(term: Term) -> Term:
    match term:
        case n.Neg(arg):
            return arg
        case n.Mul(n.Neg(left), right) | n.MatMul(n.Neg(left), right) | n.Div(n.Neg(left), right):
            return type(term)(left, right)
    return -term


def _beside_one(term: Term) -> Term | None:
    """u, if the term is 1 + u or u + 1."""
    parts = list(whole.terms) if isinstance(whole := opened(term), n.Add) else []
    if len(rest := [part for part in parts if constant(part) != 1]) != len(parts) - 1 or not rest:
        return None
    return reduce(add, rest)


def _logit(term: Term) -> Term | None:
    """u, if the term is sigmoid(u) in any of its usual forms."""
    whole = opened(term)
    if isinstance(whole, n.Add | n.Div) and (better := restated(whole)) is not None:
        whole = better
    return whole.args[0] if isinstance(whole, Notation) and whole.kind == "sigmoid" else None


def _difference(whole: n.Add) -> Term | None:
    """With two summands a and -a q as one product, if 1 - q has a form that keeps its digits."""
    parts = [_tallied(part) for part in whole.terms] if len(whole.terms) <= _MOST_PAIRED else []
    for (j, (sign, own)), (k, (other_sign, other)) in permutations(enumerate(parts), 2):
        if sign != other_sign and len(more := other - own) == 1 and own <= other:
            (((x, side), power),) = more.items()
            if (rest := _complement(x, side * power)) is not None:
                factors = [(y, side * power) for (y, side), power in own.items()]
                product = _multiplied([*_powers(n.as_term(sign)), *factors, *_powers(rest)])
                return reduce(add, [product if at == j else part for at, part in enumerate(whole.terms) if at != k])
    return None


def _tallied(term: Term) -> tuple[int, Counter[tuple[Term, int]]]:
    """The sign of a product, and how often each factor stands above (1) and below (-1)."""
    sign, found = 1, Counter[tuple[Term, int]]()
    for x, k in _powers(term):
        if constant(x) == -1:
            sign *= (-1) ** abs(k)
        else:
            found[x, 1 if k > 0 else -1] += abs(k)
    return sign, found


def _complement(x: Term, power: int) -> Term | None:
    """1 - exp(u), 1 - sigmoid(u) and 1 - tanh(u)**2."""
    if power == 1 and (u := _exponent(x)) is not None:
        return -each("np.expm1({})", u)
    if (u := _logit(x if power == 1 else x**power if power > 0 else 1 / x**-power)) is not None:
        return sigmoid(_negated(u))
    if power == 2 and isinstance(x, Notation) and x.kind == "tanh":
        return 4 * sigmoid(2 * x.args[0]) * sigmoid(-2 * x.args[0])
    return None


def _powers(term: Term, power: int = 1) -> list[tuple[Term, int]]:
    """The factors of a scalar, each with its literal integer power."""
    match opened(term):
        case n.Mul(left, right):
            return _powers(left, power) + _powers(right, power)
        case n.Div(top, bottom):
            return _powers(top, power) + _powers(bottom, -power)
        case n.Pow(base, exponent) if (k := constant(exponent)) and k.denominator == 1:
            return _powers(base, power * int(k))
        case n.Neg(arg) if constant(arg) != 1:
            return [(-n.as_term(1), power), *_powers(arg, power)]
    return [] if constant(term) == 1 else [(term, power)]


def _multiplied(powers: list[tuple[Term, int]]) -> Term:
    top, bottom = ([x if k == sign else x ** abs(k) for x, k in powers if k * sign > 0] for sign in (1, -1))
    is_negative = len([x for x in top if constant(x) == -1]) % 2
    above = reduce(mul, [x for x in top if constant(x) != -1] or [n.as_term(1)])
    whole: Term = above / reduce(mul, bottom) if bottom else above
    return -whole if is_negative else whole


def _of_exponentials(term: Term) -> bool:
    whole = opened(term)
    if isinstance(whole, n.Add):
        return all(_exponent(part) is not None for part in whole.terms)
    return isinstance(whole, n.Sum) and (_exponent(whole.body) is not None or _of_exponentials(whole.body))


def _quotient(term: Term) -> Term | None:
    """With sigmoids for the divisors 1 + exp(u), and one exponential for each ratio of a softmax."""
    powers = _powers(term)
    for place, (x, k) in enumerate(powers):
        rest = _beside_one(x) if k < 0 else None
        if rest is not None and (u := _exponent(rest)) is not None:
            mate = next((j for j, (y, m) in enumerate(powers) if m > 0 and _exponent(y) == u), place)
            both = min(-k, powers[mate][1]) if mate != place else 0
            powers[mate] = powers[mate][0], powers[mate][1] - both
            powers[place : place + 1] = (sigmoid(u), both), (sigmoid(_negated(u)), -k - both)
            return _multiplied(powers)
        for j, (y, m) in enumerate(powers if k < 0 and _of_exponentials(x) else ()):
            if m > 0 and (u := _exponent(y)) is not None:
                both = min(m, -k)
                powers[place], powers[j] = (x, k + both), (y, m - both)
                return _multiplied([*powers, (exp(u - log(x)), both)])
    return None


def _inside(factor: Term, array: Term) -> Term | None:
    """A multiple of a table, if the factor and the entries are better taken together."""
    table = opened(array)
    if isinstance(table, n.Entries) and set(table.over).isdisjoint(factor.indices):
        for x, k in _powers(factor):
            if k < 0 and _of_exponentials(x):
                return n.Entries(factor * table.body, table.over)
    return None


def _log(arg: Term) -> Term | None:
    whole = opened(arg)
    if (u := _exponent(whole)) is not None:
        return u
    if (u := _logit(whole)) is not None:
        return -each("np.logaddexp(0, {})", _negated(u))
    if (rest := _beside_one(whole)) is not None:
        if isinstance(rest, n.Neg) and (u := _exponent(rest.arg)) is not None:
            return each("np.where({0} < -1, np.log1p(-np.exp({0})), np.log(-np.expm1({0})))", u)
        if _exponent(rest) is not None or _of_exponentials(rest):
            return each("np.logaddexp(0, {})", log(rest))
        return each("np.log1p({})", rest)
    if isinstance(whole, n.Add) and _of_exponentials(whole):
        return reduce(lambda a, b: each("np.logaddexp({}, {})", a, b), map(log, whole.terms))
    if isinstance(whole, n.Sum) and _of_exponentials(whole):
        return Reduced("scipy.special.logsumexp", n.Entries(log(whole.body), (whole.index,)))
    return _log_of_product(whole) if _may_overflow(whole) else None


def _may_overflow(term: Term) -> bool:
    """Whether it is a product with a factor whose logarithm can be had without it."""
    for x, _ in _powers(term):
        match opened(x):
            case n.Apply("det" | "exp") | Range("product"):
                return True
            case n.Apply("sqrt" | "abs", arg) | n.Pow(arg) if _may_overflow(arg):
                return True
            case n.Pow(base) if is_semidefinite(base):
                return True
        if _of_exponentials(x) or _logit(x) is not None:
            return True
    return False


def _signed_log(term: Term) -> tuple[list[Term], Term]:
    """The signs whose product is that of a scalar, and the logarithm of its size."""
    powers = _powers(term)
    if len(powers) != 1 or powers[0][1] != 1:
        signs: list[Term] = []
        sizes: list[Term] = []
        for x, k in powers:
            found, size = _signed_log(x)
            signs += found * (k % 2)
            size = size if abs(k) == 1 else abs(k) * size
            sizes.append(size if k > 0 else -size)
        return signs, reduce(add, sizes or [n.as_term(0)])
    match whole := opened(powers[0][0]):
        case n.Apply("det", arg):
            sign, size = signed_logdet(arg)
            return [] if sign is None else [sign], size
        case n.Apply("abs", arg):
            return [], _signed_log(arg)[1]
        case n.Apply("sqrt", arg):
            return [], log(arg) / 2
        case n.Pow(base, exponent) if _may_overflow(base) and (is_semidefinite(base) or constant(exponent)):
            return [], exponent * log(base)
        case n.Pow(base, exponent) if is_semidefinite(base):
            return [], each("scipy.special.xlogy({}, {})", exponent, base)
        case Range("product", body):
            signs, size = _signed_log(body)
            each_sign: list[Term] = [Range("product", sign, *whole.fields[2:]) for sign in signs]
            return each_sign, Range("sum", size, *whole.fields[2:])
    if _exponent(whole) is not None or _logit(whole) is not None or _of_exponentials(whole):
        return [], log(whole)
    if is_semidefinite(whole):
        return [], each("np.log({})", whole)
    return [each("np.sign({})", whole)], each("np.log(np.abs({}))", whole)


def _log_of_product(term: Term) -> Term:
    """The logarithm of the sign adds 0, or makes the result nan where it does not exist."""
    signs, size = _signed_log(term)
    return size + each("np.log({})", reduce(mul, signs)) if signs else size


def _matrix_power(base: Term, exponent: Term) -> Term | None:
    k = constant(exponent)
    if is_diagonal(base):
        return diag(each("np.float_power({}, {})", diag(base), exponent))
    if k is None or abs(k) > _SPELLED_OUT:
        return None
    return reduce(n.MatMul, [base if k > 0 else inv(base)] * abs(int(k))) if k else n.Eye(base.shape[0])


def _mixed_product(left: Term, right: Term) -> Term | None:
    if isinstance(left, n.Apply) and left.function == "inv" and isinstance(inverse := OPERATORS["inv"](left.arg), Kron):
        left = inverse
    if isinstance(left, Kron):
        sides = left.left.shape[1], left.right.shape[1]
        if isinstance(right, Kron) and sides == (right.left.shape[0], right.right.shape[0]):
            return Kron(left.left @ right.left, left.right @ right.right)
        if isinstance(right, Notation) and right.kind == "vec" and sides == right.args[0].shape[::-1]:
            return vec(left.right @ right.args[0] @ left.left.T)
    return None
