"""Formulas as sums and products, whichever way they are bracketed.

`likeness` is the same for two terms that differ only in brackets, in the order of summands and of scalar factors, and
in where their signs and numbers stand. It knows symbols by name. No verdict rests on it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import Call, Over
from rpsym.terms.traversal import constant

_ONE = Fraction(1)
_HIGHEST_POWER = 8


def summands(term: Term) -> list[Term]:
    return [each for part in term.terms for each in summands(part)] if isinstance(term, n.Add) else [term]


def factors(term: Term) -> list[Term]:
    """A scalar such as x'y counts as one factor of a longer product."""
    if not isinstance(term, n.Mul | n.MatMul):
        return [term]
    parts = (term.left, term.right)
    return [each for x in parts for each in ([x] if isinstance(x, n.MatMul) and x.is_scalar else factors(x))]


def signed(term: Term) -> tuple[bool, Term]:
    """Whether a minus sign stands before the term, and the term without it."""
    match term:
        case n.Neg(arg):
            negative, plain = signed(arg)
            return not negative, plain
        case n.Number(value) if value < 0:
            return True, n.Number(-value)
        case n.Mul(left, right) | n.MatMul(left, right) if signed(left)[1] is not left:
            return signed(left)[0], type(term)(signed(left)[1], right)
    return False, term


def product(parts: Sequence[Term]) -> Term:
    """Of no parts it is 1."""

    def times(a: Term, b: Term) -> Term:
        return n.Mul(a, b) if a.is_scalar or b.is_scalar else n.MatMul(a, b)

    return reduce(times, parts) if parts else n.Number(_ONE)


class _Monomial(NamedTuple):
    number: Fraction = _ONE
    scalars: tuple[tuple[str, Fraction], ...] = ()
    matrices: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join([str(self.number), *(f"{x}^{power}" for x, power in self.scalars), *self.matrices])

    def times(self, other: "_Monomial", power: int = 1) -> "_Monomial":
        powers: dict[str, Fraction] = defaultdict(Fraction, self.scalars)
        for x, own in other.scalars:
            powers[x] += own * power
        scalars = tuple(sorted((x, each) for x, each in powers.items() if each))
        return _Monomial(self.number * other.number**power, scalars, self.matrices + other.matrices * power)


def likeness(node: n.Node) -> str:
    return str(_monomial(node)) if isinstance(node, Term) else _spelled(node)


@lru_cache(maxsize=20_000)
def _monomial(term: Term) -> _Monomial:
    match term:
        case n.Number(value):
            return _Monomial(value)
        case n.Zeros():
            return _Monomial(Fraction(0))
        case n.Neg(arg):
            return _Monomial(-_ONE).times(_monomial(arg))
        case n.Mul(left, right) | n.MatMul(left, right):
            found = _monomial(left).times(_monomial(right))
            if term.is_scalar and found.matrices:
                return found._replace(matrices=()).times(_atom(f"[{' '.join(found.matrices)}]", term))
            return found
        case n.Div(top, bottom) if _monomial(bottom).number:
            return _monomial(top).times(_monomial(bottom), -1)
        case n.Pow(n.Apply("sqrt", arg), exponent) if constant(exponent) == 2:
            return _monomial(arg)
        case n.Pow(base, exponent) if (power := constant(exponent)) is not None and abs(power) <= _HIGHEST_POWER:
            if base.is_scalar and power.denominator == 1 and _monomial(base).number:
                return _Monomial().times(_monomial(base), int(power))
            if power == 1:
                return _monomial(base)
            if (function := {-_ONE: "inv", _ONE / 2: "sqrt"}.get(power)) is not None:
                return _atom(f"{function}({likeness(base)})", term)
        case n.Apply(function, arg):
            return _atom(f"{function}({likeness(arg)})", term)
        case n.Transpose(n.Transpose(arg)):
            return _monomial(arg)
        case n.Add():
            return _sum(term)
        case Notation("hadamard"):
            parts = list(map(_monomial, _entrywise(term)))
            scale = reduce(_Monomial.times, (part._replace(matrices=()) for part in parts))
            return scale.times(_atom(f"hadamard{sorted(part.matrices for part in parts)}", term))
    return _atom(_spelled(term), term)


def _entrywise(term: Term) -> list[Term]:
    is_product = isinstance(term, Notation) and term.kind == "hadamard"
    return [each for part in written(term) for each in _entrywise(part)] if is_product else [term]


def _sum(term: Term) -> _Monomial:
    numbers: dict[_Monomial, Fraction] = defaultdict(Fraction)
    for part in map(_monomial, summands(term)):
        numbers[part._replace(number=_ONE)] += part.number
    parts = [part._replace(number=number) for part, number in sorted(numbers.items()) if number]
    if len(parts) < 2:
        return parts[0] if parts else _Monomial(Fraction(0))
    sign = 1 if parts[0].number > 0 else -1
    text = " + ".join(str(part._replace(number=sign * part.number)) for part in parts)
    return _atom(f"({text})", term)._replace(number=Fraction(sign))


def _atom(text: str, term: Term) -> _Monomial:
    return _Monomial(scalars=((text, _ONE),)) if term.is_scalar else _Monomial(matrices=(text,))


def _spelled(value: Any) -> str:
    """Sizes are left out, since two readings of one formula may name them differently."""
    if isinstance(value, n.Declared | n.Defined):
        return value.name
    if isinstance(value, n.Node):
        return f"{type(value).__name__}({', '.join(map(_field, _fields(value)))})"
    return str(value)


def _field(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_field, value))}]"
    return likeness(value) if isinstance(value, n.Node) else str(value)


def _fields(node: n.Node) -> tuple[Any, ...]:
    match node:
        case n.Eye() | n.Ones():
            return ()
        case Call(name, args) | Notation(name, args):
            return name, args
        case n.Expect(body) | n.Variance(body):
            return (body,)
    return node.fields


def written(node: n.Node) -> Iterator[Term]:
    """The terms that stand directly in a formula as it is printed."""
    match node:
        case n.Declared() | n.Defined() | n.Eye() | n.Zeros() | n.Ones():
            return
        case Call(args=parts) | Notation(args=parts):
            yield from parts
        case Over(limits=limits, body=body):
            yield from (*limits, body)
        case n.Expect(body) | n.Variance(body):
            yield body
        case _:
            yield from (part for part in node.children if isinstance(part, Term))


def without(parts: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    """The parts that are left when each of the others has cancelled one that is like it."""
    spare, left = Counter(map(likeness, others)), []
    for part in parts:
        spare[likeness(part)] -= 1
        left += [part] if spare[likeness(part)] < 0 else []
    return left
