"""Python expressions as a graph in which equal parts are one object.

An expression is a template with a slot for each part. Templates are written in this package and hold no text of the
user's: a name is a `Variable`, which is spelled only when the source is written.
"""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from string import Formatter
from typing import NamedTuple
from weakref import WeakValueDictionary

_SHORT = 10**15


class Variable(NamedTuple):
    """An argument, a size or the counter of a loop. `owner` tells two of one name apart."""

    name: str
    owner: Hashable
    is_plain: bool = False
    counts_a_loop: bool = False


class Block(NamedTuple):
    """A result that is updated inside a `for` or an `if`. Its parts are a start, a condition or range, and a body."""

    name: str
    head: str
    update: str
    counter: Variable | None = None


class Shift(NamedTuple):
    """A matrix with something added to its diagonal. Those two are its parts."""

    name: str = "shifted"


Form = str | Variable | Block | Shift


class Code:
    """Build one with `code`. It is plain if its value is a Python number, whose powers may overflow or be complex."""

    def __init__(self, form: Form, parts: tuple[Code, ...]) -> None:
        self.form, self.parts = form, parts
        self.counters: frozenset[Variable] = frozenset().union(*(part.counters for part in parts))
        self.is_plain: bool = isinstance(form, Block) and not parts[0].parts
        if isinstance(form, str):
            arithmetic = not re.search(r"[a-df-z]|\[", form.replace("np.pi", ""))
            self.is_plain = form.startswith(("len(", "int(", "{}.shape")) or (
                arithmetic and all(x.is_plain for x in parts)
            )
        elif isinstance(form, Variable):
            self.is_plain, self.counters = form.is_plain, frozenset([form] * form.counts_a_loop)
        elif isinstance(form, Block):
            self.counters -= {form.counter}

    @property
    def mentions(self) -> list[Code]:
        """Its parts, each as often as it is written."""
        if not isinstance(self.form, str):
            return list(self.parts)
        slots = [slot for _, slot, _, _ in Formatter().parse(self.form) if slot is not None]
        return [self.parts[int(slot) if slot else k] for k, slot in enumerate(slots)]


_MADE: WeakValueDictionary[tuple[Form, tuple[Code, ...]], Code] = WeakValueDictionary()


def code(form: Form, *parts: Code) -> Code:
    return _MADE.setdefault((form, parts), Code(form, parts))


ZERO, ONE = code("0"), code("1")


def literal(value: Fraction | int) -> Code:
    top, bottom = value.numerator, value.denominator
    if top < 0:
        return code("-{}", literal(-value))
    if bottom == 1 and top < _SHORT:
        return code(str(top))
    rounded = math.inf if value > sys.float_info.max else float(value)
    if max(top, bottom) < _SHORT and Fraction(repr(rounded)) != value:
        return code("{} / {}", literal(top), literal(bottom))
    return code("np.inf" if math.isinf(rounded) else repr(rounded))


def plus(x: Code, k: int) -> Code:
    if k and isinstance(x.form, str) and x.form.isdigit():
        return literal(int(x.form) + k)
    return code("{} + {}" if k > 0 else "{} - {}", x, literal(abs(k))) if k else x


def listed(parts: Iterable[Code], brackets: str = "[]") -> Code:
    parts = tuple(parts)
    return code(brackets[0] + ", ".join(["{}"] * len(parts)) + brackets[1], *parts)


def in_order(root: Code, inside: Callable[[Code], Iterable[Code]] = lambda x: x.parts) -> Iterator[Code]:
    """Each distinct expression, after those inside it. A long sum is too deep for recursion."""
    seen, path = {root}, [(root, iter(inside(root)))]
    while path:
        if (part := next((x for x in path[-1][1] if x not in seen), None)) is None:
            yield path.pop()[0]
        else:
            seen.add(part)
            path.append((part, iter(inside(part))))
