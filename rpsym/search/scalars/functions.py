"""Bring roots, exponentials, logarithms and powers to a standard form, by splitting their arguments."""

import math
from collections.abc import Iterator
from fractions import Fraction

from rpsym.kernel.normal.normalise import radicand
from rpsym.kernel.normal.scalars import Scalar
from rpsym.kernel.rules import functions
from rpsym.library import lemmas
from rpsym.search.matrices import rewriting
from rpsym.search.notation.polynomials import factorised
from rpsym.search.notation.words import product
from rpsym.search.state import QUICK, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import sqrt
from rpsym.terms.nodes import Term, as_term
from rpsym.terms.traversal import constant, unfolded, walk

_LARGEST_PRIME = 1000
_LARGEST_MULTIPLE = 24


def _primes(number: Fraction) -> list[tuple[Term, int]]:
    from sympy.ntheory import factorint

    above, below = (factorint(part, limit=_LARGEST_PRIME) for part in (abs(number.numerator), number.denominator))
    return [(as_term(int(p)), sign * int(k)) for sign, part in ((1, above), (-1, below)) for p, k in part.items()]


def _signed(search: Search, factor: Scalar, strict: bool) -> Term | None:
    """The factor or its negative, whichever can be shown nonnegative or positive."""
    for effort in (QUICK, search.effort):
        for term in map(search.reader.scalar, (factor, -factor)):
            if search.shows(term > 0 if strict else term >= 0, effort):
                return term
    return None


def simplify_root(search: Search, root: n.Apply) -> bool:
    square = search.value(radicand(root))
    if not square:
        return search.apply(functions.root_is, root, as_term(0))
    unit, factors = factorised(square)
    bases, sign, rest = _primes(unit), 1 if unit > 0 else -1, []
    for factor, exponent in factors:
        whole = len(factors) == 1 and exponent == 1 and abs(unit) == 1
        if whole:
            return False
        if (base := _signed(search, factor, strict=False)) is not None:
            bases.append((base, exponent))
            sign *= -1 if exponent % 2 and search.value(base) - factor else 1
        elif exponent % 2 == 0:
            bases.append((abs(search.reader.scalar(factor)), exponent))
        else:
            rest.append(search.reader.scalar(factor) ** exponent)
    if rest:
        bases.append((sign * product(rest), 1))
    value = product(
        [as_term(1), *(base ** (k // 2) * sqrt(base) ** (k % 2) if k % 2 else base ** (k // 2) for base, k in bases)]
    )
    inner = [radicand(call) for base, k in bases for call in calls([sqrt(base) if k % 2 else base], "sqrt", "abs")]
    return not any(search.same(part, radicand(root)) for part in inner) and search.apply(functions.root_is, root, value)


def explain_root(search: Search, root: n.Apply) -> None:
    for square in search.conclude(functions.root_equations, root)[:1]:
        equation = search.theory.equation(square)
        form, value = search.theory.equations[equation], search.value(root)
        if form.ports or len(value) != 1 or len(value.generators) != 1:
            rewriting.orient(search, equation)
        elif form:
            atom = search.algebra.atoms[value.generators[0]].diagram
            search.theory.eliminate(equation, atom, 2, search.reader.scalar(form.scalar.denominator))


def hidden_kinks(search: Search, goal: n.Relation) -> list[Term]:
    """The scalars whose absolute values are left in a goal that arithmetic alone could not settle."""
    attained = isinstance(goal, n.Property) and isinstance(goal.arg, n.Minimum)
    letters = search.letters_of(goal) if isinstance(goal, n.Compare) else search.subjects[: int(attained)]
    kinks = [call.arg for call in calls(list(walk(*letters)), "abs") if not (call.indices or call.randoms)]
    return [
        x for x in kinks if set(x.free) <= set(goal.free) and not any(search.shows(c, QUICK) for c in (x >= 0, x < 0))
    ]


def _pieces(search: Search, value: Scalar) -> list[tuple[Term, int]]:
    """Terms and integers such that the value is the sum of their products."""
    pieces = []
    for monomial, number in value.terms:
        count = number.numerator if abs(number.numerator) <= _LARGEST_MULTIPLE else 1 if number > 0 else -1
        pieces.append((search.reader.scalar(Scalar.polynomial([(monomial, number / count)]).over(value)), count))
    return pieces


def simplify_exp(search: Search, x: Term) -> bool:
    value = search.value(x)
    pieces = _pieces(search, value)
    if len(pieces) != 1 or pieces[0][1] != 1:
        return search.apply(functions.exp_of_sum, x, pieces)
    for k, root in ((1, lambda y: y), (2, sqrt)):
        for call in calls([unfolded(search.tidied(k * x))], "log"):
            return search.apply(functions.exp_of_log, x, root(call.arg))
    return any(search.apply(functions.exp_of_sum, x, [(other, k)]) for other, k in _multiples(search, x, of_known=True))


def _multiples(search: Search, x: Term, of_known: bool) -> Iterator[tuple[Term, int]]:
    """The arguments y of exponentials met so far, and k, such that x = k y, or else y = k x."""
    for known in calls(search.terms_of(), "exp"):
        a, b = (x, known.arg) if of_known else (known.arg, x)
        ratio = (search.value(a) * search.value(b).inverse()).constant if search.value(b) else None
        if ratio is not None and ratio.denominator == 1 and 1 < ratio <= _LARGEST_MULTIPLE:
            yield known.arg, int(ratio)


def explain_exp(search: Search, x: Term) -> None:
    for _, k in list(_multiples(search, x, of_known=False)):
        for equation in search.conclude(lemmas.exp_of_multiple, x, k):
            rewriting.adopt(search, equation)
            search.scalar_facts.append(equation)


def simplify_log(search: Search, x: Term) -> bool:
    unit, factors = factorised(search.value(x))
    parts, rest = _primes(unit), []
    for factor, exponent in factors:
        if (base := _signed(search, factor, strict=True)) is not None:
            parts.append((base, exponent))
        elif exponent % 2 == 0:
            parts.append((abs(search.reader.scalar(factor)), exponent))
        else:
            rest.append((search.reader.scalar(factor), exponent))
    if rest:
        known = math.prod((base**k for base, k in parts), start=as_term(1))
        parts.append((search.tidied(x / known), 1))
    if len(parts) != 1 or parts[0][1] != 1:
        return search.apply(lemmas.log_of_product, x, parts)
    match unfolded(parts[0][0]):
        case n.Apply("exp", arg):
            return search.apply(functions.log_is, x, arg)
        case n.Apply("sqrt" | "abs" | "norm") as root if not calls([root], "abs"):
            return search.apply(lemmas.log_of_root, x, radicand(root))
    return False


def power_attempts(search: Search, power: n.Pow) -> Iterator[object]:
    """Ways to show that a power with a symbolic exponent exists."""
    yield power.base.is_scalar and search.apply(functions.power_of_positive, power)
    yield search.apply(functions.integer_power, power, True) or search.apply(functions.integer_power, power, False)
    yield power.base.is_scalar and search.apply(functions.power_of_nonnegative, power)


def simplify_power(search: Search, power: n.Pow) -> bool:
    base, exponent = power.base, power.exponent
    if base.is_scalar and search.apply(functions.power_of_positive, power):
        return True
    if not n.is_integer(exponent):
        return False
    value = search.value(exponent)
    if len(value) > 1 or value.constant is not None or value.terms[0][1] > 1:
        monomial, number = value.terms[-1] if value else ((), Fraction(0))
        first = search.reader.scalar(
            Scalar.polynomial([(monomial, 1 if monomial and number > 1 else number)] if number else [])
        )
        second = search.tidied(exponent - first)
        if any(search.apply(functions.power_of_sum, power, first, second, natural) for natural in (True, False)):
            return True
    if base.is_scalar and not search.value(base):
        search.split_on(exponent)
        return search.apply(functions.power_of_zero, power)
    if base.is_scalar and search.shows(base >= 0):
        search.split_on(base)
        return False
    unit, factors = factorised(search.value(base)) if base.is_scalar else (Fraction(1), [])
    if factors and (unit != 1 or len(factors) > 1 or factors[0][1] > 1) and factors[0][1] > 0:
        first = search.reader.scalar(factors[0][0])
        rest = search.reader.scalar(search.value(base) * factors[0][0].inverse())
        return search.apply(functions.power_of_product, power, first, rest)
    return False


def explain_power(search: Search, power: n.Pow) -> None:
    if (value := constant(power.exponent)) is not None and max(abs(value.numerator), value.denominator) <= 6:
        search.scalar_facts.extend(
            search.conclude(functions.root_of_degree, power.base, value.numerator, value.denominator)
        )
