"""A random instance of everything in a link: numbers for its symbols, smooth functions for its opaque calls, and a few
points for each mean and integral. It is quick and rounded, so no proof and no refutation rests on it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Any
from zlib import crc32

import numpy as np

from rpsym.links import arrays, effort
from rpsym.links.arrays import Undefined as Undefined
from rpsym.links.arrays import Value, inverse, one
from rpsym.terms import nodes as n
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import (
    BINOMIAL,
    FACTORIAL,
    GAMMA,
    INTERVAL,
    NORMAL_DENSITY,
    NORMAL_LAW,
    RANGE,
    SLOT,
    Call,
    Over,
    as_slope,
    undotted,
)
from rpsym.terms.sizes import polynomial
from rpsym.terms.traversal import walk

_OF_SYMMETRIC = ("symmetric", "semidefinite", "definite")
_MOST_ENTRIES = 2_500
_POINTS = 3
_FINE = 12
_WHOLES = [2, 3, 4, 5, 6, 7]
_COUNTS = tuple("kmnKLMNT")  # These are seldom below 1, though no one says so.
_STEP = 1e-4
_WORK = 60_000
_ORDER = {"<": -1, "<=": -1, ">": 1, ">=": 1}


@lru_cache(maxsize=20_000)
def _noise(key: str, rows: int, columns: int) -> Value:
    return np.random.default_rng(crc32(key.encode())).uniform(-1, 1, (rows, columns))


@lru_cache(maxsize=4_000)
def _weights(key: str, shape: tuple[int, int], takes: tuple[int, int], is_index: bool) -> tuple[Value, Value]:
    """How much an argument moves each entry of a call's phase, and how its own entries are mixed."""
    return (0.6 + _noise(key, *shape) / 4) * (2.3 if is_index else 1), 1.2 + _noise(f"{key} x", *takes)


def _structured(x: Value, flags: frozenset[str]) -> Value:
    """A matrix with these flags. A square one is kept well away from singular."""
    rows, columns = x.shape
    if "projector" in flags:
        q = np.linalg.qr(x)[0][:, : max(rows - 1, 1)]
        return np.asarray(q @ q.T)
    if "orthonormal" in flags:
        if columns > rows:
            raise Undefined
        return np.linalg.qr(x)[0]
    if rows != columns or rows == 1:
        return np.abs(x) + 0.1 if "nonnegative" in flags else x
    x = x / rows + np.eye(rows) * 1.3
    return np.diag(np.diag(x)) if "diagonal" in flags else (x + x.T) / 2 if "symmetric" in flags else x


class Model:
    """`fixed` atoms do not vary under a mean. Even seeds keep scalars below 1, and odd ones spread them."""

    def __init__(
        self, seed: int, fixed: frozenset[Term] = frozenset(), symmetric: frozenset[str] = frozenset()
    ) -> None:
        self.seed = seed
        self.fixed = fixed
        self.symmetric = symmetric
        self.work = 0
        self.calls: dict[object, Value] = {}
        self._wholes: dict[str, int] = {}
        self._root = _Frame(self, {}, (), None)

    def value(self, term: Term) -> Value:
        self.work = 0
        if (known := self._root.known(term)) is not None:
            return known
        try:
            with np.errstate(all="raise", under="ignore"):
                return self._root.value(term)
        except (ArithmeticError, ValueError, np.linalg.LinAlgError):
            raise Undefined from None

    def gap(self, relation: n.Compare) -> Value:
        """Left minus right, with what is only rounding set to 0."""
        left, right = self.value(relation.lhs), self.value(relation.rhs)
        effort.spend(2)
        gap = left - right
        sizes = _largest(left), _largest(right)
        if not min(sizes) and max(sizes) < 1e-10 and all(map(_may_underflow, relation.children)):
            raise Undefined
        tolerance = 1e-6 if _is_rough(relation) else 1e-10
        allowed, found = tolerance * (max(sizes) if min(sizes) else 1), _largest(gap)
        if allowed < found < 1e-4 * max(sizes):
            # Summands that cancel leave their own rounding.
            summands = (x for side in relation.children if isinstance(side, n.Add) for x in side.terms)
            allowed = 1e-14 * max((_largest(self._root.value(x)) for x in summands), default=0)
        return gap * 0 if found <= allowed else gap

    def equal(self, relation: n.Compare) -> bool:
        return not self.gap(relation).any()

    def holds(self, relation: n.Relation) -> bool:
        if not isinstance(relation, n.Compare):
            raise Undefined
        gap = self.gap(relation)
        if relation.op == "loewner":
            return bool(np.allclose(gap, gap.T) and np.linalg.eigvalsh(gap).max() < 1e-9)
        if relation.op in ("=", "!="):
            return bool(gap.any()) == (relation.op == "!=")
        return bool(gap[0, 0] * _ORDER[relation.op] > 0 or (len(relation.op) == 2 and not gap[0, 0]))

    def size(self, dim: n.Dim) -> int:
        if isinstance(dim, int | n.Symbol):
            return dim if isinstance(dim, int) else self.whole(dim.name)
        return sum(count * math.prod(map(self.size, key)) for key, count in (polynomial(dim) or {}).items())

    def whole(self, name: str) -> int:
        """Whole numbers differ as long as they can, so that no matrix is square by chance."""
        if name not in self._wholes:
            free = [k for k in _WHOLES if k not in self._wholes.values()] or _WHOLES
            self._wholes[name] = free[crc32(f"{name} {self.seed}".encode()) // 7 % len(free)]
        return self._wholes[name]

    def scalar(self, x: float) -> float:
        return math.exp(1.6 * x) if self.seed % 2 else 0.55 + 0.4 * x


def _largest(x: Value) -> float:
    """The size of its largest entry. Most values have only one, and NumPy is slow to find that."""
    return float(abs(x.item()) if x.size == 1 else np.abs(x).max())


def _may_underflow(side: n.Node) -> bool:
    return any(isinstance(part, n.Apply) and part.function == "exp" for part in walk(side))


@lru_cache(maxsize=4_000)
def _is_rough(node: n.Node) -> bool:
    return isinstance(node, n.Grad) or any(map(_is_rough, node.children))


class _Frame:
    """Values for the bound variables, and the draw that each enclosing mean has reached."""

    def __init__(
        self, model: Model, bound: dict[Any, Any], draws: tuple[tuple[str, int], ...], outer: _Frame | None
    ) -> None:
        self._model = model
        self._bound = bound
        self._draws = draws
        self._outer = outer
        self._new = {x for x in bound if outer is None or x not in outer._bound or outer._bound[x] is not bound[x]}
        self._values: dict[Term, Value] = {}
        self._inner: dict[object, _Frame] = {}

    def _with(self, bound: dict[Any, Any], key: object = None) -> _Frame:
        if key is None or key not in self._inner:
            frame = _Frame(self._model, self._bound | bound, self._draws, self)
            return frame if key is None else self._inner.setdefault(key, frame)
        return self._inner[key]

    def _drawing(self, draws: tuple[tuple[str, int], ...]) -> _Frame:
        if draws == self._draws:
            return self
        return self._inner.get(draws) or self._inner.setdefault(draws, _Frame(self._model, self._bound, draws, None))

    def known(self, term: Term) -> Value | None:
        return self._values.get(term)

    def value(self, term: Term) -> Value:
        found = self._values.get(term)
        if found is None:
            if self._outer is not None and term.free_set.isdisjoint(self._new):
                return self._outer.value(term)
            self._model.work += 1
            effort.spend(1)
            if self._model.work > _WORK:
                raise Undefined
            found = self._values[term] = self._work_out(term)
        return found

    def _shape(self, term: Term) -> tuple[int, int]:
        rows, columns = map(self._model.size, term.shape)
        if rows * columns > _MOST_ENTRIES:
            raise Undefined
        return rows, columns

    def _work_out(self, term: Term) -> Value:
        of = self.value
        if self._draws and term in self._model.fixed:
            return self._drawing(()).value(term)
        match term:
            case Call():
                return self._call(term)
            case Over():
                return self._over(term)
            case n.Number(value):
                return one(float(value))
            case n.Symbol():
                return self._symbol(term)
            case n.Add(terms):
                return sum(map(of, terms[1:]), of(terms[0]))
            case n.Neg(arg):
                return -of(arg)
            case n.Mul(left, right):
                return of(left) * of(right)
            case n.MatMul(left, right):
                return of(left) @ of(right)
            case n.Div(top, bottom):
                return of(top) / _nonzero(of(bottom))
            case n.Pow(base, exponent):
                power = float(of(exponent)[0, 0])
                if base.is_scalar:
                    return (_nonzero(of(base)) if power < 0 else of(base)) ** power
                return np.linalg.matrix_power(inverse(of(base)) if power < 0 else of(base), min(abs(round(power)), 50))
            case n.Transpose(arg):
                return of(arg).T
            case n.Pi():
                return one(math.pi)
            case Notation(kind, parts, width) if kind in arrays.NOTATION:
                return arrays.NOTATION[kind](list(map(of, parts)), width)
            case Kron(left, right):
                return np.kron(of(left), of(right)).reshape(self._shape(term)).astype(float)
            case Selector(offset=offset):
                (rows, columns), start = self._shape(term), self._model.size(offset)
                return np.eye(rows)[:, start : start + columns].reshape(rows, columns)
            case n.Abbreviation(body=body):
                return of(body)
            case n.Apply(function, arg):
                return arrays.apply(function, of(arg))
            case n.Eye():
                return np.eye(self._shape(term)[0])
            case n.Zeros() | n.Ones():
                return np.full(self._shape(term), float(isinstance(term, n.Ones)))
            case n.Grad(Call() as call, variable, at) if _is_unknown(term) and not variable.flags:
                return self._slope(call, of(at))
            case n.Grad(body, variable, at):
                return self._gradient(body, variable, of(at))
        return self._indexed(term)

    def _indexed(self, term: Term) -> Value:
        def place(position: n.Position) -> int:
            return (
                position - 1
                if isinstance(position, int)
                else self._bound.get(position, crc32(str(position).encode()) % 2)
            )

        def each(index: n.Index) -> Iterator[_Frame]:
            return (self._with({index: k}, (index, k)) for k in range(self._model.size(index.dim)))

        try:
            match term:
                case n.Entry(arg):
                    return one(self.value(arg)[tuple(map(place, term.row_and_column))])
                case n.Unit(position):
                    return np.eye(self._shape(term)[0])[:, [place(position)]]
                case n.Sum(body, index):
                    return sum((frame.value(body) for frame in each(index)), np.zeros(self._shape(term)))
                case n.Entries(body, (index, *others)):
                    row = n.Entries(body, tuple(others)) if others else body
                    return np.vstack([frame.value(row).T for frame in each(index)])
        except IndexError:
            pass
        raise Undefined

    def _symbol(self, symbol: n.Symbol) -> Value:
        model = self._model
        if symbol in self._bound:
            bound: Value = self._bound[symbol]
            return bound
        if "integer" in symbol.flags:
            return one(model.whole(symbol.name))
        if symbol.name == r"\pi" and symbol.is_scalar:
            return one(math.pi)
        value = self._shaped(symbol, _noise(f"{model.seed} {symbol.name} {self._draws}", *self._shape(symbol)))
        return 1.5 + 3 * value if symbol.is_scalar and symbol.name in _COUNTS else value

    def _shaped(self, atom: n.Symbol | Call, x: Value) -> Value:
        if atom.is_scalar:
            return one(self._model.scalar(x[0, 0]))
        return _structured(x, atom.flags | {"symmetric"} if atom.name in self._model.symmetric else atom.flags)

    def _call(self, call: Call) -> Value:
        if call.name.startswith(_KNOWN) and (known := _known(call, list(map(self.value, call.args)))) is not None:
            return known
        still = self._drawing(())
        points = [still.value(each) for each in call.args]
        if call.name.startswith(r"\dot") and (path := undotted(call)) is not None:
            phases = (self._phases(path, [*points[:-1], points[-1] + step])[0] for step in (_STEP, -_STEP))
            up, down = (self._shaped(path, _wave(each)) for each in phases)
            return (up - down) / (2 * _STEP)
        key = call.name, call.shape, call.flags, self._draws, *(x.tobytes() for x in points)
        if key not in self._model.calls:
            self._model.calls[key] = self._shaped(call, _wave(self._phases(call, points)[0]))
        return self._model.calls[key]

    def _phases(self, call: Call, points: Sequence[Value]) -> tuple[Value, Value]:
        """A call is a wave of its phase. This gives the phase, and for a scalar its slope in the last argument."""
        key, shape = f"{self._model.seed} {call.name}", self._shape(call)
        phase = 3 * _noise(f"{key} {self._draws}", *shape)
        slope = phase
        for at, x in enumerate(points):
            weight, mixture = _weights(f"{key} {at}", shape, x.shape, at < call.indices_count)
            phase = phase + weight * float((np.arcsinh(x) * mixture).sum())
            slope = weight[0, 0] * mixture / np.sqrt(1 + x * x)
        return phase, slope

    def _slope(self, call: Call, point: Value) -> Value:
        """The gradient of an unknown function, by the chain rule, which is quicker than a difference for each entry."""
        phase, slope = self._phases(call, [*map(self._drawing(()).value, call.args[:-1]), point])
        up, down = (self._model.scalar(_wave(phase + step)[0, 0]) for step in (_STEP, -_STEP))
        return slope * (up - down) / (2 * _STEP)

    def _over(self, over: Over) -> Value:
        model, limits = self._model, [self.value(each) for each in over.limits]
        key = f"{model.seed} {over.label}".replace(r"\prod", r"\sum")
        shift = sum(float(np.arcsinh(each).sum()) for each in limits)
        weights = 1 + 0.7 * np.sin(3 * _noise(key, _POINTS, 1)[:, 0] + shift)
        if over.kind == "mean":
            others = [each for each in self._draws if each[0] != over.label]
            frames = [self._drawing(tuple(sorted([*others, (over.label, k)]))) for k in range(_POINTS)]
            weights /= weights.sum()
        elif over.label == INTERVAL and over.variables[0].is_scalar:
            # A derivative in an end needs the true value.
            is_moving = any(x in self._bound and not n.is_integer(end) for end in over.limits for x in end.free)
            nodes, weights = np.polynomial.legendre.leggauss(_FINE if is_moving else _POINTS)
            half = float((limits[1] - limits[0])[0, 0]) / 2
            ends, weights = [float(limits[0][0, 0]) + half * (1 + x) for x in nodes], weights * half
            frames = [self._with({over.variables[0]: one(x)}, (over.variables, x)) for x in ends]
        elif over.label == RANGE:
            low, count = float(limits[0][0, 0]), float((limits[1] - limits[0])[0, 0]) + 1
            # A range that is shorter than empty counts against, so that sums can be split anywhere.
            points = max(int(abs(count)), 1) if count.is_integer() and abs(count) <= 9 else _POINTS
            low += min(count, 0) if count.is_integer() and abs(count) <= 9 else 0
            weights = np.full(points, count / points)
            frames = [self._with({over.variables[0]: one(low + k)}, (over.variables, low + k)) for k in range(points)]
        else:
            frames = [
                self._with(
                    {x: self._point(x, f"{key} {k} {at}") for at, x in enumerate(over.variables)},
                    (over.variables, key, k),
                )
                for k in range(_POINTS)
            ]
        values = np.array([frame.value(over.body) for frame in frames])
        match over.kind:
            case "sup" | "inf":
                return np.asarray(values.max(axis=0) if over.kind == "sup" else values.min(axis=0))
            case "product":
                return np.asarray(np.prod(values ** weights[:, None, None], axis=0))
        return np.tensordot(weights, np.arcsinh(values) if over.kind == "other" else values, 1)

    def _point(self, variable: n.Symbol, key: str) -> Value:
        x = _noise(key, *self._shape(variable))
        return (
            one(_WHOLES[crc32(key.encode()) % len(_WHOLES)])
            if "integer" in variable.flags
            else self._shaped(variable, x)
        )

    def _gradient(self, body: Term, variable: n.Symbol, point: Value) -> Value:
        slope = np.zeros(point.shape)
        for place in np.ndindex(*point.shape):
            step = np.zeros(point.shape)
            step[place] = _STEP
            up, down = (self._with({variable: point + each}).value(body) for each in (step, -step))
            slope[place] = (up - down)[0, 0] / (2 * _STEP)
        if "diagonal" in variable.flags:
            return np.diag(np.diag(slope))
        return (slope + slope.T) / 2 if "symmetric" in variable.flags else slope


_ELEMENTARY = {rf"\{name}({SLOT})": name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_KNOWN = (*_ELEMENTARY, GAMMA, BINOMIAL, NORMAL_DENSITY, NORMAL_LAW, rf"\|{SLOT}", f"({SLOT}")


def _wave(phase: Value) -> Value:
    return np.sin(phase) * 0.8 + np.cos(2.1 * phase) * 0.2


def _is_unknown(gradient: n.Grad) -> bool:
    slope = as_slope(gradient)
    return slope is not None and not slope.name.removeprefix(r"\nabla ").startswith(_KNOWN)


def _known(call: Call, arguments: Sequence[Value]) -> Value | None:
    """Some calls obey laws of their own, so that a link which uses those raises no suspicion."""
    x = arguments[0]
    if call.name in (GAMMA, FACTORIAL, BINOMIAL) and all(each.size == 1 for each in arguments) and call.is_scalar:
        a, b = (float(each[0, 0]) + (call.name != GAMMA) for each in (x, arguments[-1]))
        return one(math.gamma(a) / (math.gamma(b) * math.gamma(a - b + 1) if call.name == BINOMIAL else 1))
    if call.name in (NORMAL_DENSITY, NORMAL_LAW):
        return one((NormalDist().cdf if call.name == NORMAL_LAW else NormalDist().pdf)(float(x[0, 0])))
    if call.name in _ELEMENTARY:
        return np.asarray(getattr(np, _ELEMENTARY[call.name])(x))
    if call.name.startswith(r"\|") and len(arguments) == 1:
        weights = 1 + _noise(call.name, *x.shape) / 2
        return one(
            float(np.linalg.norm(x, 2) if call.name.endswith("{2}") else (np.abs(x * weights) ** 3).sum() ** (1 / 3))
        )
    return x * arguments[1] if "dot" in call.name and len(arguments) == 2 and x.shape == arguments[1].shape else None


def _nonzero(x: Value) -> Value:
    if abs(x[0, 0]) < 1e-11:
        raise Undefined
    return x


def under_roots(*formulas: n.Node) -> frozenset[str]:
    """The names of the square matrices that are symmetric, since they are definite or their roots are taken."""
    roots = [p.arg for p in walk(*formulas) if isinstance(p, n.Apply) and p.operator.domain in _OF_SYMMETRIC]
    roots += [each.arg for each in formulas if isinstance(each, n.Property) and each.kind in ("psd", "pd")]
    turned = {part.arg for part in walk(*roots) if isinstance(part, n.Transpose)}
    return frozenset(x.name for x in walk(*roots) if isinstance(x, n.Symbol | Call) and x.is_square and x not in turned)


class Models:
    """The instances of one link. They are kept, so that a term's value is worked out once."""

    def __init__(self, symmetric: frozenset[str] = frozenset()) -> None:
        self._symmetric = symmetric
        self._models: dict[tuple[int, frozenset[Term]], Model] = {}

    def get(self, seed: int, fixed: frozenset[Term] = frozenset()) -> Model:
        if (seed, fixed) not in self._models:
            self._models[seed, fixed] = Model(seed, fixed, self._symmetric)
        return self._models[seed, fixed]

    def defining(self, relation: n.Compare, fixed: frozenset[Term] = frozenset(), tries: int = 16) -> Iterator[Model]:
        """The instances in which both sides have a value."""
        for seed in range(tries):
            model = self.get(seed, fixed)
            try:
                model.gap(relation)
            except Undefined:
                if model.work > _WORK:
                    return
                continue
            yield model

    def is_identity(self, relation: n.Compare, fixed: frozenset[Term] = frozenset(), tries: int = 16) -> bool | None:
        """Whether the sides agree in three instances, or None if they never have a value."""
        count = 0
        for model in self.defining(relation, fixed, tries):
            if not model.equal(relation):
                return False
            if (count := count + 1) == 3:
                break
        return bool(count) or None
