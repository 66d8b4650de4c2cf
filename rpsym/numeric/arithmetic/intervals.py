"""Enclosures of real numbers, rounded outwards. They can show a sign, but never an equality."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from mpmath import libmp

from rpsym.numeric.arithmetic.kinds import INTERVAL, SURD, Extended, Scalar, check_domain, level
from rpsym.numeric.arithmetic.limits import Undecided

# Enclosures arise inside Python's operators, where no argument can reach.
_BITS = ContextVar("bits", default=200)
_GUARD_BITS = 40
_ONE = (libmp.fone, libmp.fone)
_INFINITE = (libmp.fninf, libmp.finf, libmp.fnan)


def precision() -> int:
    return _BITS.get()


@contextmanager
def precision_of(bits: int) -> Iterator[None]:
    token = _BITS.set(bits)
    try:
        yield
    finally:
        _BITS.reset(token)


def _ends(x: Scalar) -> Any:
    if isinstance(x, Interval):
        return x.ends
    bits = precision()
    if level(x) == SURD:
        return x.enclosure().ends
    if isinstance(x, int):
        return (libmp.from_int(x),) * 2
    return tuple(libmp.from_rational(x.numerator, x.denominator, bits, way) for way in "fc")


class Interval(Extended):
    __slots__ = ("ends",)
    level = INTERVAL
    cost = 7

    def __init__(self, ends: Any) -> None:
        self.ends = ends

    @staticmethod
    def around(x: Scalar, radius: Scalar = 0) -> Interval:
        centre = Interval(_ends(x))
        return centre.plus(Interval((_ends(-radius)[0], _ends(radius)[1]))) if radius else centre

    @staticmethod
    def between(low: Scalar | None, high: Scalar | None) -> Interval:
        """None leaves an end open."""
        return Interval((libmp.fninf if low is None else _ends(low)[0], libmp.finf if high is None else _ends(high)[1]))

    def plus(self, other: Scalar) -> Interval:
        return Interval(libmp.mpi_add(self.ends, _ends(other), precision()))

    def times(self, other: Scalar) -> Interval:
        return Interval(libmp.mpi_mul(self.ends, _ends(other), precision()))

    def __neg__(self) -> Interval:
        return Interval(libmp.mpi_neg(self.ends))

    def square(self) -> Interval:
        return Interval(libmp.mpi_pow_int(self.ends, 2, precision()))

    def apply(self, function: str) -> Interval:
        if function == "abs":
            return Interval(libmp.mpi_abs(self.ends))
        if function == "exp":
            if any(end not in _INFINITE and abs(libmp.to_float(end)) > 1e15 for end in self.ends):
                raise Undecided("the exponential is too large or too small")
        elif not (function == "sqrt" and self.ends[0] == libmp.fzero):
            check_domain(function, self.sign())
        if function == "reciprocal":
            return Interval(libmp.mpi_div(_ONE, self.ends, precision()))
        if function == "sqrt":
            return Interval(libmp.mpi_sqrt(self.ends, precision()))
        # mpmath rounds an approximation of exp or log, so its ends can miss the value by a last digit, as at 2 ** -71.
        near = getattr(libmp, f"mpi_{function}")(self.ends, precision() + _GUARD_BITS)
        slack = libmp.mpf_shift(libmp.fone, -precision())
        widening = libmp.mpf_sub(libmp.fone, slack), libmp.mpf_add(libmp.fone, slack)
        return Interval(libmp.mpi_mul(near, widening, precision()))

    def signs(self) -> tuple[int, int]:
        return libmp.mpf_sign(self.ends[0]), libmp.mpf_sign(self.ends[1])

    def sign(self) -> int:
        low, high = self.signs()
        if low != high:
            raise Undecided("a quantity is too close to 0 to tell its sign")
        return low

    def may_be(self, x: Scalar) -> bool:
        low, high = (self - x).signs()
        return bool(low <= 0 <= high)

    def middle(self) -> Any:
        """The centre, as mpmath's raw float."""
        return libmp.mpi_mid(self.ends, precision())

    def is_bounded(self) -> bool:
        return not any(end in _INFINITE for end in self.ends)

    def magnitude(self) -> float:
        return max(abs(float(libmp.to_float(end))) for end in self.ends)

    def accurate_to(self, bits: int, size: Scalar = None) -> bool:
        """Whether the width is below 2 ** -bits times `size`, by default its own."""
        width = libmp.mpi_delta(self.ends, 30)
        least = libmp.mpi_abs(_ends(self if size is None else size))[0]
        return bool(libmp.mpf_le(libmp.mpf_shift(width, bits), least))

    def __float__(self) -> float:
        return float(libmp.to_float(self.middle()))

    def __str__(self) -> str:
        if self.ends[0] == libmp.fninf:
            return f"at most {libmp.to_str(self.ends[1], 8)}"
        if self.ends[1] == libmp.finf:
            return f"at least {libmp.to_str(self.ends[0], 8)}"
        if len(set(self.signs())) > 1:
            return "0.0"
        digits = next((digits for digits in (20, 5, 4, 3) if self.accurate_to(digits * 10 // 3)), 2)
        return str(libmp.to_str(self.middle(), digits))


def pi() -> Interval:
    return Interval(tuple(libmp.mpf_pi(precision(), way) for way in "fc"))
