"""Products of scalars, as they are written: one root, one exponential, and each difference the right way round."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from rpsym.search.notation.polynomials import length, signed_sum, times
from rpsym.search.notation.words import total
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term, as_term
from rpsym.terms.notation import Notation
from rpsym.terms.traversal import constant

_ONE = as_term(1)
_HALF = Fraction(1, 2)
Simplify = Callable[[Term], Term]


@dataclass
class Product:
    """A number times powers. A base may come twice."""

    number: Fraction = Fraction(1)
    powers: list[tuple[Term, Fraction]] = field(default_factory=list)

    @staticmethod
    def of(term: Term) -> Product:
        found = Product()
        found._take(term, 1)
        return found

    def _take(self, term: Term, k: int) -> None:
        match term:
            case n.Number(value) if value:
                self.number *= value**k
            case n.Neg(arg):
                self.number *= (-1) ** abs(k)
                self._take(arg, k)
            case n.Mul(left, right) | n.Div(left, right):
                self._take(left, k)
                self._take(right, k if isinstance(term, n.Mul) else -k)
            case n.Pow(base, exponent) if (whole := constant(exponent)) and whole.denominator == 1:
                self._take(base, k * int(whole))
            case n.Apply("sqrt", arg):
                self.powers.append((arg, k * _HALF))
            case _:
                self.powers.append((term, Fraction(k)))

    def term(self) -> Term:
        roots = [(base, Fraction(1 if k > 0 else -1)) for base, k in self.powers if k.denominator == 2]
        powers = [(base, int(k)) for base, k in self.powers]
        if roots:
            side = 1 if any(k > 0 for _, k in roots) else -1
            powers.append((n.Apply("sqrt", Product(Fraction(1), [(x, k * side) for x, k in roots]).term()), side))
        top, bottom = (
            times(as_term(abs(number)), [x if k * side == 1 else x ** (k * side) for x, k in powers if k * side > 0])
            for number, side in ((self.number.numerator, 1), (self.number.denominator, -1))
        )
        whole = top if bottom == _ONE else n.Div(top, bottom)
        return whole if self.number > 0 else n.Neg(whole)


def split(term: Term, *variables: n.Node) -> tuple[Term, Term]:
    """The scalar factor that has none of the variables, and the rest."""
    scalars, rest = [_ONE], term
    while not rest.is_scalar and (isinstance(rest, n.Neg) or (isinstance(rest, n.Mul) and rest.left.is_scalar)):
        scalars.append(-_ONE if isinstance(rest, n.Neg) else rest.left)
        rest = rest.arg if isinstance(rest, n.Neg) else rest.right
    found = Product.of(times(_ONE, [*scalars, *[rest] * rest.is_scalar]))
    varies = [power for power in found.powers if set(variables) & set(power[0].free)]
    outside = Product(found.number, [power for power in found.powers if power not in varies])
    return outside.term(), times(Product(Fraction(1), varies).term(), [rest] * (not rest.is_scalar))


def negated(term: Term) -> Term:
    if isinstance(term, n.Add):
        return signed_sum([negated(part) for part in term.terms], term.shape)
    return term.arg if isinstance(term, n.Neg) else n.Neg(term)


def merged(term: Term, simplify: Simplify) -> Term:
    """A scalar with the powers of each base together, and so its roots, its exponentials and its logarithms."""
    if isinstance(term, n.Add):
        return min((term, *_with_one_logarithm(term, simplify), *_complement(term)), key=length)
    found, exponents = Product.of(term), dict[Term, Fraction]()
    for base, k in found.powers:
        if isinstance(base, n.Number) and k == _HALF and found.number.denominator % base.value == 0:
            found.number, k = found.number * base.value, -k
        exponents[base] = exponents.get(base, Fraction(0)) + k
    arguments = [k * base.arg for base, k in exponents.items() if isinstance(base, n.Apply) and base.function == "exp"]
    powers = {x: k for x, k in exponents.items() if k and not (isinstance(x, n.Apply) and x.function == "exp")}
    powers |= dict.fromkeys(_exponentials(simplify(total(arguments)), simplify) if arguments else (), Fraction(1))
    for power in [x for x, k in powers.items() if isinstance(x, n.Pow) and k == 1]:
        if powers.get(power.base, _HALF).denominator == 1:
            powers[power.base ** simplify(power.exponent + powers.pop(power.base))] = powers.pop(power)
    together = Product(found.number, list(powers.items()))
    if dict(found.powers) == powers and len(found.powers) == len(powers):
        has_sign = isinstance(term, n.Mul) and isinstance(term.right, n.Neg)
        is_untidy = has_sign or any(k.denominator == 2 for k in powers.values())
        return min((together.term(), term)[:: 1 if has_sign else -1], key=length) if is_untidy else term
    return together.term()


def _multiple_of_logarithm(term: Term) -> tuple[Product, Term] | None:
    found = Product.of(term)
    logs = [(x, k) for x, k in found.powers if isinstance(x, n.Apply) and x.function == "log" and k == 1]
    rest = Product(found.number, [power for power in found.powers if power not in logs])
    return (rest, logs[0][0].arg) if len(logs) == 1 else None


def _exponentials(exponent: Term, simplify: Simplify) -> Iterator[Term]:
    """The factors of exp(exponent), of which exp(T log(a)) is a**T."""
    rest = []
    for part in exponent.terms if isinstance(exponent, n.Add) else (exponent,):
        if found := _multiple_of_logarithm(part):
            yield found[1] ** simplify(found[0].term())
        else:
            rest.append(part)
    if rest and rest != [as_term(0)]:
        yield n.Apply("exp", signed_sum(rest))


def _with_one_logarithm(term: n.Add, simplify: Simplify) -> Iterator[Term]:
    logs = {k: found for k, part in enumerate(term.terms) if (found := _multiple_of_logarithm(part))}
    for first, (scale, _) in list(logs.items())[:1]:
        alike = {
            k: each
            for k, each in logs.items()
            if (each[0].powers, abs(each[0].number)) == (scale.powers, abs(scale.number))
        }
        if len(alike) > 1:
            sign = 1 if any(each.number > 0 for each, _ in alike.values()) else -1
            inside = Product(Fraction(1), [(x, sign * each.number / abs(each.number)) for each, x in alike.values()])
            log = n.Apply("log", simplify(inside.term()))
            whole = Product(sign * abs(scale.number), [*scale.powers, (log, Fraction(1))]).term()
            yield signed_sum(
                [whole if k == first else x for k, x in enumerate(term.terms) if k == first or k not in alike]
            )


def _complement(term: n.Add) -> Iterator[Term]:
    """a - a sigmoid(z) loses every digit at a large z, and a sigmoid(-z) loses none."""
    parts = list(map(Product.of, term.terms))
    for k, part in enumerate(parts):
        for x, _ in part.powers:
            if isinstance(x, Notation) and x.kind == "sigmoid":
                own = {y: rest for y, power in part.powers if (rest := power - (y == x))}
                for j in (j for j, a in enumerate(parts) if a.number == -part.number and dict(a.powers) == own):
                    opposite = Notation("sigmoid", (_opposite(x.args[0]),))
                    whole = Product(parts[j].number, [*parts[j].powers, (opposite, Fraction(1))]).term()
                    yield signed_sum([whole if at == j else each for at, each in enumerate(term.terms) if at != k])


def _opposite(scalar: Term) -> Term:
    found = Product.of(scalar)
    return negated(scalar) if isinstance(scalar, n.Add) else Product(-found.number, found.powers).term()


def is_difference(term: Term) -> bool:
    return isinstance(term, n.Add) and len({isinstance(part, n.Neg) for part in term.terms}) == 2


def oriented(term: Term, liking: Callable[[Term], int]) -> Term:
    """A product with some of its differences turned round.

    The liking for a difference is 2 if it is positive and 1 if it is the usual way round. Its opposite has the
    negative. Only a known sign is worth a minus in front, or a change to a square.
    """
    found = Product.of(term)
    likings = {k: liking(x) for k, (x, power) in enumerate(found.powers) if is_difference(x) and power.denominator == 1}
    turned = {k for k, like in likings.items() if like < (0 if found.powers[k][1] % 2 else -1)}
    odd = sorted((k for k in likings if found.powers[k][1] % 2), key=lambda k: abs(likings[k]))
    if turned and odd and abs(likings[odd[0]]) < 2 and found.number * (-1) ** len(turned.intersection(odd)) < 0:
        turned ^= {odd[0]}
    powers = [(negated(x) if k in turned else x, power) for k, (x, power) in enumerate(found.powers)]
    return Product(found.number * (-1) ** len(turned.intersection(odd)), powers).term() if turned else term
