"""Instances that meet the hypotheses: draw freely, then mend one broken hypothesis at a time.

Chance never meets an equation, so mending solves for a symbol in which it is affine, rescales one in which it is
quadratic, or redraws one in a form that the equation suggests. A bound on a distance is met by moving one end towards
the other, and a definite block matrix by cutting up one that is drawn. The result is checked afresh.
"""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from itertools import chain, islice
from random import Random

from rpsym.numeric.arithmetic import kinds, matrices, scalars, spaces
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Exhausted, NoValue, Undecided, Work
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import Polynomial, terms_of
from rpsym.numeric.evaluate.minima import quadratic
from rpsym.numeric.evaluate.minima.minimum import residuals, sign_residuals
from rpsym.numeric.evaluate.problem import Instance, Problem
from rpsym.numeric.evaluate.scope import Scope
from rpsym.numeric.groups import choices
from rpsym.numeric.hunt.draws import SPECIAL, Drawer
from rpsym.numeric.hunt.matching import matched, under_norms
from rpsym.terms import nodes as n
from rpsym.terms.notation import Notation
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import unfolded, walk

Sizes = dict[n.Symbol, Matrix]
MAX_MENDS = 14
_RIGID = frozenset({"integer", "orthonormal", "projector"})
_FACTORS = (Fraction(1, 2), Fraction(1, 5), Fraction(1, 30), Fraction(1, 1000), 2, 5, 30, 1000, -1)


class Builder:
    """`wishes` are further relations for the values to meet. Symbols that are `fixed` are not drawn or mended."""

    def __init__(self, problem: Problem, random: Random, *wishes: n.Relation) -> None:
        self.problem = problem
        self.random = random
        self.fixed: dict[n.Symbol, Matrix] = {}
        self.drawer = Drawer(random, problem.constants)
        self.drawer.moderate = problem.sampled
        dims = set(problem.dims)
        self._of_sizes = [h for h in problem.hypotheses if dims.issuperset(choices(h))]
        self._of_values = [h for h in problem.hypotheses if h not in self._of_sizes] + list(wishes)
        self._suggested = _suggested_styles(self._of_values)
        self._verdicts: dict[tuple[int, ...], list[n.Symbol] | None] = {}

    def misfits(self, sizes: Sizes, work: Work) -> list[n.Symbol] | None:
        """The dimensions in a broken hypothesis on sizes alone, or None if none is broken."""
        key = tuple(sizes[dim][0][0] for dim in self.problem.dims)
        work.spend(5)
        if key not in self._verdicts:
            scope = self.problem.scope(Instance(sizes), work)
            disordered = ((*dimensions(a), *dimensions(b)) for a, b in self.problem.disordered(sizes))
            broken = (h.free for h in self._of_sizes if not self.problem.meets(scope, h))
            found = next(chain(disordered, broken), None)
            self._verdicts[key] = None if found is None else [x for x in found if isinstance(x, n.Symbol)]
        return self._verdicts[key]

    def sizes(self, wanted: list[int], apart: bool, work: Work) -> Sizes | None:
        """Sizes near those wanted that the hypotheses allow. With `apart`, ordered ones are made to differ."""
        sizes: Sizes = {dim: [[size]] for dim, size in zip(self.problem.dims, wanted, strict=True)}
        for small, large in self.problem.ordered if apart else ():
            if isinstance(small, n.Symbol) and isinstance(large, n.Symbol) and small != large:
                sizes[small] = [[min(sizes[small][0][0], max(1, sizes[large][0][0] - self.random.randint(0, 1)))]]
                sizes[large] = [[max(sizes[large][0][0], sizes[small][0][0] + 1)]]
        for attempt in range(80 + 10 * (len(self._of_sizes) + len(self.problem.ordered))):
            dims = self.misfits(sizes, work)
            if not dims:
                return None if dims is not None else sizes
            dim = self.random.choice(dims)
            size = self.random.randint(1, 4 + min(attempt, 80) // 4)
            if attempt > 2 and self.random.random() < 0.5:
                other = sizes[self.random.choice(dims)][0][0]
                number = int(self.random.choice([1, *self.problem.constants]))
                size = self.random.choice((other, number, other + number, other * number)) + self.random.randint(0, 1)
            sizes[dim] = [[max(1, size)]]
        return None

    def instance(
        self, sizes: Sizes, special: float, work: Work, usual: str = "generic"
    ) -> tuple[Instance, Scope] | None:
        """`special` is the chance that a symbol takes a degenerate or extreme value, and not the `usual` style."""
        instance = Instance(dict(sizes), self.random.randrange(10**6))
        for symbol in self.problem.symbols:
            instance.values[symbol] = self.fixed.get(symbol) or self._draw(symbol, instance, special, work, usual)
        return self.mended(instance, special, work)

    def _draw(self, symbol: n.Symbol, instance: Instance, special: float, work: Work, usual: str = "generic") -> Matrix:
        rows, columns = (spaces.size_at(side, instance.values) for side in symbol.shape)
        work.spend(10 + rows * columns * (1 + (min(rows, columns) if symbol.flags or special else 0)))
        style = self.random.choice(SPECIAL) if self.random.random() < special else usual
        if rows * columns == 1 and style not in ("generic", "flat"):
            style = self.random.choice(("like", "any", "any"))
        if symbol in self._suggested and self.random.random() < 0.75:
            style = self.random.choice(self._suggested[symbol])
            work.spend(10 * rows * columns)
        recent = islice(reversed(instance.values.items()), 8 if style == "like" else 0)
        others = [a for x, a in recent if x != symbol and matrices.is_rational(a)]
        value = self.drawer.value(symbol.flags, rows, columns, style, others)
        # An inequality that is not homogeneous fails only at some scales.
        if special and symbol not in self._suggested and not symbol.flags & _RIGID and self.random.random() < 0.25:
            return matrices.scaled(self.random.choice((Fraction(1, 20), Fraction(1, 4), 6)), value)
        return value

    def mended(
        self, instance: Instance, special: float, work: Work, keep: n.Symbol | None = None, tries: int = MAX_MENDS
    ) -> tuple[Instance, Scope] | None:
        """An instance near this one that meets the hypotheses, and its scope. Each hypothesis gets its own `tries`."""
        attempts: Counter[n.Relation] = Counter()
        met: set[n.Relation] = set()
        while True:
            scope, broken = self.problem.scope(instance, work), None
            for hypothesis in (h for h in self._of_values if h not in met):
                if not self.problem.meets(scope, hypothesis, instance.solved):
                    broken = hypothesis
                    break
                met.add(hypothesis)
            if broken is None:
                return instance, scope
            movable = [x for x in broken.free if isinstance(x, n.Symbol) and "dimension" not in x.flags]
            movable = [x for x in movable if x not in self.fixed]
            work.spend(len(instance.values))
            self.random.shuffle(movable)
            movable.sort(key=lambda x: x == keep)
            if attempts[broken] == tries or not movable:
                return None
            attempts[broken] += 1
            solved = None if attempts[broken] % 4 == 0 else self._solved(instance, scope, broken, movable)
            if solved is None and keep is not None:
                return None
            before = instance.values
            instance = solved or instance.having(
                {movable[0]: self._draw(movable[0], instance, max(special, 0.4), work)}
            )
            moved = {x for x in movable if instance.values[x] is not before[x]}
            met = {h for h in met if moved.isdisjoint(h.free)}

    def _solved(self, instance: Instance, scope: Scope, broken: n.Relation, movable: list[n.Symbol]) -> Instance | None:
        if not _is_order_or_equation(broken):
            return None
        ways = [self._projected, self._rescaled]
        if isinstance(broken, n.Compare) and broken.op != "=" and self.random.random() < 0.4:
            ways.reverse()
        for way in (*ways, self._drawn_in):
            for symbol in movable[:6]:
                try:
                    value = way(instance, scope, broken, symbol)
                    if value and matrices.level(value) <= kinds.INTERVAL and not spaces.broken_flag(symbol, value):
                        rigorous = way == self._projected and isinstance(broken, n.Compare) and broken.op == "="
                        exact = rigorous and not (scope.run.rough or scope.run.doubt)
                        return instance.having({symbol: value}, {broken: symbol} if exact else {})
                except Exhausted:
                    raise
                except NoValue:
                    continue
        return self._cut_up(instance, scope, broken, movable)

    def _drawn_in(self, instance: Instance, scope: Scope, broken: n.Relation, symbol: n.Symbol) -> Matrix | None:
        """A value that meets an inequality, on the way to one at which a norm in it is 0."""
        if not (isinstance(broken, n.Compare) and broken.op != "=" and (inside := under_norms(broken, symbol))):
            return None
        term = self.random.choice(inside)
        alike = [x for x in self.problem.symbols if x != symbol and x in term.free and x.shape == symbol.shape]
        if matrices.is_rational(scope.value(term)) or not alike:
            centre = matched(scope, symbol, term, matrices.zeros(*scope.shape(term)))
        else:  # Enclosures solve no system with spare equations, so this guesses where the norm is 0.
            centre = instance.values[self.random.choice(alike)]
        away = matrices.subtract(instance.values[symbol], centre)
        for halvings in range(1, 16):
            value = matrices.add(centre, matrices.scaled(Fraction(1, 2**halvings), away))
            if self.problem.meets(scope.within({symbol: value}), broken):
                return value
        return None

    def _cut_up(self, instance: Instance, scope: Scope, broken: n.Relation, movable: list[n.Symbol]) -> Instance | None:
        """Each symbol in a matrix that has to be semidefinite takes its part of one that is."""
        gap = _semidefinite_part(broken)
        if gap is None or gap.indices or not any(isinstance(x, Notation) and x.kind == "block" for x in walk(gap)):
            return None
        wanted, changes = self._slack(scope, broken, gap), {}
        for symbol in (x for x in movable if x in self.problem.symbols):
            try:
                value = matched(scope, symbol, gap, wanted)
                if matrices.is_rational(value) and not spaces.broken_flag(symbol, value):
                    changes[symbol], scope = value, scope.within({symbol: value})
            except Exhausted:
                raise
            except NoValue:
                continue
        return instance.having(changes) if changes else None

    def _projected(self, instance: Instance, scope: Scope, broken: n.Relation, symbol: n.Symbol) -> Matrix | None:
        """The nearest value that meets all the hypotheses that are affine in the symbol, the broken one among them."""
        if symbol.flags & {"orthonormal", "projector"}:
            return None
        level, work, now = scope.level + 1, scope.run.work, instance.values[symbol]
        shape = len(now), len(now[0])
        groups = spaces.coordinates(symbol, *shape)
        unknown = spaces.assembled(groups, [Polynomial.variable(k, level, work) for k in range(len(groups))], *shape)
        inner = scope.within({symbol: unknown})

        def walls(limits: list[tuple[str, Scalar]]) -> list[tuple[str, quadratic.Affine]]:
            work.spend(len(limits) * (5 + len(groups) / 2))
            return [(op, quadratic.affine(x, level, len(groups))) for op, x in limits]

        found = walls(self._limits(inner, broken))
        for other in self._of_values:
            if other is not broken and symbol in other.free and isinstance(other, n.Compare):
                try:
                    found += [wall for wall in walls(list(residuals(inner, other))) if _moves(wall[1])]
                except Undecided:
                    continue
        found += walls(sign_residuals(symbol, unknown))
        room = Fraction(1, self.random.choice((2, 4, 10, 10, 100)))
        roomy = self.random.random() < 0.3
        zero = [wall for op, wall in found if op == "="]
        nonpositive = [
            quadratic.Affine(wall.slope, wall.offset + room * (op == "<" or roomy) * _moves(wall))
            for op, wall in found
            if op != "="
        ]
        start = quadratic.Quadratic.distance_to([now[i][j] for (i, j), *_ in groups])
        return spaces.assembled(groups, quadratic.minimise(start, zero, nonpositive, False, work, quick=True), *shape)

    def _limits(self, scope: Scope, relation: n.Relation) -> list[tuple[str, Scalar]]:
        """As `residuals`, but a semidefinite difference is asked to equal one that is drawn."""
        if (gap := _semidefinite_part(relation)) is None:
            return list(residuals(scope, relation))
        slack = self._slack(scope, relation, gap)
        gaps = (matrices.subtract(inner.value(gap), slack) for inner in scope.each(relation.indices))
        return [("=", x) for a in gaps for x in matrices.flat(a)]

    def _slack(self, scope: Scope, relation: n.Relation, gap: n.Term) -> Matrix:
        strict = isinstance(relation, n.Property) and relation.kind == "pd"
        flags, size = frozenset({"psd", "invertible" if strict else "psd"}), scope.shape(gap)[0]
        style = self.random.choice(("generic", "low rank", "low rank", "sparse", "small", "spectral", "zero"))
        return self.drawer.value(flags, size, size, style)

    def _rescaled(self, instance: Instance, scope: Scope, broken: n.Relation, symbol: n.Symbol) -> Matrix | None:
        """A multiple of the symbol's value that meets the broken hypothesis."""
        now = instance.values[symbol]
        exact = isinstance(broken, n.Compare) and broken.op == "="
        factors: list[Scalar] = [] if exact else [self.random.choice((-1, 1)) * x for x in _FACTORS]
        if isinstance(broken, n.Compare) and broken.op != "loewner" and (exact or self.random.random() < 0.5):
            balancing = self._balancing(scope, broken, symbol, now)
            factors = [*(balancing if exact else chain.from_iterable(map(_beside, balancing))), *factors]
        if symbol.flags & {"nonnegative", "psd"}:
            factors = [x * scalars.sign(x) for x in factors]
        for factor in factors:
            value = matrices.scaled(factor, now)
            if self.problem.meets(scope.within({symbol: value}), broken):
                return value
        return None

    def _balancing(self, scope: Scope, relation: n.Compare, symbol: n.Symbol, now: Matrix) -> list[Scalar]:
        """Factors t that may make the two sides equal: the roots of a quadratic, or t if one side grows like t."""
        level = scope.level + 1
        line = scope.within({symbol: matrices.scaled(Polynomial.variable(0, level, scope.run.work), now)})
        try:
            gap = next((x for _, x in residuals(line, relation) if any(terms_of(x, level))), 0)
            c, b, a = (terms_of(gap, level).get(k, 0) for k in range(3))
            if scalars.is_zero(a):
                return [-c * scalars.reciprocal(b)]
            root = self.random.choice((1, -1)) * scalars.apply("sqrt", b * b - 4 * a * c)
            return [(x - b) * scalars.reciprocal(2 * a) for x in (root, -root)]
        except Undecided:
            first = next(scope.each(relation.indices))
            left, right = first.scalar(relation.lhs), first.scalar(relation.rhs)
            return [right * scalars.reciprocal(left), left * scalars.reciprocal(right)]


def _semidefinite_part(relation: n.Relation) -> n.Term | None:
    if isinstance(relation, n.Compare):
        return relation.rhs - relation.lhs if relation.op == "loewner" else None
    return relation.arg if isinstance(relation, n.Property) else None


def _beside(factor: Scalar) -> list[Scalar]:
    """An enclosure cannot show that a bound is met with equality, so a fraction on each side takes its place."""
    if kinds.level(factor) != kinds.INTERVAL:
        return [factor]
    near = scalars.rounded(factor)
    return [Fraction(f"{near * by:.3g}") for by in (0.99, 1.01)] if 1e-100 < abs(near) < 1e100 else []


def _moves(wall: quadratic.Affine) -> bool:
    return not all(map(scalars.is_zero, wall.slope))


def _is_order_or_equation(relation: n.Relation) -> bool:
    if isinstance(relation, n.Property):
        return relation.kind in ("psd", "pd")
    return isinstance(relation, n.Compare) and relation.op != "!=" and not _is_of_rank(relation)


def _is_of_rank(relation: n.Compare) -> bool:
    return any(isinstance(x, n.Apply) and x.function == "rank" for x in map(unfolded, (relation.lhs, relation.rhs)))


def _suggested_styles(hypotheses: list[n.Relation]) -> dict[n.Symbol, list[str]]:
    """Forms of a symbol under which an equation that is not affine in it has a chance."""
    styles: dict[n.Symbol, list[str]] = {}
    for hypothesis in hypotheses:
        if not (isinstance(hypothesis, n.Compare) and hypothesis.op == "="):
            continue
        for part in walk(hypothesis):
            match part:
                case n.MatMul(n.Transpose(n.Symbol() as x), y) if x == y:
                    more = ["orthogonal columns"] * 3 + ["some orthogonal columns", "orthonormal"]
                case n.MatMul(n.Symbol() as x, n.Transpose(y)) if x == y:
                    more = ["orthogonal rows", "orthonormal"]
                case n.MatMul(n.Symbol() as x, y) if x == y:
                    more = ["idempotent", "idempotent", "idempotent", "triangular"]
                case n.Pow(n.Symbol() as x) if not x.is_scalar:
                    more = ["idempotent", "idempotent", "idempotent", "triangular"]
                case n.Pow(n.Entry(n.Symbol() as x)) | n.Mul(n.Entry(n.Symbol() as x), n.Add() | n.Entry()):
                    more = ["bits", "bits", "signs", "generic"]
                case n.Apply("abs", n.Entry(n.Symbol() as x)):
                    more = ["signs", "generic"]
                case n.Apply("norm", n.Symbol() as x) if x.shape[1] == 1:
                    more = ["orthonormal"]
                case _:
                    continue
            styles.setdefault(x, []).extend(more)
    return styles
