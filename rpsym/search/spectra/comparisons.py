"""Standard inequalities between the norms, traces and eigenvalues that are written in a goal and its hypotheses."""

import itertools
from collections.abc import Iterator, Sequence

from rpsym.kernel.conditions import inner
from rpsym.kernel.rules import layouts, norms, spectra
from rpsym.library import lemmas
from rpsym.search.matrices.products import Norm, norms_in
from rpsym.search.notation.words import Word, product, summands, written_factors
from rpsym.search.state import SOLVER, Search, calls
from rpsym.terms.analysis import eigmax
from rpsym.terms.nodes import Apply, Compare, Node, Relation, Symbol, Term, is_integer
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import walk

Groups = Iterator[list[Relation]]


def groups(search: Search, goal: Compare, given: Sequence[Compare], parts: Sequence[Node]) -> Groups:
    """Arithmetic is given one group at a time."""
    stated = norms_in(parts)
    yield from _of_one_matrix(search, stated)
    for x in (x for x in stated if x.kind != "norm"):
        for y in _partners(search, goal, parts, x.of):
            pair = (x.of, y) if x.kind in ("spectral", "sup") else (y, x.of)
            yield search.conclude(norms.dual, *pair, x.kind in ("sup", "l1"))
    yield from _of_products(search, parts, stated)
    yield from _of_exponentials(search, parts)
    yield from _of_singular_values(search, given, parts, stated)


def _of_one_matrix(search: Search, stated: Sequence[Norm]) -> Groups:
    matrices = list(dict.fromkeys(x.of for x in stated if x.kind in ("spectral", "nuclear")))
    for rule in (norms.compared, norms.by_rank):
        yield [fact for a in matrices for fact in search.conclude(rule, a)]
    by_entries = list(dict.fromkeys(x.of for x in stated if x.kind in ("l1", "sup")))
    yield [
        fact for a in by_entries for fact in search.conclude(norms.of_vector if a.shape[1] == 1 else norms.by_sums, a)
    ]
    for v, cut in itertools.product(by_entries, search.cuts):
        yield search.conclude(layouts.norms_of_halves, v, *cut)


def _partners(search: Search, goal: Compare, parts: Sequence[Node], a: Term) -> Iterator[Term]:
    """The terms whose inner product with A shows in the goal."""
    others = [b for y in norms_in(parts) for b in (y.of, y.of.T)]
    for trace in calls(parts, "tr"):
        for factors in Word(written_factors(trace.arg)[1], True).rotations():
            rest = product(factors[1:], factors[0].shape[1])
            others += [rest.T] if search.same(factors[0], a) else [rest] if search.same(factors[0], a.T) else []
    sizes = [call.arg for call in calls(parts, "abs")]
    wanted = {g for scalar in (goal.lhs - goal.rhs, *sizes) for g in search.value(scalar).generators}
    for b in dict.fromkeys(others):
        if b.shape == a.shape and wanted & set(search.value(inner(a, b)).generators):
            yield b


def _of_products(search: Search, parts: Sequence[Node], stated: Sequence[Norm]) -> Groups:
    for whole in (x for x in parts if isinstance(x, Notation) and x.kind == "hadamard"):
        yield from (search.conclude(layouts.of_hadamard, *pair) for pair in itertools.permutations(whole.args))
    for a in (x.of for x in stated if x.kind == "nuclear"):
        factors = written_factors(a)[1]
        for k in range(1, len(factors)):
            yield search.conclude(norms.nuclear_of_product, product(factors[:k]), product(factors[k:]))
        yield search.conclude(norms.by_root, a) if calls(parts, "sqrtm", "spectrum") else []
    for root in calls(parts, "sqrtm"):
        half, middle = search.halves(written_factors(root.arg)[1]) or ((), None)
        if half and middle is not None:
            left, right = Apply("sqrtm", middle), product(half)
            yield [
                *search.conclude(norms.by_root, left @ right),
                *search.conclude(norms.nuclear_of_product, left, right),
            ]


def _of_exponentials(search: Search, parts: Sequence[Node]) -> Groups:
    for call in calls(parts, "expm"):
        if search.apply(lemmas.at_most_trace, call, effort=SOLVER):
            top, whole = eigmax(call), Apply("tr", call)
            yield [
                *search.conclude(spectra.bounded, top, whole, False),
                *search.conclude(lemmas.log_tangent, top, whole),
            ]
        pair = [sign * part for sign, part in summands(call.arg)]
        yield search.conclude(spectra.golden_thompson, *pair) if len(pair) == 2 else []


def _of_singular_values(
    search: Search, given: Sequence[Compare], parts: Sequence[Node], stated: Sequence[Norm]
) -> Groups:
    halves = [search.halves(written_factors(x.arg)[1]) for x in calls(parts, "eigmin", "spectrum")]
    roots = [product(half[0]) for half in halves if half and half[0] and half[1] is None]
    for a, b in itertools.permutations(roots, 2):
        yield search.conclude(norms.singular_values, a, b)
    frames = [
        x for trace in calls(parts, "tr", "norm") for x in trace.free if isinstance(x, Symbol) and not x.is_scalar
    ]
    sums = [x for x in parts if isinstance(x, Range)]
    for call, u in itertools.product(calls(list(walk(*sums)), "spectrum"), dict.fromkeys(frames)):
        yield search.conclude(spectra.ky_fan, call.arg, u, effort=SOLVER)
    for low in calls(parts, "rank"):
        ranks = [fact.rhs for fact in given if fact.lhs == low and is_integer(fact.rhs)]
        for error, k in itertools.product((x.of for x in stated if x.of.shape == low.arg.shape), ranks):
            yield search.conclude(norms.low_rank, search.tidied(error + low.arg), low.arg, k)
