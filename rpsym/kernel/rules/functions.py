"""Rules for roots, powers, exponentials and logarithms of scalars."""

import math
from collections.abc import Sequence

from rpsym.kernel.inference import Inference, Premise, infer, need, unfold
from rpsym.kernel.normal.normalise import radicand
from rpsym.terms.analysis import sigmoid
from rpsym.terms.build import Eq, Ne, exists, exp, invertible, log
from rpsym.terms.nodes import Add, Apply, Pi, Pow, Term, as_term, is_integer

Powers = Sequence[tuple[Term, int]]


def product(powers: Powers) -> Term:
    return math.prod((base**exponent for base, exponent in powers), start=as_term(1))


def combination(powers: Powers) -> Term:
    return Add((as_term(0), *(exponent * base for base, exponent in powers)))


def _radicand(root: Apply) -> Term:
    need(root.function in ("sqrt", "abs", "norm"), "the term is not a square root")
    return radicand(root)


def root_equations(root: Apply) -> Inference:
    return infer([], Eq(root * root, _radicand(root)), root >= 0)


def root_is(root: Apply, value: Term) -> Inference:
    return unfold([value >= 0, Eq(value * value, _radicand(root))], root, value)


def exp_of_sum(x: Term, parts: Powers) -> Inference:
    return unfold([Eq(x, combination(parts))], exp(x), product([(exp(part), k) for part, k in parts]))


def exp_of_log(x: Term, value: Term) -> Inference:
    return unfold([Eq(x, log(value))], exp(x), value)


def log_is(x: Term, value: Term) -> Inference:
    return unfold([Eq(x, exp(value))], log(x), value)


def exp_positive(x: Term) -> Inference:
    return infer([], exp(x) > 0)


def exp_bounds(x: Term) -> Inference:
    """A Taylor polynomial of odd degree lies below the exponential, at x and at -x."""

    def cubic(t: Term) -> Term:
        return 1 + t + t**2 / 2 + t**3 / 6

    return infer([], exp(x) >= cubic(x), exp(x) * cubic(-x) <= 1)


def log_bounds(x: Term) -> Inference:
    """The two-point Gauss rule and Simpson's rule enclose the integral of 1/t from 1 to x."""
    below = (x - 1) * log(x) * (x**2 + 4 * x + 1) >= 3 * (x - 1) ** 2 * (x + 1)
    return infer([], below, 6 * x * (x + 1) * (x - 1) * log(x) <= (x - 1) ** 2 * (x**2 + 10 * x + 1))


def power_of_positive(power: Pow) -> Inference:
    return unfold([power.base > 0], power, exp(power.exponent * log(power.base)), exists(power))


def power_of_nonnegative(power: Pow) -> Inference:
    return Inference((power.base >= 0, power.exponent > 0), (exists(power), power >= 0), (exists(power),))


def _integer_power_exists(base: Term, exponents: Sequence[Term], natural: bool) -> list[Premise]:
    need(all(map(is_integer, exponents)), "an exponent may not be an integer")
    return (
        [exponent >= 0 for exponent in exponents] if natural else [Ne(base, 0) if base.is_scalar else invertible(base)]
    )


def integer_power(power: Pow, natural: bool) -> Inference:
    """An integer power exists if the exponent is not negative, or else if the base is invertible."""
    premises = _integer_power_exists(power.base, [power.exponent], natural)
    return Inference(tuple(premises), (exists(power),), (exists(power),))


def power_of_sum(power: Pow, first: Term, second: Term, natural: bool) -> Inference:
    premises = [*_integer_power_exists(power.base, [first, second], natural), Eq(power.exponent, first + second)]
    return unfold(premises, power, power.base**first @ power.base**second)


def power_of_product(power: Pow, a: Term, b: Term) -> Inference:
    """Wherever all three powers exist. One factor is a scalar, or the product could not be written."""
    return unfold([Eq(power.base, a * b)], power, a**power.exponent * b**power.exponent)


def power_of_zero(power: Pow) -> Inference:
    """0 ** 0 is 1."""
    return unfold([Eq(power.base, 0), power.exponent > 0], power, as_term(0))


def power_nonzero(power: Pow) -> Inference:
    need(power.is_scalar, "a matrix can be nilpotent")
    return infer([Ne(power.base, 0)], Ne(power, 0))


def intertwined(power: Pow, v: Term, other: Term) -> Inference:
    """If A V = V B, then A^k V = V B^k. So it is for eigenvectors, and for matrices that commute."""
    premises = [*_integer_power_exists(power.base, [power.exponent], True), Eq(power.base @ v, v @ other)]
    return infer(premises, Eq(power @ v, v @ other**power.exponent))


def transposed_power(power: Pow) -> Inference:
    return infer([], Eq(power.base.T**power.exponent, power.T))


def ordered_powers(power: Pow, larger: Term) -> Inference:
    return infer(
        [power.exponent >= 0, power.base >= 0, power.base <= larger], power >= 0, power <= larger**power.exponent
    )


def root_of_degree(base: Term, top: int, bottom: int) -> Inference:
    power = base ** (as_term(top) / bottom)
    return infer([base >= 0], power >= 0, Eq(power**bottom, base**top))


def pi_bounds(pi: Pi) -> Inference:
    return infer([], pi > as_term(333) / 106, pi < as_term(355) / 113)


def logistic(a: Term, b: Term) -> Inference:
    """log(1 + exp(x)) is convex, and its derivative, the sigmoid, has a slope of at most 1/4."""
    gap = log(1 + exp(b)) - log(1 + exp(a)) - sigmoid(a) * (b - a)
    change = sigmoid(b) - sigmoid(a)
    return infer([], gap >= 0, gap <= (b - a) ** 2 / 8, 4 * change**2 <= change * (b - a))


def logistic_in_square(a: Term, b: Term) -> Inference:
    """log(2 cosh(x / 2)) is concave in the square of x, which gives the bound of Jaakkola and Jordan."""
    high, low = (log(1 + exp(x)) - x / 2 for x in (b, a))
    return infer([], high <= low + (sigmoid(a) - as_term(1) / 2) / (2 * a) * (b**2 - a**2))
