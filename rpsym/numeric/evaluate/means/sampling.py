"""Expectations by sampling, with fresh draws for each, and with the checks that say when not to believe one."""

from __future__ import annotations

import itertools
import math
import weakref
from collections import defaultdict
from functools import lru_cache

import numpy as np

from rpsym.numeric.arithmetic import matrices, scalars
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Undecided
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import leaves, map_leaves
from rpsym.numeric.arithmetic.sampled import REPEATS, Array, Sampled, unstacked
from rpsym.numeric.evaluate.means.laws import Distribution, Integrand, Laws
from rpsym.numeric.evaluate.means.rare_draws import MAX_TAIL_WEIGHT, Watch
from rpsym.numeric.evaluate.means.written import sampled_parts
from rpsym.numeric.evaluate.scope import Run, Scope
from rpsym.terms import nodes as n
from rpsym.terms.traversal import walk

CHUNK = 4096
Place = tuple[int, ...]


class Sampler:
    def __init__(self, run: Run) -> None:
        self._run: Run = weakref.proxy(run)  # The run holds its sampler.
        self._random = np.random.default_rng(run.seed)
        self._jitters = 1 + run.jitter * self._random.standard_normal((37, REPEATS))
        self._jitter = itertools.cycle(self._jitters)

    def mean(self, scope: Scope, body: n.Term, laws: Laws, integrand: Integrand) -> Matrix:
        depth = _nesting(body)
        outer = scope.batch or (REPEATS,)
        draws = scope.inner_draws or max(4, round((self._run.samples / REPEATS) ** (1 / depth)))
        if self._run.probing and depth == 1 and not scope.batch:
            self._probe(scope, laws, integrand)
        self._run.sampled, self._run.doubt = True, "a mean was estimated by sampling"
        rows = min(draws, max(1, round((CHUNK / math.prod(outer)) ** (1 / depth))))
        chunks = math.ceil(draws / rows)
        tails, watch, total = _Tails(), Watch(body) if self._run.wary else None, None
        batch = (rows, *outer)

        def drawn(far: list[Array] | None = None) -> Scope:
            inner = scope.within({symbol: self._draw(law, batch, far) for symbol, law in laws.items()})
            inner.batch, inner.inner_draws = batch, draws
            return inner

        for _ in range(chunks):
            inner = drawn()
            value = integrand(inner)
            self._run.work.spend(tails.add(value, len(batch)))
            if watch:
                watch.add(inner)
            part = matrices.mapped(lambda x: map_leaves(x, lambda y: _averaged(y, len(outer) + 1)), value)
            total = matrices.add(total, part) if total else part
        self._run.dominance = max(self._run.dominance, tails.dominance(_has_kink(body)))
        weights: list[Array] = []
        if watch and (watch.is_lopsided() or self._is_surprised(watch, drawn(weights), weights)):
            raise Undecided("draws that are too rare to be sampled could change this expectation")
        return matrices.scaled(scalars.ratio(1, chunks), total or [])

    def _is_surprised(self, watch: Watch, far: Scope, weights: list[Array]) -> bool:
        dominance, self._run.wary = self._run.dominance, False
        try:
            return watch.is_surprised(far, sum(weights))
        finally:
            self._run.dominance, self._run.wary = dominance, True

    def _draw(self, law: Distribution, batch: tuple[int, ...], far: list[Array] | None) -> Matrix:
        """With `far`, the draws are spread widely or made mostly of one atom.

        The list then gets the logarithm of how much less likely the true law makes each wide draw.
        """
        self._run.work.spend(law.count * (5 + math.prod(batch) / (8 if law.haar else 40)))
        if law.haar:
            q, r = np.linalg.qr(self._random.standard_normal((*batch, *law.shape)))
            return unstacked(q * np.sign(np.diagonal(r, axis1=-2, axis2=-1))[..., None, :], Sampled(q, self._jitter))
        if law.atoms:
            values, chances = np.array(matrices.mapped(scalars.rounded, list(map(list, law.atoms)))).T
            if chances.min() < 1e-3:
                raise Undecided("an outcome is too rare to be sampled")
            sources = self._random.choice(values, (law.count, *batch), p=chances / chances.sum())
            if far is not None:
                kept = self._random.random(sources.shape) < self._random.random(batch) ** 3
                sources = np.where(kept, sources, self._random.choice(values, batch))
        else:
            sources = self._random.standard_normal((law.count, *batch))
            if far is not None:
                spread = self._random.choice((3, 3, 8, 30), batch)
                far.append(law.count * np.log(spread) - (spread**2 - 1) * np.square(sources).sum(0) / 2)
                sources *= spread
        return law.from_standard([Sampled(x, self._jitter) for x in sources])

    def _probe(self, scope: Scope, laws: Laws, integrand: Integrand) -> None:
        """At one draw, the integrand must exist in exact arithmetic, and floats must agree with it."""
        points = {symbol: law.point(self._run.seed + 10 * k, nudge=1) for k, (symbol, law) in enumerate(laws.items())}
        exact = dict(_leaves(integrand(scope.within(points))))
        model = Sampled(np.ones((1, REPEATS)), itertools.cycle(self._jitters))
        floats = {symbol: matrices.mapped(lambda x: model * x, a) for symbol, a in points.items()}
        size = max(abs(scalars.rounded(x)) for x in exact.values())
        for place, x in _leaves(integrand(scope.within(floats))):
            if not abs(scalars.rounded(x) - scalars.rounded(exact.get(place, 0))) <= 1e-5 * size + 1e-7:
                raise Undecided("floating point is too coarse to sample this expectation")


def _leaves(a: Matrix) -> list[tuple[Place, Scalar]]:
    return [leaf for k, x in enumerate(matrices.flat(a)) for leaf in leaves(x, (k,))]


def _averaged(x: Scalar, axes: int) -> Scalar:
    return Sampled(x.values.mean(0), x.jitter, noisy=True) if isinstance(x, Sampled) and x.values.ndim == axes else x


@lru_cache(maxsize=256)
def _nesting(body: n.Term) -> int:
    """How many expectations deep the draws go."""
    return 1 + max((_nesting(part.body) for part in sampled_parts(body) if part.randoms), default=0)


@lru_cache(maxsize=256)
def _has_kink(body: n.Term) -> bool:
    """Whether the integrand can be constant on most draws and differ on a few."""
    calls = (part for part in walk(body) if isinstance(part, n.Apply) and part.randoms)
    return any(call.function == "abs" or call.operator.kind == "corners" for call in calls)


class _Tails:
    """Watches whether a few draws carry an entry's variance, as they do when it or the mean is infinite."""

    def __init__(self) -> None:
        self._centres: dict[Place, Array] = {}
        self._first: dict[Place, Array] = {}
        self._sums: dict[Place, float] = defaultdict(float)
        self._peaks: dict[Place, float] = defaultdict(float)

    def add(self, a: Matrix, axes: int) -> float:
        """Returns the work done."""
        work = 0.0
        for place, x in _leaves(a):
            if isinstance(x, Sampled) and x.values.ndim == axes:
                if place not in self._centres:
                    self._centres[place] = x.values.mean()
                    self._first[place] = x.values
                squares = np.square(x.values - self._centres[place])
                self._sums[place] += float(squares.sum())
                self._peaks[place] = max(self._peaks[place], float(squares.max()))
                work += 20 + 3 * x.cost
        return work

    def dominance(self, kinked: bool) -> float:
        if not all(map(math.isfinite, self._sums.values())):
            raise Undecided("a sampled value is too large")
        size = max((abs(float(centre)) for centre in self._centres.values()), default=0.0)
        # Below this, the spread is rounding.
        varying = [place for place, peak in self._peaks.items() if peak**0.5 > 1e-6 * size + 1e-9]
        if kinked and len(varying) < len(self._peaks):
            return 1.0
        shares = {place: self._peaks[place] / self._sums[place] for place in varying}
        if any(share > 0.02 and _tail_weight(self._first[place]) > MAX_TAIL_WEIGHT for place, share in shares.items()):
            return 1.0
        return max(shares.values(), default=0.0)


def _tail_weight(values: Array) -> float:
    """Hill's estimate of 1 / a, for a tail that falls like the power a. The mean exists only below 1."""
    distances = np.sort(np.abs(values - np.median(values)), axis=None)
    tail = distances[-max(2, distances.size // 32) :]
    return float(np.log(tail[1:] / tail[0]).mean()) if tail[0] else math.inf
