"""Formulas as plain text, in the notation of a script, so that the text can be pasted into one.

Python computes with literal numbers before rpsym sees them. They are printed bare where the result reads back as the
exact one, and otherwise with number(), as in `number(2)**(1/3)`. A bound index is renamed if its name means two things.
"""

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from fractions import Fraction
from itertools import accumulate, chain, count
from typing import Any, NamedTuple

from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.errors import InputError
from rpsym.terms.functions import VALUE, Function, Value
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.notation import Notation, slopes_in
from rpsym.terms.numbers import exact
from rpsym.terms.opaque import (
    Call,
    Fixed,
    Granted,
    Moments,
    Over,
    Typed,
    as_slope,
    counted,
    filled,
    heading,
    integral_sign,
    spelled,
)
from rpsym.terms.probability import Conditional, Covariance, Independent
from rpsym.terms.ranges import ForAll, Range

_SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5)
_CALLS = {"=": "Eq", "!=": "Ne", "loewner": "Loewner"}
_SIGNS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    n.Mul: (" * ", operator.mul),
    n.MatMul: (" @ ", operator.matmul),
    n.Div: (" / ", operator.truediv),
}
_HIGHEST_POWER = 64
_recorded = ContextVar("recorded", default=False)


@contextmanager
def as_recorded() -> Iterator[None]:
    """Print as version 1 of the certificates does, whose text is compared letter for letter and never pasted."""
    before = _recorded.set(True)
    try:
        yield
    finally:
        _recorded.reset(before)


def text(node: n.Node, with_sign: bool = False) -> str:
    """`with_sign` prints a statement as `a = b` or `a != b`, for a reader."""
    printer = _Printer(node)
    if with_sign and isinstance(node, n.Compare) and node.op != "loewner":
        return f"{printer.text(node.lhs)} {node.op} {printer.text(node.rhs)}"
    return printer.text(node)


class _Text(NamedTuple):
    """`binds` says how tightly. `literal` is what Python makes of it, if that is a number or an index and no term."""

    shown: str
    binds: int = _ATOM
    literal: int | float | n.Index | None = None

    def within(self, level: int) -> str:
        return self.shown if self.binds >= level else f"({self.shown})"


def _folded(operation: Callable[[Any, Any], Any], a: Any, b: Any) -> int | float | None:
    """What Python makes of two literals, if rpsym reads that as the exact result."""
    if operation is operator.pow and (b % 1 or abs(b) > _HIGHEST_POWER):
        return None
    with suppress(ArithmeticError, TypeError, InputError):
        found: int | float = operation(a, b)
        if exact(found) == operation(exact(a), exact(b)):
            return found
    return None


class _Printer:
    def __init__(self, root: n.Node) -> None:
        self._root, self._is_script = root, not _recorded.get()
        self._names: dict[n.Node, str] = {}
        self._sizes: dict[str, n.Dim] = {}

    def text(self, node: object) -> str:
        match node:
            case n.Term():
                return self._term(node).shown
            case n.Compare(op, lhs, rhs) if op == "loewner" or (op in _CALLS and self._is_script):
                return self._call(_CALLS[op], lhs, rhs)
            case n.Compare(op, lhs, rhs):
                left, right = self._term(lhs), self._term(rhs)
                return f"{(left if right.literal is None else self._as_term(left)).shown} {op} {right.shown}"
            case n.Property("exists", n.Expect(body) as mean):
                return self._call("integrable", body, *_over(mean))
            case n.Property(kind, arg):
                return self._call(kind, arg)
            case Fixed(arg, label):
                return f"{self.text(arg)} is fixed under {label or 'the mean'}"
            case Granted(arg, words, others):
                return f"{self.text(arg)} {filled(words, list(map(self.text, others)))}"
            case Typed(before, sign, after, words):
                return f"{before} {sign} {after} {words}".strip()
            case Moments(arg):
                return f"{self.text(arg)} has finite moments"
            case ForAll(variables, statement):
                return self._call("ForAll", _listed(variables), statement)
            case Independent(left_side, right_side):
                return self._call("independent", _listed(left_side), _listed(right_side))
            case n.Index(name) | Function(name):
                return self._names.get(node, name)
            case n.Law("uniform", size):
                return self._call("uniform_index", size)
            case n.Law():
                given = zip(node.__match_args__[1:], node.fields[1:], strict=True)
                return self._call(node.kind, **dict(given))
            case list():
                return f"[{', '.join(map(self.text, node))}]"
            case n.Node():
                raise TypeError(type(node))
        return str(node)

    def _call(self, name: str, /, *arguments: object, **named: object) -> str:
        keywords = (f"{key}={self.text(value)}" for key, value in named.items() if value is not None)
        return f"{name}({', '.join((*map(self.text, arguments), *keywords))})"

    def _as_term(self, part: _Text) -> _Text:
        return _Text(f"number({part.shown})") if self._is_script and part.literal is not None else part

    def _joined(
        self, left: _Text, sign: str, right: _Text, operation: Callable[[Any, Any], Any], *levels: int
    ) -> _Text:
        """`levels` say how tightly the left side has to bind, and the right, and how tightly the whole does."""
        literal = None
        if left.literal is not None and right.literal is not None:
            if isinstance(left.literal, n.Index) or isinstance(right.literal, n.Index):
                left = self._as_term(left) if operation is operator.matmul else left
            elif (literal := _folded(operation, left.literal, right.literal)) is None:
                left = self._as_term(left)
        return _Text(left.within(levels[0]) + sign + right.within(levels[1]), levels[2], literal)

    def _term(self, term: n.Term) -> _Text:
        match term:
            case n.Symbol(name) | n.Defined(name):
                return _Text(self._names.get(term, name) if self._names else name)
            case n.Number(value):
                return self._number(value)
            case n.Ordinal(index):
                return _Text(self.text(index), literal=index)
            case n.Add((first, *rest)):
                total = self._term(first)
                for part in rest:
                    sign, operation = (" - ", operator.sub) if isinstance(part, n.Neg) else (" + ", operator.add)
                    right = self._term(part.arg if isinstance(part, n.Neg) else part)
                    total = self._joined(total, sign, right, operation, _SUM, _PRODUCT, _SUM)
                return total
            case n.Neg(arg):
                inside = self._term(arg)
                binds = min(inside.binds, _SIGN) if inside.binds >= _PRODUCT else _SIGN
                literal = -inside.literal if isinstance(inside.literal, int | float) else None
                return _Text(f"-{inside.within(_PRODUCT)}", binds, literal)
            case n.Mul(left, other) | n.MatMul(left, other) | n.Div(left, other):
                sign, operation = _SIGNS[type(term)]
                return self._joined(self._term(left), sign, self._term(other), operation, _PRODUCT, _SIGN, _PRODUCT)
            case n.Pow(base, exponent):
                return self._joined(self._term(base), "**", self._term(exponent), operator.pow, _ATOM, _ATOM, _POWER)
            case n.Apply("abs", arg):
                inside = self._term(arg)
                literal = abs(inside.literal) if isinstance(inside.literal, int | float) else None
                return _Text(f"abs({inside.shown})", literal=literal)
            case Call():
                shown = spelled(term, self.text)
                return _Text(shown, _SUM if _has_outer_sign(shown) else _ATOM)
        return _Text(self._atom(term))

    def _number(self, value: Fraction) -> _Text:
        top, bottom = (_Text(str(part), literal=part) for part in value.as_integer_ratio())
        return top if value.denominator == 1 else self._joined(top, "/", bottom, operator.truediv, 0, 0, _PRODUCT)

    def _position(self, position: n.Position, size: n.Dim) -> str:
        """An index over another size can be a position only as a number."""
        if isinstance(position, n.Ordinal) and position.index.dim != size:
            return self._as_term(self._term(position)).shown
        return self.text(position)

    @contextmanager
    def _binding(self, variables: tuple[n.Index | n.Symbol, ...], body: n.Term) -> Iterator[None]:
        before = dict(self._names)
        for x in variables if self._is_script else ():
            taken = {self._names.get(y, y.name) for y in (*body.free, *variables) if y != x}
            if isinstance(x, n.Index):
                taken |= {y.name for y in self._root.free if not (isinstance(y, n.Index) and y.dim == x.dim)}
                taken |= {name for name, size in self._sizes.items() if size != x.dim}
            others = chain("ijklm", (f"i{k}" for k in count(2)))
            unused = (name for name in others if name not in taken and all(y.name != name for y in self._root.free))
            self._names[x] = x.name if x.name not in taken else next(unused)
            if isinstance(x, n.Index):
                self._sizes[self._names[x]] = x.dim
        yield
        self._names = before

    def _atom(self, term: n.Term) -> str:
        match term:
            case n.Eye() | n.Zeros() | n.Ones():
                return self._call(type(term).__name__.lower(), *term.fields)
            case n.Unit(position, dim):
                return self._call("unit", self._position(position, dim), *([] if _has_its_size(position) else [dim]))
            case n.Transpose(arg):
                return f"{self._as_term(self._term(arg)).within(_ATOM)}.T"
            case n.Entry(arg, positions):
                sides = arg.shape if positions[1:] or arg.shape[1] == 1 else arg.shape[1:]
                where = ", ".join(map(self._position, positions, sides))
                return f"{self._as_term(self._term(arg)).within(_ATOM)}[{where}]"
            case n.Apply(arg=arg):
                return term.operator.text.format(self.text(arg))
            case n.Sum(body) | n.Entries(body):
                with self._binding(term.bound, body):
                    return self._call("Sum" if isinstance(term, n.Sum) else "entries", body, *term.bound)
            case Range(kind, body, variable, low, high):
                limits = f"{self.text(low)}, {'oo' if high is None else self.text(high)}"
                with self._binding(term.bound, body):
                    return self._call("Sum" if kind == "sum" else "Prod", body, f"({self.text(variable)}, {limits})")
            case n.Pi():
                return "pi"
            case Kron(left, right):
                return self._call("kron", left, right)
            case Selector():
                return self._selector(term)
            case Notation():
                return self._notation(term)
            case Value():
                return self._value(term)
            case Conditional(body, given):
                return self._call("E", body, given=_listed(given))
            case Covariance(left, right, given) if left == right and given:
                return self._call("Var", left, given=_listed(given))
            case Covariance(left, right, given):
                return self._call("Cov", left, right, given=_listed(given))
            case n.Expect(body) | n.Variance(body):
                return self._call("E" if isinstance(term, n.Expect) else "Var", body, *_over(term))
            case n.Grad() if (slope := as_slope(term)) is not None:
                return self.text(slope)
            case n.Grad(body, variable, at):
                return self._call("grad", body, variable, at=None if at == variable else at)
            case n.Minimum(body, variable, constraints, is_point):
                return self._call("argmin" if is_point else "Min", body, variable, subject_to=list(constraints) or None)
            case Over("integral", limits=ends, body=body):
                sign, differentials = integral_sign(term, list(map(self.text, ends)), self.text)
                return f"{sign}[{' d'.join((self.text(body), *differentials))}]"
            case Over(limits=ends, body=body):
                texts = list(map(self.text, ends))
                return counted(term, texts) or f"{heading(term, texts)}[{self.text(body)}]"
        raise TypeError(type(term))

    def _selector(self, term: Selector) -> str:
        """Only a paper can take columns whose number is no size, and a script has no spelling for those."""
        last = sizes.total(term.offset, term.part)
        if not self._is_script or (rest := sizes.difference(term.whole, last)) is None:
            return f"eye({term.whole})[:, {term.offset}:{last}]"
        above, below = ([[n.Zeros(rows, term.part)]] if rows != 0 else [] for rows in (term.offset, rest))
        return self._call("block", [*above, [n.Eye(term.part)], *below])

    def _value(self, value: Value) -> str:
        f = value.function
        own = len(value.args) - len(f.takes)
        places = (self.text(x) if f.over is None else self._position(x, f.over) for x in value.args[:own])
        name = f.name + "".join(f"[{place}]" for place in places)
        return self._call(name + f".{value.part}" * (value.part != VALUE), *value.args[own:]) if f.takes else name

    def _notation(self, term: Notation) -> str:
        match term.kind, term.args:
            case "block", _:
                return self._call("block", list(map(list, term.rows)))
            case "l1" | "sup", (arg,):
                return self._call("norm", arg, 1 if term.kind == "l1" else "oo")
            case "Max", (n.Minimum(n.Neg(body), variable, constraints, is_point),):
                return self._call("argmax" if is_point else "Max", body, variable, subject_to=list(constraints) or None)
            case "jacobian", (table,):
                of, variable, at, is_hessian = slopes_in(table)
                return self._call(
                    "hessian" if is_hessian else "jacobian", of, variable, at=None if at == variable else at
                )
            case "logpdf" | "entropy", (mean, spread, *point):
                return self._call(term.kind, self._call("Normal", mean, spread), *point)
            case "KL", parameters:
                return self._call("KL", self._call("Normal", *parameters[:2]), self._call("Normal", *parameters[2:]))
        return self._call(term.kind, *term.args)


def _has_outer_sign(typed: str) -> bool:
    """Whether a paper's LaTeX, such as 1:k, has a sign that stands in no brackets."""
    typed = re.sub(r"\|.*\||\\l(angle|floor|ceil).*\\r\1", "", typed)
    depths = accumulate((each in "([{") - (each in ")]}") for each in typed)
    places = zip(typed, f" {typed}", depths, strict=False)
    return any(each in "+-,:/<>=" and before not in "_^\\" and not depth for each, before, depth in places)


def _listed(items: tuple[n.Node, ...]) -> object:
    return items[0] if len(items) == 1 else list(items) or None


def _over(mean: n.Expect | n.Variance) -> tuple[object, ...]:
    """The symbols that are integrated, unless it goes without saying that they all are."""
    return (mean.over or ([],)) if mean.named or mean.randoms else ()


def _has_its_size(position: n.Position) -> bool:
    return isinstance(position, n.Index) or (isinstance(position, n.Symbol) and position.is_uniform)
